#include "volcore/context.hpp"

#include <array>
#include <cmath>
#include <vector>

namespace volcore::context {
namespace {

/// Exponential means side by side, each with its own span. They start as plain means.
template <int kCount>
class Means {
 public:
  using Values = Eigen::Array<double, kCount, 1>;

  explicit Means(const Values& spans) : decays_(1 - 1 / spans) {}
  void push(const Values& values) {
    sums_ = decays_ * sums_ + values;
    counts_ = decays_ * counts_ + 1;
  }
  void push(double value) { push(Values::Constant(value)); }
  Values values() const { return sums_ / counts_.max(1.0); }
  double count() const { return counts_[kCount - 1]; }

 private:
  Values decays_, sums_ = Values::Zero(), counts_ = Values::Zero();
};

double ratio(double top, double bottom) { return bottom > 1e-100 ? top / bottom : 0; }
double within(double value, double limit) { return std::min(std::max(value, -limit), limit); }
float log_of(double value) { return std::log(static_cast<float>(value)); }

double correlation(double product, double square, double other_square) {
  return within(ratio(product, std::sqrt(std::max(square * other_square, 0.0))), 1);
}

/// Puts each return in units of the mean move before it, times 1.25 to make that a volatility.
class Standardiser {
 public:
  double operator()(double change) {
    const double standard = within(ratio(0.8 * change * count_, moves_), 8);
    moves_ = 0.99 * moves_ + std::abs(change);
    count_ = 0.99 * count_ + 1;
    return standard;
  }

 private:
  double moves_ = 0, count_ = 0;
};

void require_rows(Index rows, Index expected) {
  if (rows != expected) throw std::invalid_argument("the columns differ in length");
}

/// Mean moves between calendar dates.
class Almanac {
 public:
  Almanac(const Rows& dates, const VectorView& moves) : dates_(dates), totals_(dates.size() + 1) {
    for (Index row = 0; row < dates.size(); ++row) totals_[row + 1] = totals_[row] + moves[row];
  }

