#include <array>
#include <chrono>
#include <cmath>
#include <vector>

#include "volcore/context.hpp"

namespace volcore::context {
namespace {

constexpr Index kAlmanacRows = features::kMemory - 50;

int weekday(std::int64_t date) { return (date % 7 + 7) % 7; }

std::chrono::year_month_day civil(std::int64_t date) {
  return std::chrono::sys_days(std::chrono::days(date));
}

/// Each move over the mean of the month before it, capped.
std::vector<float> sizes_of(const VectorView& moves) {
  std::vector<float> sizes(moves.size());
  double usual = 0;
  for (Index row = 0; row < moves.size(); ++row) {
    sizes[row] = usual > 1e-100 && row > 20 ? std::min(moves[row] / usual, 4.0) : 1;
    usual += (moves[row] - usual) * (1.0 / 21);
  }
  return sizes;
}

/// What followed a date in each of the last four years. Few years are shrunk toward no effect.
class Almanac {
 public:
  Almanac(const Rows& dates, const VectorView& moves, const std::vector<float>& sizes)
      : dates_(dates), sizes_(sizes), totals_(dates.size() + 1) {
    for (Index row = 0; row < dates.size(); ++row) totals_[row + 1] = totals_[row] + moves[row];
  }

  /// In logs: the next session, on the same weekday and on the same date; then the week and the
  /// month after it, against the half-year around them.
  Eigen::Array4f effects(Index origin) const {
    const std::int64_t date = dates_[origin];
    Eigen::Array4f total = Eigen::Array4f::Zero();
    float years = 2;
    for (int back = 1; back <= 4; ++back) {
      const std::int64_t then = date - (1461 * back + 2) / 4,
                         weeks = date - (date - then + 3) / 7 * 7;
      if (then - 75 <= dates_[0]) break;
      const Index start = rows_through(then), stop = rows_through(then + 105);
      const Index first = rows_through(then - 75);
      if (origin - first > kAlmanacRows) break;
      const double usual = mean(first, stop, 0);
      if (usual <= 0 || stop <= start + 7) continue;
      const Eigen::Array4f sizes(sizes_[rows_through(weeks)], sizes_[start],
                                 mean(start, rows_through(then + 7), usual) / usual,
                                 mean(start, rows_through(then + 30), usual) / usual);
      total += (0.3f + 0.7f * sizes).log();
      ++years;
    }
    return total / years;
  }

 private:
  Index rows_through(std::int64_t date) const {
    Index start = 0;  // a bisection without branches, which would be mispredicted
    for (Index count = dates_.size(); count > 1; count -= count / 2)
      start += (dates_[start + count / 2] <= date) * (count / 2);
    return start + (dates_[start] <= date);
  }
  double mean(Index start, Index stop, double otherwise) const {
    return stop > start ? (totals_[stop] - totals_[start]) / (stop - start) : otherwise;
  }

  const Rows& dates_;
  const std::vector<float>& sizes_;
  std::vector<double> totals_;
};

/// The mean excess of the last rows' sizes, for each class of day. Few rows are shrunk toward 0.
class Tally {
 public:
  Tally(const std::vector<float>& sizes, std::vector<std::uint8_t> classes, Index rows)
      : sizes_(sizes), classes_(std::move(classes)), rows_(rows) {}

  void read(Index row) {
    add(row, 1);
    if (row >= rows_) add(row - rows_, -1);
  }
  double excess(int day_class) const { return totals_[day_class] / (counts_[day_class] + 15); }

 private:
  void add(Index row, int sign) {
    totals_[classes_[row]] += sign * (sizes_[row] - 1.0);
    counts_[classes_[row]] += sign;
  }

  const std::vector<float>& sizes_;
  std::vector<std::uint8_t> classes_;
  Index rows_;
  std::array<double, 35> totals_{};
  std::array<int, 35> counts_{};
};

/// Such as the first Friday, which is how statistics are scheduled and contracts expire.
class PlaceInMonth {
 public:
  int operator()(std::int64_t date) {
    if (date < first_ || date >= first_ + 28) first_ = date + 1 - unsigned(civil(date).day());
    return 5 * weekday(date) + (date - first_) / 7;
  }

 private:
  std::int64_t first_ = INT32_MAX;  // the last month that was looked up began then
};

template <class Classify>
std::vector<std::uint8_t> classes_of(const Rows& dates, Classify classify) {
  std::vector<std::uint8_t> classes(dates.size());
  std::transform(dates.data(), dates.data() + dates.size(), classes.begin(), classify);
  return classes;
}

bool trades_at_weekends(const Rows& dates, Index origin) {
  return origin >= 28 && dates[origin] - dates[origin - 28] <= 30;
}

/// The days without trading, up to two, that have followed this weekday in the last eight weeks.
float usual_break(const Rows& dates, Index origin) {
  float total = 0, count = 0;
  for (Index row = origin - 1; row >= 0 && dates[origin] - dates[row] <= 56; --row) {
    if ((dates[origin] - dates[row]) % 7) continue;
    total += std::min<std::int64_t>(dates[row + 1] - dates[row], 3) - 1;
    ++count;
  }
  return total / std::max(count, 1.0f);
}

}  // namespace

Table describe_season(const Rows& dates, const VectorView& moves, const Rows& origins) {
  if (moves.size() != dates.size()) throw std::invalid_argument("the columns differ in length");
  const std::vector<float> sizes = sizes_of(moves);
  const Almanac almanac(dates, moves, sizes);
  Tally weekly(sizes, classes_of(dates, weekday), 750);
  Tally monthly(sizes, classes_of(dates, PlaceInMonth()), 1150);
  Table result(origins.size(), kSeason);
  const auto read = [&](Index row) {
    weekly.read(row);
    monthly.read(row);
  };
  sweep(dates.size(), origins, read, [&](Index i) {
    const std::int64_t date = dates[origins[i]], before = dates[std::max<Index>(origins[i] - 1, 0)];
    const float pause = usual_break(dates, origins[i]);
    const std::int64_t next = date + 1 + std::lround(pause);
    const Eigen::Array4f yearly = almanac.effects(origins[i]);
    const auto tomorrow = civil(next);
    const unsigned december =
        tomorrow.month() == std::chrono::December ? unsigned(tomorrow.day()) : 0;
    result.row(i) << trades_at_weekends(dates, origins[i]), 6 * weekly.excess(weekday(next)),
        5 * monthly.excess(PlaceInMonth()(next)), 3 * yearly[0], 3 * yearly[1], 4 * yearly[2],
        6 * yearly[3], pause / 2, std::log(std::clamp<float>(date - before, 1, 10)),
        2 * (december >= 23), 2 * (december >= 12 && december < 23);
  });
  return result;
}

}  // namespace volcore::context
