#include "volcore/features.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace volcore::features {
namespace {

constexpr std::array<Index, 7> kSpans{3, 8, 21, 55, 150, 400, 1000};
constexpr Index kMonth = 21, kYear = 252, kRhythmDays = 3 * kYear;
constexpr int kRhythmLags = 4;
constexpr double kTypicalLevel = 0.016;

/// What is averaged over each span. Where a bar is missing or unsound, the return stands in.
// clang-format off
enum Measure {
  kCount,
  kSquare, kFallSquare, kRangeSquare, kGapSquare,
  kMove, kRange, kGap,
  kReturn, kVolume, kJump, kEvent, kRush,
  kStill, kLeverage, kHasRange, kHasOpen, kHasVolume,
  kMeasures
};
// clang-format on
using Measures = Eigen::Array<double, kMeasures, 1>;
using Events = Eigen::Array<double, kEvents, 1>;

/// Running totals of a stream, for the sum over any run of its rows.
template <class Value>
class Totals {
 public:
  Totals(Index rows, const Value& zero) {
    totals_.reserve(rows + 1);
    totals_.push_back(zero);
  }
  void push(const Value& value) { totals_.emplace_back(totals_.back() + value); }
  /// Of the rows before `stop`.
  const Value& before(Index stop) const { return totals_[std::clamp<Index>(stop, 0, size())]; }
  Value window(Index stop, Index rows) const { return before(stop) - before(stop - rows); }
  Value last(Index rows) const { return window(size(), rows); }
  Index size() const { return std::ssize(totals_) - 1; }

 private:
  std::vector<Value> totals_;
};

double ratio(double top, double bottom) { return bottom > 0 ? top / bottom : 0; }
float log_of(double value) { return std::log(static_cast<float>(value)); }
float signed_log(double value) { return std::copysign(log_of(1 + std::abs(value)), value); }

/// Reads a series one day at a time, judging each by the days before it.
class Days {
 public:
  explicit Days(const Series& series)
      : series_(series),
        rows_(series.returns.size()),
        sums_(rows_, Measures::Zero()),
        sums_of_sums_(rows_, Measures::Zero()),
        log_volumes_(rows_, 0),
        own_opens_(rows_, 0),
        surprises_(rows_, 0) {
    raw_.reserve(rows_);
    sizes.resize(rows_);
    pulses.resize(rows_);
    for (Index t = 0; t < rows_; ++t) read(t);
  }

  /// Over the `span` rows through `t`, with weights that fall in a straight line.
  Measures average(Index t, Index span) const {
    const Measures weighted =
        static_cast<double>(span) * sums_.before(t + 1) - sums_of_sums_.window(t + 1, span);
    return weighted / weighted[kCount];
  }

  double level(Index t) const {
    if (sums_.window(t + 1, kSpans.back())[kMove] == 0) return 0;
    return 1.25 * std::max(0.9 * average(t, 150)[kMove] + 0.1 * average(t, 1000)[kMove], 0.0);
  }

  /// Of each kind, on the rows from `start` up to `stop`.
  Events events(Index start, Index stop) const {
    return (sums_.before(stop) - sums_.before(start)).segment<kEvents>(kJump);
  }

  void write_signals(Index t, float* out) const {
    const auto relative = [](double size) { return log_of(0.5 + std::min(size, 50.0)); };
    const auto [change, gap, true_range, range, busy, sudden] = raw_[t];
    const Measures day = sums_.window(t + 1, 1);
    Eigen::Map<Eigen::Vector<float, kSignals>>(out) << day[kEvent], day[kJump], signed_log(change),
        relative(std::abs(change)), relative(gap), relative(true_range) - 0.8,
        relative(range) - 0.8, 1.5 * busy, 1.5 * sudden, day[kHasOpen] / 2, day[kHasVolume] / 2;
  }

  Vector sizes;   ///< each move over the usual one, capped
  Vector pulses;  ///< each day's surprise, less the month's mean

 private:
  /// In usual moves, or for volume in logs over its usual value.
  struct Raw {
    double change, gap, true_range, range, busy, sudden;
  };

  struct Bar {
    bool has_range, has_open;
    double range, true_range, gap;
  };

  /// A range is sound if it holds the close and is no misprint. An open is sound if it lies in the
  /// range, and most of the month's opens were more than a copy of the previous close.
  Bar bar(Index t, double usual) {
    const double close = series_.returns[t], open = series_.open[t];
    const double high = series_.high[t], low = series_.low[t];
    const double move = std::abs(close), limit = 2 * move + 20 * usual;
    const auto outside = [&](double price) {
      return price > high + 0.05 * usual || price < low - 0.05 * usual;
    };
    const bool has_range = high > low && high - low < limit && !outside(close);
    const bool plausible = std::abs(open) < limit && !outside(open) && !outside(close);
    own_opens_.push(plausible && std::abs(open) > 0.01 * usual);
    const bool has_open = plausible && 2 * own_opens_.last(kMonth) > std::min(t + 1, kMonth);
    return {has_range, has_open, has_range ? high - low : 1.7 * move,
            has_range ? std::max(high, 0.0) - std::min(low, 0.0) : 1.9 * move,
            has_open ? std::abs(open) : 0.45 * move};
  }

