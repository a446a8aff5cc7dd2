#include "volcore/garch/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace volcore::garch {

Quadrature::Quadrature(const Shocks& shocks, const SmallVector& parameters) {
  constexpr Index kSide = 1024;
  static const Array steps = Array::LinSpaced(kSide, -3.5, 5.5);  // sizes from 1e-11 to 1e83
  static const Array sizes = (std::numbers::pi / 2 * steps.sinh()).exp();
  static const Array widths = sizes * steps.cosh();
  nodes.resize(2 * kSide);
  weights.resize(2 * kSide);
  nodes << -sizes.reverse(), sizes;
  weights << widths.reverse(), widths;
  const Array logs = shocks.log_density(parameters, nodes);
  weights = (logs > -700).select(weights * logs.exp(), 0);
  weights /= weights.sum();
}

Array Quadrature::quantiles(const Array& probabilities) const {
  Array below(nodes.size());
  double total = 0;
  for (Index i = 0; i < nodes.size(); total += weights[i++]) below[i] = total + weights[i] / 2;
  return probabilities.unaryExpr([&](double probability) {
    probability = std::clamp(probability, 1e-12, 1 - 1e-12);
    const Index i =
        std::lower_bound(below.begin() + 1, below.end() - 1, probability) - below.begin();
    return std::lerp(nodes[i - 1], nodes[i],
                     (probability - below[i - 1]) / (below[i] - below[i - 1]));
  });
}

}  // namespace volcore::garch
