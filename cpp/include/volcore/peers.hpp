#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "volcore/features.hpp"

/// What a panel of series says about each day, in a form that does not grow with series × days.
///
/// Time is cut into quarters of `kQuarter` days. Each series' part in a quarter is settled by the
/// year before it, so nothing kept for a day uses a later one.
namespace volcore::peers {

inline constexpr std::int64_t kQuarter = 91;
inline constexpr int kYearQuarters = 4;

/// One series, oldest first. `dates` counts calendar days, and `returns` is finite.
struct Member {
  std::span<const std::int64_t> dates;
  std::span<const double> returns;
};

/// The columns of a day's sums. `kReturn` and `kMove` are a series' return and its size, in units
/// of its own level. `kLevel` is that level against its long-run value, from −1 to 1.
enum Signal { kWeight, kReturn, kMove, kLevel, kSignals };
using Signals = Eigen::Matrix<float, Eigen::Dynamic, kSignals, Eigen::RowMajor>;

template <class Value>
using ByQuarter = Eigen::Matrix<Value, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Digest {
  std::int64_t first_day, days;
  /// Weighted sums, a block of `days` rows each: of all series, then of calendars 1, 2 and so on.
  Signals sums;
  /// Series × quarter: the trading calendar that it shares with other series, or 0.
  ByQuarter<std::int8_t> calendars;
  /// Series × quarter, from −100 to 100: its weight in percent, with the sign of its correlation
  /// with the others' mean return. It is 0 where that correlation could be chance.
  ByQuarter<std::int8_t> weights;
};

/// Series × quarter, numbered from 1 in each quarter. Two series share a calendar if their trading
/// days differ on at most two days a year, or if one keeps all of the other's many holidays.
/// The result does not depend on the order of `members`.
ByQuarter<std::int8_t> shared_calendars(std::span<const Member> members, std::int64_t first_day,
                                        Index quarters);

/// No member may be empty.
Digest digest(std::span<const Member> members);

using Parts = Eigen::Ref<const Eigen::Matrix<std::int8_t, Eigen::Dynamic, 1>>;

/// A row for each of one member's dates: the others' weight, the means of the other signals, and
/// the member's own weight from 0 to 1. A row is 0 where there are no related series.
inline constexpr int kOwnWeight = kSignals, kColumns = kSignals + 1;
using Columns = Eigen::Matrix<float, Eigen::Dynamic, kColumns, Eigen::RowMajor>;

struct View {
  Columns near;  ///< the series on its calendar, on the same day
  Columns far;   ///< all others, on its previous day, since their close may come after its own
};

/// `calendars` and `weights` are the member's rows of a `Digest`.
View view(const features::Rows& dates, std::int64_t first_day, std::int64_t days,
          const Eigen::Ref<const Signals>& sums, const Parts& calendars, const Parts& weights);

}  // namespace volcore::peers