  double recent(Measure measure, Index rows) const {
    return sums_.before(sums_.size())[measure] - sums_.before(sums_.size() - rows)[measure];
  }

  double excess_volume(double log_volume, Index rows) const {
    const double known = recent(kHasVolume, rows);
    return known > 0 ? std::clamp(log_volume - log_volumes_.last(rows) / known, -2.0, 2.0) : 0;
  }

  void read(Index t) {
    const double change = series_.returns[t], move = std::abs(change), volume = series_.volume[t];
    const auto mean_move = [&](Index rows) {
      return ratio(recent(kMove, rows), std::min(t, rows));
    };
    const double usual = 0.8 * mean_move(kMonth) + 0.2 * mean_move(kYear / 2);
    const double unit = ratio(1, usual), size = std::min(move * unit, 4.0);
    const auto [has_range, has_open, range, true_range, gap] = bar(t, usual);

    const bool has_volume = volume > 0 && std::isfinite(volume);
    const double log_volume = has_volume ? std::log(volume) : 0;
    const double busy = has_volume ? excess_volume(log_volume, 2 * kMonth) : 0;
    const double sudden = has_volume ? excess_volume(log_volume, 10) : 0;

    const double jump = std::clamp(move * unit - 2, 0.0, 5.0) / 2;
    const double rush = 2 * std::clamp(sudden - 0.35, 0.0, 1.2);
    const double event = std::clamp((0.6 * gap + 0.2 * true_range) * unit - 1.2, 0.0, 3.0) *
                         (has_volume ? std::clamp(sudden, 0.0, 1.0) : 0.5);
    const double leverage = std::clamp(recent(kReturn, 5) * unit / 3, -2.0, 2.0) * (size - 1);

    raw_.push_back({std::clamp(change * unit, -50.0, 50.0), has_open ? gap * unit : 0.5,
                    has_range ? true_range * unit : 1.7, has_range ? range * unit : 1.7, busy,
                    sudden});

    Measures day;
    day << 1, move * move, change < 0 ? move * move : 0, range * range, gap * gap, move, range, gap,
        change, busy, jump, event, rush, move == 0, leverage, has_range, has_open, has_volume;
    sums_of_sums_.push(sums_.before(t));
    sums_.push(day);
    log_volumes_.push(log_volume);

    const double surprise = event + (jump + rush) / 4;
    surprises_.push(surprise);
    sizes[t] = size;
    pulses[t] = surprise - surprises_.last(kMonth) / std::min(t + 1, kMonth);
  }

