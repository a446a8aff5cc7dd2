#pragma once

#include "volcore/garch/family.hpp"

namespace volcore::garch {

/// A distribution as rising `nodes` with `weights` that sum to 1, by the exp-sinh rule on either
/// side of zero. That suits a function with a corner at zero, and tails of any weight.
struct Quadrature {
  Array nodes, weights;

  Quadrature(const Shocks& shocks, const SmallVector& parameters);

  Array quantiles(const Array& probabilities) const;
};

}  // namespace volcore::garch