  /// Over the week and the month after `date` in earlier years, against the half-year around them.
  Eigen::Array2d effects(std::int64_t date) const {
    Eigen::Array2d total = Eigen::Array2d::Zero();
    double years = 2;  // shrinks a short record toward no effect
    for (std::int64_t then = date - 365; then > date - 1500 && then - 75 > dates_[0]; then -= 365) {
      const double usual = mean(rows_through(then - 75), rows_through(then + 105), 0);
      if (usual <= 0) continue;
      const Index start = rows_through(then);
      total[0] += log_of(0.3 + 0.7 * mean(start, rows_through(then + 7), usual) / usual);
      total[1] += log_of(0.3 + 0.7 * mean(start, rows_through(then + 30), usual) / usual);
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
  std::vector<double> totals_;
};

/// What followed each day of the week.
class Weekdays {
 public:
  void push(std::int64_t previous_date, std::int64_t date, double move) {
    const double size = std::min(ratio(move, usual_), 4.0);
    usual_ += (move - usual_) / 21;
    Record& record = records_[weekday(previous_date)];
    record.size += (size - record.size) / 75;
    record.is_break += ((date - previous_date > 1) - record.is_break) / 4;
    overall_ += (size - overall_) / 375;
  }
  double effect(std::int64_t date) const { return records_[weekday(date)].size - overall_; }
  double break_follows(std::int64_t date) const { return records_[weekday(date)].is_break; }

 private:
  struct Record {
    double size = 1, is_break = 0;
  };
  static int weekday(std::int64_t date) { return (date % 7 + 7) % 7; }

  std::array<Record, 7> records_;
  double usual_ = 0, overall_ = 1;
};

}  // namespace

Table describe_season(const Rows& dates, const VectorView& moves, const Rows& origins) {
  require_rows(moves.size(), dates.size());
  const Almanac almanac(dates, moves);
  Weekdays weekdays;
  Table result(origins.size(), kSeason);
  const auto read = [&](Index row) {
    if (row > 0) weekdays.push(dates[row - 1], dates[row], moves[row]);
  };
  sweep(dates.size(), origins, read, [&](Index i) {
    const std::int64_t date = dates[origins[i]], before = dates[std::max<Index>(origins[i] - 1, 0)];
    const Eigen::Array2d yearly = almanac.effects(date);
    result.row(i) << 5 * weekdays.effect(date), 4 * yearly[0], 6 * yearly[1],
        weekdays.break_follows(date), log_of(std::clamp<std::int64_t>(date - before, 1, 10));
  });
  return result;
}

Table describe_peers(const Eigen::Ref<const peers::Columns>& columns, const VectorView& returns,
                     const Rows& origins) {
  require_rows(columns.rows(), returns.size());
  Means<6> moves({1, 2.5, 6, 15, 40, 120});
  Means<4> squares({1, 4, 15, 60}), residuals({1, 4, 15, 60}), trends({1, 4, 15, 60});
  Means<2> falls({4, 15});
  Means<8> year(Means<8>::Values::Constant(150));
  enum { kProduct, kOwnSquare, kSquare, kOwnMove, kMove, kMoveProduct, kMoveSquare, kCount };
  Standardiser standardise;
  double presence = 0, level = 0;

  const auto read = [&](Index row) {
    const double own = standardise(returns[row]), others = columns(row, peers::kWeight);
    if (others <= 0) {
      presence = presence > 0.1 ? 0.8 * presence : 0;
      return;
    }
    const double change = columns(row, peers::kReturn), move = columns(row, peers::kMove);
    presence = columns(row, peers::kOwnWeight) * std::min(others, 1.0);
    level = columns(row, peers::kLevel);
    year.push({own * change, own * own, change * change, std::abs(own), move, std::abs(own) * move,
               move * move, others});
    const auto sums = year.values();
    const double residual = own - ratio(sums[kProduct], sums[kSquare]) * change;
    moves.push(move);
    squares.push(change * change);
    falls.push(change < 0 ? change * change : 0);
    trends.push(change);
    residuals.push(residual * residual);
  };

  Table result = Table::Zero(origins.size(), kPeers);
  sweep(returns.size(), origins, read, [&](Index i) {
    if (presence == 0) return;
    const auto sums = year.values();
    const double together = correlation(sums[kProduct], sums[kOwnSquare], sums[kSquare]);
    const double stirred_together =
        correlation(sums[kMoveProduct] - sums[kOwnMove] * sums[kMove],
                    sums[kOwnSquare] - sums[kOwnMove] * sums[kOwnMove],
                    sums[kMoveSquare] - sums[kMove] * sums[kMove]);
    const double unit = 1 / (sums[kSquare] + 0.01);
    float* out = result.row(i).data();
    *out++ = 1;
    *out++ = 2 * together - 1;
    *out++ = 3 * stirred_together - 1;
    *out++ = std::min(log_of(1 + sums[kCount]), 4.0f) / 2 - 1;
    for (const double move : moves.values()) *out++ = 2.5f * log_of(0.2 + move);
    for (const double square : squares.values()) *out++ = 0.75f * log_of(0.2 + square * unit);
    for (const double fall : falls.values()) *out++ = 0.75f * log_of(0.3 + 2 * fall * unit);
    for (const double residual : residuals.values().head<3>().eval())
      *out++ = 0.75f * log_of((0.1 + residual) / (0.1 + residuals.values()[3]));
    const Eigen::Array4d trend = trends.values() * Eigen::Array4d(0.7, 2, 4, 8) * std::sqrt(unit);
    for (const double value : trend) *out++ = std::asinh(value);
    *out++ = 6 * level;
    result.row(i) *= presence * std::min(year.count() / 30, 1.0);
  });
  return result;
}

Table describe_gauge(const VectorView& gauge, const VectorView& returns, const Rows& origins,
                     const VectorView& levels) {
  require_rows(gauge.size(), returns.size());
  require_rows(levels.size(), origins.size());
  constexpr Index kStaleAfter = 5;
  Means<kGaugeSpans> sizes({1, 2, 5, 20, 60});
  Means<2> scales({300, 300});
  Means<4> steps(Means<4>::Values::Constant(150));
  enum { kProduct, kOwnSquare, kSquare, kSize };
  Standardiser standardise;
  Index last_seen = -kStaleAfter - 1;

  const auto read = [&](Index row) {
    const double own = within(standardise(returns[row]), 4);
    if (!(gauge[row] > 0 && std::isfinite(gauge[row]))) return;
    double size = std::sqrt(gauge[row]);
    if (sizes.count() > 0) {
      const auto before = sizes.values();
      size = std::clamp(size, before[2] / 5, before[2] * 5);  // further off is a misprint
      const double step = within(log_of(size / before[0]), 0.5);
      steps.push({own * step, own * own, step * step, std::abs(step)});
    }
    sizes.push(size);
    scales.push({std::abs(returns[row]), size});
    last_seen = row;
  };

  Table result = Table::Zero(origins.size(), kGauge);
  sweep(returns.size(), origins, read, [&](Index i) {
    const Index age = origins[i] - last_seen;
    const double scale = 1.3 * ratio(scales.values()[0], scales.values()[1]);
    if (age > kStaleAfter || scale <= 0 || levels[i] <= 0) return;
    const auto sums = steps.values();
    float* out = result.row(i).data();
    *out++ = std::pow(0.7, age) * std::min(scales.count() / 60, 1.0);
    for (const double size : sizes.values()) *out++ = within(log_of(scale * size / levels[i]), 3);
    *out++ = std::abs(correlation(sums[kProduct], sums[kOwnSquare], sums[kSquare]));
    *out++ = log_of(0.01 + sums[kSize]) + 2.5f;
    *out++ = 2 * within(log_of(scale), 1);
    *out++ = age > 0;
  });
  return result;
}

}  // namespace volcore::context
