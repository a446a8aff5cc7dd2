#pragma once

#include <vector>

#include "volcore/types.hpp"

namespace volcore {

/// A kernel regression on a few of its training points.
struct SparseFit {
  std::vector<Index> kept;  ///< Ascending. A fit that keeps none is valid, and forecasts zero.
  Vector weights;
  Vector precisions;  ///< Of each weight's Gaussian prior.
  double noise_variance = 0;
  int iterations = 0;
  bool converged = false;  ///< False if the loop stopped at its limit instead.
};

/// Relative to the targets' variance. It keeps a noiseless fit's equations solvable.
inline constexpr double kSmallestNoise = 1e-10;

}  // namespace volcore
