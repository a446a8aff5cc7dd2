#include "volcore/arma.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "volcore/arma_likelihood.hpp"
#include "volcore/minimise.hpp"

// The search runs over the arcsines of the partial autocorrelations. On that scale the likelihood
// curves about as much near the unit circle as anywhere else: by the number of observations.

namespace volcore {
namespace {

constexpr double kMaxPartial = 1 - 1e-6;
constexpr double kStartRadius = 0.95;
constexpr int kStartFrequencies = 8;

/// A model as its two lag polynomials.
struct Polynomials {
  SmallVector ar = SmallVector::Ones(1), ma = SmallVector::Ones(1);

  /// The point that stands for this model with further factors on either side.
  SmallVector extended(const SmallVector& ar_factor, const SmallVector& ma_factor) const {
    const SmallVector ar_partials = partials_from_polynomial(multiply(ar, ar_factor));
    const SmallVector ma_partials = partials_from_polynomial(multiply(ma, ma_factor));
    SmallVector partials(ar_partials.size() + ma_partials.size());
    partials << ar_partials, ma_partials;
    return partials.array().max(-1.0).min(1.0).asin();
  }
};

/// Where to search for order (p, q). `below(i, j)` gives the fit of order (p − i, q − j). Each
/// start is such a fit itself, with a zero coefficient or roots that cancel, which the search
/// parts.
template <class Below>
std::vector<SmallVector> starts(Index p, Index q, const Below& below) {
  const SmallVector same = SmallVector::Ones(1), longer = SmallVector::Unit(2, 0);
  std::vector<SmallVector> points;
  if (p + q == 0) points.emplace_back();
  if (p > 0) points.push_back(below(1, 0).extended(longer, same));
  if (q > 0) points.push_back(below(0, 1).extended(same, longer));
  if (p > 0 && q > 0) {
    for (const double root : {kStartRadius, -kStartRadius}) {
      const SmallVector factor{{1, -root}};
      points.push_back(below(1, 1).extended(factor, factor));
    }
  }
  if (p > 1 && q > 1) {
    for (int k = 0; k < kStartFrequencies; ++k) {
      const double frequency = std::numbers::pi * (k + 0.5) / kStartFrequencies;
      const SmallVector factor{
          {1, -2 * kStartRadius * std::cos(frequency), kStartRadius * kStartRadius}};
      points.push_back(below(2, 2).extended(factor, factor));
    }
  }
  return points;
}

Minimum search(ArmaLikelihood& likelihood, const std::vector<SmallVector>& starts, Index count) {
  const Objective objective = [&](const SmallVector& angles, SmallVector& gradient) {
    const SmallVector partials = angles.array().sin();
    const double value = likelihood(partials, gradient);
    gradient.array() *= (1 - partials.array().square()).sqrt();
    return value;
  };
  const SmallVector limit = SmallVector::Constant(starts[0].size(), std::asin(kMaxPartial));
  const Box box{-limit, limit};
  // A short trial of each start, with steps small enough to stay near its roots, picks one to end.
  Minimum best = best_minimum(
      objective, starts, box,
      {.tolerance = 1e-3, .max_step = 0.1, .max_iterations = 14, .curvature = 0.4 * count});
  // BFGS can stop early in a flat valley, so the Hessian is measured once more at the end.
  for (const double tolerance : {1e-3, 1e-6})
    best = minimise(objective, best.point, box, {.tolerance = tolerance, .max_step = 0.1});
  return best;
}

}  // namespace

std::vector<ArmaFit> fit_arma_grid(const VectorView& series, Index max_p, Index max_q,
                                   bool with_mean) {
  if (std::min(max_p, max_q) < 0 || std::max(max_p, max_q) > kMaxLag ||
      series.size() <= max_p + max_q + 1)
    throw std::invalid_argument("expected orders from 0 to 5, and more values than parameters");
  // Summing in place would group the terms by the caller's address, and so vary in the last bit.
  const double centre = with_mean ? Vector(series).mean() : 0;
  const double scale = std::sqrt((series.array() - centre).square().mean());
  const Vector standard = (series.array() - centre) / scale;

  std::vector<Polynomials> optima;
  std::vector<ArmaFit> fits;
  for (Index p = 0; p <= max_p; ++p) {
    for (Index q = 0; q <= max_q; ++q) {
      const auto below = [&](Index i, Index j) { return optima[(p - i) * (max_q + 1) + q - j]; };
      ArmaLikelihood likelihood(standard, p, q, with_mean);
      const Minimum best = search(likelihood, starts(p, q, below), series.size());
      const SmallVector partials = best.point.array().sin();
      SmallVector gradient(p + q);
      likelihood(partials, gradient);  // for the mean and variance at this point
      optima.push_back(
          {polynomial_from_partials(partials.head(p)), polynomial_from_partials(partials.tail(q))});
      fits.push_back({.ar = -optima.back().ar.tail(p),
                      .ma = optima.back().ma.tail(q),
                      .mean = centre + scale * likelihood.mean(),
                      .variance = scale * scale * likelihood.variance(),
                      .loglikelihood = -best.value - series.size() * std::log(scale),
                      .converged = best.converged});
    }
  }
  return fits;
}

}  // namespace volcore
