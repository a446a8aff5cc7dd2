#include <array>
#include <chrono>
#include <cmath>
#include <vector>

#include "volcore/context.hpp"

namespace volcore::context {
namespace {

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
  Eigen::Array4f effects(std::int64_t date) const {
    Eigen::Array4f total = Eigen::Array4f::Zero();
    float years = 2;
    for (int back = 1; back <= 4; ++back) {
      const std::int64_t then = date - (1461 * back + 2) / 4, weeks = date - (date - then + 3) / 7 * 7;
      if (then - 75 <= dates_[0]) break;
      const Index start = rows_through(then), stop = rows_through(then + 105);
      const double usual = mean(rows_through(then - 75), stop, 0);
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

/// Fading means of the sizes on each weekday, and on each one's first to fifth day in a month,
/// which is how statistics are scheduled and contracts expire.
class Weekdays {
 public:
  void push(std::int64_t previous_date, std::int64_t date, float size) {
    float& step = steps_[weekday(previous_date)];
    step += (std::min<std::int64_t>(date - previous_date, 3) - 1 - step) * 0.125f;
    float& monthly = monthly_[slot(date)];
    monthly += (size - weekly_[weekday(date)] - monthly) * (1.0f / 40);
    weekly_[weekday(date)] += (size - weekly_[weekday(date)]) * (1.0f / 75);
    overall_ += (size - overall_) * (1.0f / 375);
  }

  /// The days without trading that usually follow this weekday, up to two.
  float usual_break(std::int64_t date) const { return steps_[weekday(date)]; }
  float weekly(std::int64_t date) const { return weekly_[weekday(date)] - overall_; }
  float monthly(std::int64_t date) const { return monthly_[slot(date)]; }

 private:
  static int slot(std::int64_t date) {
    return 5 * weekday(date) + (static_cast<unsigned>(civil(date).day()) - 1) / 7;
  }

  std::array<float, 7> steps_{}, weekly_{1, 1, 1, 1, 1, 1, 1};
  std::array<float, 35> monthly_{};
  float overall_ = 1;
};

}  // namespace

Table describe_season(const Rows& dates, const VectorView& moves, const Rows& origins) {
  if (moves.size() != dates.size()) throw std::invalid_argument("the columns differ in length");
  const std::vector<float> sizes = sizes_of(moves);
  const Almanac almanac(dates, moves, sizes);
  Weekdays weekdays;
  Table result(origins.size(), kSeason);
  const auto read = [&](Index row) {
    if (row > 0) weekdays.push(dates[row - 1], dates[row], sizes[row]);
  };
  sweep(dates.size(), origins, read, [&](Index i) {
    const std::int64_t date = dates[origins[i]], before = dates[std::max<Index>(origins[i] - 1, 0)];
    const std::int64_t next = date + 1 + std::lround(weekdays.usual_break(date));
    const Eigen::Array4f yearly = almanac.effects(date);
    const auto tomorrow = civil(next);
    const unsigned december = tomorrow.month() == std::chrono::December ? unsigned(tomorrow.day()) : 0;
    result.row(i) << 6 * weekdays.weekly(next), 8 * weekdays.monthly(next), 3 * yearly[0],
        3 * yearly[1], 4 * yearly[2], 6 * yearly[3], weekdays.usual_break(date) / 2,
        std::log(std::clamp<float>(date - before, 1, 10)), 2 * (december >= 23),
        2 * (december >= 12 && december < 23);
  });
  return result;
}

}  // namespace volcore::context
