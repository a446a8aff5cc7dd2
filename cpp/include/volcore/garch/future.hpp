#pragma once

#include <cstdint>
#include <optional>

#include "volcore/garch/likelihood.hpp"
#include "volcore/garch/quadrature.hpp"

namespace volcore::garch {

using Horizons = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;

/// Later inputs are unknown, so their term is taken as `offset` + `slope` × the day's own state.
struct InputLine {
  double offset = 0, slope = 0;
};

/// What a model expects after each day of a series. Variances are in the footing's units.
///
/// With Student's tails, or a squared shock in a log, the variance of a model in logs or in a power
/// above 2 may have no finite expectation. There no later shock counts for more than the footing's
/// largest, or than 10.
class Future {
 public:
  Future(Likelihood& likelihood, const SmallVector& parameters, InputLine line);

  /// Origin × horizon, from day `first` on: the mean expected variance up to each horizon, or if
  /// `span` is not 0, over its last `span` days. An origin's row does not depend on `first`.
  /// It is exact unless the power is neither 2 nor 0. Then one simulation serves all origins.
  RowMatrix mean_variances(Index first, const Horizons& horizons, Index span,
                           std::uint64_t seed) const;

  /// Path × day: the variances that follow the last day, given those days' shocks and, for a model
  /// with `noise`, standard normal draws. Only a squared shock in a log is bounded here.
  RowMatrix simulate(const RowMatrixView& shocks, const RowMatrixView& draws) const;

  /// The variance that follows each of `residuals`, where the state had stood at its mean.
  Array news_impact(const Array& residuals) const;

  const Dynamics& dynamics() const { return dynamics_; }
  const Quadrature& quadrature() const;

  /// The state of each day, and of the day after the last.
  auto states() const { return states_.segment(lags_, days_ + 1); }

  /// By lag: the weight of an earlier state in a later one's expectation.
  const Array& feedback() const { return feedback_; }

 private:
  Array to_state(const Array& variance) const;
  Array to_variance(const Array& state) const;
  Array sizes(const Array& shocks, double sign) const;
  double shock_bound() const;
  Array bounded_nodes() const;
  Array log_convexity(Index days) const;
  RowMatrix power_convexity(const Array& from_nothing, std::uint64_t seed) const;

  const Shocks& shocks_;
  SmallVector shape_;
  Dynamics dynamics_;
  Index days_, lags_;
  double largest_shock_, mean_rise_ = 0.5, mean_fall_ = 0.5;
  Array states_, rises_, falls_;  // each after `lags_` start-up values, and with room past its end
  Array feedback_, drift_;        // by lag: the expected weight of a state, and the expected news
  mutable std::optional<Quadrature> quadrature_;
};

}  // namespace volcore::garch
