#pragma once

#include "volcore/types.hpp"

namespace volcore {

inline constexpr int kMaxGarchInputs = 8;

/// Returns have mean zero and the variance
///   h[t+1] = omega + (alpha + gamma·[r[t] < 0]) r[t]² + beta h[t] + weights · inputs[t].
/// On the day before the first, r² and h are both `start_variance` and the inputs are as on the
/// first.
struct GarchModel {
  double omega = 0, alpha = 0, gamma = 0, beta = 0;
  Vector weights;
  double nu = 0;  ///< Student's degrees of freedom; infinite for normal shocks
  double start_variance = 0;

  double persistence() const { return alpha + gamma / 2 + beta; }
};

struct GarchOptions {
  bool asymmetric = false;  ///< GJR; otherwise gamma is 0
  bool student = false;
};

struct GarchFit {
  GarchModel model;
  double loglikelihood;
  bool converged;
};

/// Maximum likelihood from several starts, in any units, with a persistence of at most 1 and no
/// negative term in the variance. `inputs` has a row per return and no negative value. The start-up
/// variance is the mean of the first 75 squared returns, with weights that shrink by 0.94 a day.
GarchFit fit_garch(const VectorView& returns, const RowMatrixView& inputs,
                   const GarchOptions& options);

/// Row t holds h[t+1], the next day's variance as known at t.
Vector next_variances(const GarchModel& model, const VectorView& returns,
                      const RowMatrixView& inputs);

}  // namespace volcore
