#pragma once

#include <cstdint>

#include "volcore/types.hpp"

// Black's formula for European options on a forward, undiscounted. Arrays have one length.

namespace volcore {

struct Contracts {
  VectorView forward, strike, years;
  Eigen::Ref<const Eigen::Matrix<bool, Eigen::Dynamic, 1>> is_call;
};

/// Why a price has no implied volatility.
enum PriceFault : std::uint8_t { kNoFault, kBadTerms, kNoTimeValue, kAboveBound };
using PriceFaults = Eigen::Matrix<std::uint8_t, Eigen::Dynamic, 1>;

/// The intrinsic value where `volatility` or `years` is 0, and NaN where either is negative.
void black_price(const Contracts& contracts, const VectorView& volatility, Eigen::Ref<Vector> out);

/// The inverse of `black_price`: NaN, with a fault, where there is none. No quote's result depends
/// on another quote.
void implied_volatility(const Contracts& contracts, const VectorView& price, Eigen::Ref<Vector> out,
                        Eigen::Ref<PriceFaults> faults);

}  // namespace volcore