  const Series& series_;
  Index rows_;
  std::vector<Raw> raw_;
  Totals<Measures> sums_, sums_of_sums_;
  Totals<double> log_volumes_, own_opens_, surprises_;
};

/// An anchor before the first row is −1.
using Anchors = Eigen::Matrix<Index, kAnchors, Eigen::Dynamic>;

Anchors anchors_of_every_row(const Rows& dates, double quarter_days) {
  Anchors anchors(kAnchors, dates.size());
  for (int lag = 0; lag < kAnchors; ++lag) {
    const auto days = static_cast<std::int64_t>(kQuartersBack[lag] * quarter_days);
    for (Index t = 0, next = 0; t < dates.size(); ++t) {
      while (next <= t && dates[next] <= dates[t] - days) ++next;
      anchors(lag, t) = next - 1;
    }
  }
  return anchors;
}

/// Products of each pulse with that at each anchor, with those of the week around it, and itself.
using Products = Eigen::Array<double, 2 * kRhythmLags + 1, 1>;

Totals<Products> pulse_products(const Vector& pulses, const Anchors& anchors) {
  Totals<double> earlier(pulses.size(), 0);
  Totals<Products> products(pulses.size(), Products::Zero());
  for (Index t = 0; t < pulses.size(); ++t) {
    Products partners = Products::Zero();
    for (int lag = 0; lag < kRhythmLags; ++lag) {
      if (const Index row = anchors(lag + 1, t); row >= 0)
        partners.segment<2>(2 * lag) << pulses[row], earlier.window(row + 4, 7);
    }
    partners[2 * kRhythmLags] = pulses[t];
    products.push(pulses[t] * partners);
    earlier.push(pulses[t]);
  }
  return products;
}

/// How much larger than usual the past year's moves were on the day after this weekday.
double weekday_effect(const Rows& dates, const Vector& sizes, Index t) {
  const Index first = std::max<Index>(t - kYear, 0);
  const double mean = ratio(sizes.segment(first + 1, t - first).sum(), t - first);
  double excess = 0, count = 10;  // shrinks a short record toward no effect
  for (Index row = first; row < t; ++row) {
    const bool same = (dates[t] - dates[row]) % 7 == 0;
    excess += same * (sizes[row + 1] - mean);
    count += same;
  }
  return excess / count;
}

/// Writes how far the close stands under its highest and over its lowest of each recent span.
float* write_drawdowns(const VectorView& returns, Index t, double level, float* out) {
  double earlier = 0, highest = 0, lowest = 0;  // logs of earlier closes over today's
  Index back = 0;
  for (const Index span : {Index{10}, kYear / 4, kYear}) {
    for (; back < std::min(span - 1, t); ++back) {
      earlier -= returns[t - back];
      highest = std::max(highest, earlier);
      lowest = std::min(lowest, earlier);
    }
    for (const double gap : {highest, -lowest})
      *out++ = log_of(1 + 2 * ratio(gap, level) / std::sqrt(span)) - 0.7f;
  }
  return out;
}

/// Writes each span's averages at row `t`, in units of `level`.
void write_averages(const Days& days, Index t, double level, float* out) {
  const double unit = ratio(1, level);
  for (const Index span : kSpans) {
    const Measures mean = days.average(t, span), size = mean.max(0.0);
    for (const Measure m : {kSquare, kFallSquare, kRangeSquare, kGapSquare})
      *out++ = 0.75f * log_of(0.01 + size[m] * unit * unit);
    for (const Measure m : {kMove, kRange, kGap}) *out++ = 1.5f * log_of(0.05 + size[m] * unit);
    *out++ = signed_log(mean[kReturn] * unit * std::sqrt(span));
    *out++ = 2 * mean[kVolume];
    for (const Measure m : {kJump, kEvent, kRush}) *out++ = 2 * std::sqrt(size[m] + 1e-4);
    if (span == 21 || span == 400) *out++ = 4 * mean[kStill];
    if (span == 150 || span == 1000) *out++ = 8 * mean[kLeverage];
    if (span == 3 || span == 21 || span == 400)
      for (const Measure m : {kHasRange, kHasOpen, kHasVolume}) *out++ = mean[m];
  }
}

void write_echoes(const Days& days, const Anchors& anchors, Index t, float* out) {
  const Index first = std::max<Index>(t + 1 - kRhythmDays, 0);
  const Events rate = days.events(first, t + 1) / static_cast<double>(t + 1 - first);
  for (const Index anchor : anchors.col(t)) {
    const auto edge = [&](int bin) {
      return anchor < 0 ? 0 : std::clamp<Index>(anchor + kBinEdges[bin] + 1, 0, t + 1);
    };
    for (int bin = 0; bin < kBins; ++bin) {
      const Index start = edge(bin), stop = edge(bin + 1);
      const Events excess = days.events(start, stop) - static_cast<double>(stop - start) * rate;
      const double scale = 1 / std::sqrt(kBinEdges[bin + 1] - kBinEdges[bin]);
      for (const double value : excess) *out++ = value * scale;
    }
  }
}

}  // namespace

Features describe(const Series& series, const Rows& origins, double quarter_days) {
  const Index rows = series.dates.size();
  for (const auto* column :
       {&series.returns, &series.open, &series.high, &series.low, &series.volume})
    if (column->size() != rows) throw std::invalid_argument("the columns differ in length");
  if ((origins.array() < 0).any() || (origins.array() >= rows).any())
    throw std::invalid_argument("an origin is not a row of the series");

  const Days days(series);
  const Anchors anchors = anchors_of_every_row(series.dates, quarter_days);
  const Totals<Products> products = pulse_products(days.pulses, anchors);

  const Index count = origins.size();
  Features result{Table::Zero(count, kRecentDays * kSignals), Table(count, kSummaries),
                  Table(count, kAnchors * kBins * kEvents), Vector(count)};
  for (Index i = 0; i < count; ++i) {
    const Index t = origins[i];
    const double level = result.levels[i] = days.level(t);
    for (Index back = 0; back < std::min<Index>(kRecentDays, t + 1); ++back)
      days.write_signals(t - back, &result.recent(i, (kRecentDays - 1 - back) * kSignals));
    write_echoes(days, anchors, t, result.echoes.row(i).data());

    float* out = result.summaries.row(i).data();
    *out++ = log_of(std::clamp(level / kTypicalLevel, 0.15, 5.0));
    *out++ = log_of(std::min((t + 1) / 1100.0, 1.0));
    *out++ = 3 * weekday_effect(series.dates, days.sizes, t);
    *out++ = signed_log(3 * ratio(series.returns[t], level)) / 2;
    *out++ = log_of(0.3 + ratio(std::abs(series.returns[t]), level));
    *out++ = signed_log(ratio(series.returns[std::max<Index>(t - 1, 0)], level));
    const Products sums = products.window(t + 1, kRhythmDays);
    for (const double sum : sums.head<2 * kRhythmLags>())
      *out++ = signed_log(7 * sum / (sums[2 * kRhythmLags] + 5));
    for (int lag = 1; lag < kAnchors; ++lag) *out++ = anchors(lag, t) >= 0;
    write_averages(days, t, level, write_drawdowns(series.returns, t, level, out));
  }
  return result;
}

}  // namespace volcore::features
