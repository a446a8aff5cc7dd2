#pragma once

#include "volcore/lag_filter.hpp"
#include "volcore/minimise.hpp"
#include "volcore/types.hpp"

namespace volcore {

/// The lag polynomial 1 + c₁B + … whose partial autocorrelations are `partials`. Its roots lie
/// outside the unit circle exactly when all of them lie within ±1.
SmallVector polynomial_from_partials(const SmallVector& partials);

/// The inverse of that.
SmallVector partials_from_polynomial(SmallVector polynomial);

/// The exact negative Gaussian log likelihood of a(B)(y − mean) = m(B)ε, with its gradient.
/// The mean and the variance of ε are concentrated out.
///
/// Write y − mean = m(B)x. Then x is a pure autoregression, whose inverse covariance is AᵀA − CᵀC:
/// A applies a(B), and C applies the reversed coefficients to the first p values (Gohberg and
/// Semencul). The data fix x up to its q values before the sample, which are integrated out. So the
/// likelihood is a least-squares fit with q unknowns and needs no Kalman filter.
class ArmaLikelihood {
 public:
  ArmaLikelihood(const VectorView& series, Index p, Index q, bool with_mean);

  /// `partials` holds a's partial autocorrelations, then m's.
  double operator()(const SmallVector& partials, SmallVector& gradient);

  /// Their best values at the last point evaluated.
  double mean() const { return mean_; }
  double variance() const { return variance_; }

 private:
  void filter_impulse(const SmallVector& ar, const InverseFilter& inverse_ma);
  SmallMatrix normal_equations() const;
  void add_residual_gradient(const InverseFilter& inverse_ma, const SmallVector& solution,
                             SmallVector& by_coefficient);
  void add_determinant_gradient(const InverseFilter& inverse_ma, const SmallMatrix& inverse,
                                SmallVector& by_coefficient);

  Index p_, q_;
  bool with_mean_;
  Index size_;      // of x: the sample and q values before it
  Index live_ = 0;  // how long `response_` takes to die away
  double mean_ = 0, variance_ = 0;
  Sequence series_, ones_, impulse_;
  Sequence residuals_, level_, response_;  // those three after a(B)/m(B)
  Sequence work_, adjoint_;
  SmallMatrix heads_;  // the first p rows of the regression's columns, before any filter
};

}  // namespace volcore
