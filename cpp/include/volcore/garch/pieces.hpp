#pragma once

#include "volcore/garch/family.hpp"

/// What several members of the family share.
namespace volcore::garch {

inline constexpr double kLeastOmega = 1e-8, kMostOmega = 10;

/// Σ ln(values), with one logarithm for 16 values. Each must lie within 10^±19.
double sum_of_logs(const VectorView& values);

/// Σ a b, in four sums that do not wait on each other, where Eigen keeps two.
double dot(const Eigen::Ref<const Array>& a, const Eigen::Ref<const Array>& b);

/// The logs of inputs, none of which counts for less than a thousandth of its mean.
Matrix log_inputs(const Sample& sample);

/// `omega`, then each name with its count of lags: plain if there is one, else `alpha[1]` and on.
Names lag_names(std::initializer_list<std::pair<const char*, Index>> counts);

/// Shares turn a limit on a sum into a box: each coefficient takes its share of what those before
/// it left of 1. These work in place on `count` values.
void shares_to_coefficients(double* values, Index count);
void coefficients_to_shares(double* values, Index count);
void gradient_by_shares(const double* shares, double* gradient, Index count);

/// A place to start from: the weights of the last shock and of a later lag's, and likewise of the
/// variance.
struct Memory {
  double alpha, later_alpha, beta, later_beta;
};

struct LagWeights {
  SmallVector alpha, beta;
};

/// Each memory at each later lag. A weight whose lag the orders lack goes to their last.
std::vector<LagWeights> at_each_lag(const std::vector<Memory>& memories, Index p, Index q);

/// y[t] = drive[t] + Σₖ beta[k] y[t−k], where y is `start` before the first day.
class Carry {
 public:
  Sequence drive, state, adjoint;

  explicit Carry(Index size) : drive(size), state(size), adjoint(size), size_(size) {}

  void run(const SmallVector& beta, double start);

  /// From the slopes by each y alone, fills `adjoint`, the slopes by drive, and gives those by
  /// beta.
  SmallVector pull(const Sequence& slopes);

 private:
  Index size_, order_ = 0;
  double start_ = 0;
  InverseFilter filter_{SmallVector::Ones(1)};
};

}  // namespace volcore::garch
