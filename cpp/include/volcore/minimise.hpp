#pragma once

#include <functional>
#include <vector>

#include "volcore/types.hpp"

namespace volcore {

inline constexpr int kMaxParameters = 40;

/// Vectors and matrices of a model's size, kept off the heap.
using SmallVector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::DontAlign, kMaxParameters, 1>;
using SmallMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::DontAlign,
                                  kMaxParameters, kMaxParameters>;

/// Returns the value at `point` and fills `gradient`. A value that is not finite rejects the point.
using Objective = std::function<double(const SmallVector& point, SmallVector& gradient)>;

struct Box {
  SmallVector lower, upper;
};

struct MinimiseOptions {
  double tolerance = 1e-6;  ///< stop once a step promises a smaller fall than this
  double max_step = 0.5;    ///< in any one coordinate
  int max_iterations = 200;
  double curvature = 0;  ///< the first Hessian is this diagonal; 0 to measure it instead
};

struct Minimum {
  SmallVector point;
  double value;
  bool converged;
  bool stalled = false;  ///< no step went downhill, though one was promised
};

/// A local minimum within `box`, by BFGS. Each step follows the quadratic model within the box, so
/// a minimum on a bound is reached exactly.
Minimum minimise(const Objective& objective, const SmallVector& start, const Box& box,
                 const MinimiseOptions& options);

/// The lowest of the results from each of `starts`; on a tie, the first.
Minimum best_minimum(const Objective& objective, const std::vector<SmallVector>& starts,
                     const Box& box, const MinimiseOptions& options);

}  // namespace volcore
