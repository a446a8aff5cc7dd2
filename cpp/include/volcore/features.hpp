#pragma once

#include <array>
#include <cstdint>

#include "volcore/types.hpp"

namespace volcore::features {

using Rows = Eigen::Ref<const Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>>;

/// One series, oldest first. `dates` counts calendar days. `returns` is finite; `open`, `high` and
/// `low` are logs of that price over the previous close. They and `volume` may hold anything.
struct Series {
  Rows dates;
  VectorView returns, open, high, low, volume;
};

/// An origin's anchors are the last rows this many quarters back. Thirteen weeks keep the weekday.
inline constexpr std::array kQuartersBack{0, 1, 2, 3, 4, 8, 12};
/// The days around an anchor fall into bins, each from just after one of these up to the next.
inline constexpr std::array kBinEdges{-42, -21, -10, -5, -2, -1, 0,  1,  2,
                                      3,   5,   7,   10, 15, 21, 30, 42, 63};
/// No feature at an origin depends on rows further back than this.
inline constexpr Index kMemory = 1300;

inline constexpr int kRecentDays = 8, kSignals = 11, kSummaries = 123, kEvents = 3;
inline constexpr int kAnchors = kQuartersBack.size(), kBins = kBinEdges.size() - 1;

using Table = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One row per origin. Multiplying a series' returns and bars by a number multiplies `levels`,
/// moves the first summary, which is the log of the level, and changes nothing else.
struct Features {
  /// Day × signal: what each of the last days was like beside the days before it.
  Table recent;
  /// Averages over 3 to 1,000 days, drawdowns, and how closely the series has repeated itself.
  Table summaries;
  /// Anchor × bin × kind of event: events beyond the usual rate. No bin reaches past the origin.
  Table echoes;
  /// A slow, robust daily volatility. It is 0 if nothing has moved in 1,000 days.
  Vector levels;
};

/// The pooled network's inputs at the rows `origins`. Nothing uses a row after its own, and that
/// includes the judgement of whether a day's open, range and volume are sound. A quarter lasts
/// `quarter_days`: 91, unless training wants a series to seem to have another rhythm.
Features describe(const Series& series, const Rows& origins, double quarter_days);

}  // namespace volcore::features
