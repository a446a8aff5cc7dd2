#include <algorithm>
#include <stdexcept>

#include "volcore/arma.hpp"
#include "volcore/lag_filter.hpp"

// A Kalman filter whose state is the series' next few values as far as today's shocks decide them
// (Akaike's form), so that the predicted state is the forecast itself.

namespace volcore {
namespace {

constexpr int kMaxState = kMaxLag + 1;
using State = Eigen::Matrix<double, kMaxState, 1>;  // unused entries stay 0
using Square = Eigen::Matrix<double, kMaxState, kMaxState>;

/// Σₖ Tᵏ shock Tᵏᵀ, by doubling the number of terms. Several roots at the unit circle make that too
/// large to filter in floating point, and then the start is as good as unknown.
Square stationary_covariance(Square transition, Square covariance) {
  constexpr double kUnknown = 1e9;
  for (int doubling = 0; doubling < 40 && transition.cwiseAbs().maxCoeff() > 1e-10; ++doubling) {
    covariance += (transition * covariance * transition.transpose()).eval();
    if (covariance.cwiseAbs().maxCoeff() > kUnknown) return kUnknown * Square::Identity();
    transition = (transition * transition).eval();
  }
  return covariance;
}

}  // namespace

RowMatrix arma_forecasts(const VectorView& series, const VectorView& ar, const VectorView& ma) {
  const Index p = ar.size(), q = ma.size(), size = std::max(p, q + 1);
  if (std::max(p, q) > kMaxLag) throw std::invalid_argument("expected orders of at most 5");
  Square transition = Square::Zero();
  State response = State::Unit(0);
  std::copy_n(ma.data(), q, response.data() + 1);
  for (Index k = 1; k < size; ++k) {
    transition(k - 1, k) = 1;
    for (Index i = 0; i < std::min(k, p); ++i) response[k] += ar[i] * response[k - 1 - i];
  }
  transition.row(size - 1).segment(size - p, p) = ar.reverse();
  const Square shock = response * response.transpose();

  Square covariance = stationary_covariance(transition, shock);
  State state = State::Zero(), gain = response;
  bool settled = false;
  RowMatrix forecasts(series.size(), size);
  for (Index t = 0; t < series.size(); ++t) {
    if (!settled) {
      gain = covariance.col(0) / covariance(0, 0);
      const Square left = covariance - gain * covariance.row(0);
      settled = left.cwiseAbs().maxCoeff() < 1e-12;
      const Square next = transition * left * transition.transpose();
      covariance = 0.5 * (next + next.transpose()) + shock;
    }
    state = transition * (state + gain * (series[t] - state[0]));
    for (Index k = 0; k < size; ++k) forecasts(t, k) = state[k];
  }
  return forecasts;
}

}  // namespace volcore
