#pragma once

#include <algorithm>
#include <stdexcept>

#include "volcore/features.hpp"
#include "volcore/peers.hpp"

/// The pooled network's inputs beyond those of features.hpp.
///
/// Each function gives a row for each of the ascending rows `origins`, and uses no later row of its
/// arguments. `levels` has each origin's daily volatility, from `features::describe`.
namespace volcore::context {

using features::Rows;
using features::Table;

inline constexpr int kGarch = 11, kSeason = 11, kPeers = 24, kGauge = 12, kGaugeSpans = 5;

struct GarchOutlook {
  /// Its variances in logs of squared levels, its mean coefficients, and the mean and the spread of
  /// its errors over a week and a month.
  Table summaries;
  Table variances;  ///< of a day in each run that ends at one of `horizons`, in squared levels
};

/// A GJR model that needs no fit: sixteen sets of coefficients run side by side, and are averaged
/// by their Student-t likelihood over the last few years.
GarchOutlook describe_garch(const VectorView& returns, const Rows& origins,
                            const VectorView& levels, const Rows& horizons);

/// Whether the series trades at weekends; how much larger than usual `moves` were on the next
/// session's weekday and its place in the month, and after this date in earlier years; the breaks
/// in trading around the origin; the year's end.
Table describe_season(const Rows& dates, const VectorView& moves, const Rows& origins);

/// The peers' recent moves, their mean return's variance, falls and trend, and how the series goes
/// with them. All fade to 0 as the series or its peers lose their weight.
Table describe_peers(const Eigen::Ref<const peers::Columns>& columns, const VectorView& returns,
                     const Rows& origins);

/// A gauge is an outside measure of a day's variance, such as an implied or a realised one, with
/// NaN for none. The columns are how far it can be trusted, from 0 to 1; `kGaugeSpans` averages,
/// scaled to the returns by the record and in logs of levels; four marks of its quality; and how
/// far the scale of the last month and quarter differs.
Table describe_gauge(const VectorView& gauge, const VectorView& returns, const Rows& origins,
                     const VectorView& levels);

/// Calls `read(row)` for each row through the last origin, and `write(i)` after that of origin `i`.
template <class Read, class Write>
void sweep(Index rows, const Rows& origins, Read read, Write write) {
  for (Index i = 0, row = 0; i < origins.size(); ++i) {
    if (origins[i] < std::max<Index>(row - 1, 0) || origins[i] >= rows)
      throw std::invalid_argument("the origins are not ascending rows of the series");
    for (; row <= origins[i]; ++row) read(row);
    write(i);
  }
}

}  // namespace volcore::context
