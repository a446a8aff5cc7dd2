#include "volcore/peers.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace volcore::peers {
namespace {

constexpr double kLevelDecay = 0.99, kLongDecay = 0.998;
constexpr std::size_t kWarmUp = 20;
constexpr double kLargestMove = 8, kLargestInCorrelation = 3;
constexpr double kLeastDays = 50, kChance = 2.5, kFullWeightAfter = 0.2;
constexpr float kLeastWeight = 0.05f;

/// Calls `visit(date, return, level)` for each row after the warm-up, as `Signal` defines them.
template <class Visit>
void standardise(const Member& member, Visit visit) {
  double moves = 0, count = 0, long_moves = 0, long_count = 0;
  for (std::size_t row = 0; row < member.dates.size(); ++row) {
    const double change = member.returns[row];
    if (row >= kWarmUp && moves > 1e-100) {
      const double recent = moves * long_count, long_run = long_moves * count;
      visit(member.dates[row],
            std::min(std::max(0.8 * change * count / moves, -kLargestMove), kLargestMove),
            (recent - long_run) / (recent + long_run));
    }
    moves = kLevelDecay * moves + std::abs(change);
    count = kLevelDecay * count + 1;
    long_moves = kLongDecay * long_moves + std::abs(change);
    long_count = kLongDecay * long_count + 1;
  }
}

double tamed(double change) {
  return std::min(std::max(change, -kLargestInCorrelation), kLargestInCorrelation);
}

/// From the count of days, own × others, own² and others².
std::int8_t weight_of(const Eigen::Array4d& sums) {
  if (sums[0] < kLeastDays || sums[2] * sums[3] < 1e-6) return 0;
  const double correlation = sums[1] / std::sqrt(sums[2] * sums[3]);
  const double beyond_chance = std::abs(correlation) - kChance / std::sqrt(sums[0]);
  const double weight = std::clamp(beyond_chance / kFullWeightAfter, 0.0, 1.0);
  return static_cast<std::int8_t>(std::lround(std::copysign(100 * weight, correlation)));
}

ByQuarter<std::int8_t> weights_of(std::span<const Member> members, std::int64_t first_day,
                                  Index quarters) {
  Vector totals = Vector::Zero(quarters * kQuarter), counts = totals;
  for (const Member& member : members) {
    standardise(member, [&](std::int64_t date, double change, double) {
      totals[date - first_day] += tamed(change);
      counts[date - first_day] += 1;
    });
  }
  // Keeps a day on which few series trade from outweighing the rest.
  const Vector scales = (counts.array() > 1).select(1 / (counts.array() + 2), 0);

  ByQuarter<std::int8_t> weights = ByQuarter<std::int8_t>::Zero(members.size(), quarters);
  Eigen::Array4Xd products(4, quarters);
  for (Index number = 0; number < std::ssize(members); ++number) {
    products.setZero();
    standardise(members[number], [&](std::int64_t date, double change, double) {
      const Index day = date - first_day;
      if (scales[day] == 0) return;
      const double own = tamed(change), others = (totals[day] - own) * scales[day];
      products.col(day / kQuarter) += Eigen::Array4d(1, own * others, own * own, others * others);
    });
    for (Index quarter = 1; quarter < quarters; ++quarter) {
      const Index span = std::min<Index>(quarter, kYearQuarters);
      Eigen::Array4d year = Eigen::Array4d::Zero();
      for (Index past = quarter - span; past < quarter; ++past) year += products.col(past);
      weights(number, quarter) = weight_of(year);
    }
  }
  return weights;
}

using Day = Eigen::Matrix<float, 1, kSignals>;

void write_means(const Day& sums, float others, float own, Columns::RowXpr out) {
  if (others < kLeastWeight) return;
  out.head<kSignals>() = sums / sums[kWeight];
  out[kWeight] = others;
  out[kOwnWeight] = own;
}

}  // namespace

Digest digest(std::span<const Member> members) {
  if (members.empty()) throw std::invalid_argument("there are no series");
  std::int64_t first = INT64_MAX, last = INT64_MIN;
  for (const auto& [dates, returns] : members) {
    if (dates.empty() || dates.size() != returns.size())
      throw std::invalid_argument("a series is empty, or its columns differ in length");
    if (!std::is_sorted(dates.begin(), dates.end()))
      throw std::invalid_argument("a series' dates are out of order");
    first = std::min(first, dates.front());
    last = std::max(last, dates.back());
  }
  first -= (first % kQuarter + kQuarter) % kQuarter;  // the same quarters for every file
  const Index quarters = (last - first) / kQuarter + 1, days = quarters * kQuarter;

  Digest result{first, days, Signals(), shared_calendars(members, first, quarters),
                weights_of(members, first, quarters)};
  Eigen::Array4Xd sums = Eigen::Array4Xd::Zero(4, (result.calendars.maxCoeff() + 1) * days);
  for (Index number = 0; number < std::ssize(members); ++number) {
    standardise(members[number], [&](std::int64_t date, double change, double level) {
      const Index day = date - first, quarter = day / kQuarter;
      const double weight = 0.01 * result.weights(number, quarter), size = std::abs(weight);
      sums.col(result.calendars(number, quarter) * days + day) +=
          Eigen::Array4d(size, weight * change, size * std::abs(change), size * level);
    });
  }
  for (Index start = days; start < sums.cols(); start += days)
    sums.leftCols(days) += sums.middleCols(start, days);
  result.sums = sums.transpose().cast<float>();
  return result;
}

View view(const features::Rows& dates, std::int64_t first_day, std::int64_t days,
          const Eigen::Ref<const Signals>& sums, const Parts& calendars, const Parts& weights) {
  if (calendars.size() * kQuarter != days || weights.size() != calendars.size() ||
      calendars.minCoeff() < 0 || (calendars.maxCoeff() + 1) * days > sums.rows())
    throw std::invalid_argument("the parts of the digest do not match");

  View result{Columns::Zero(dates.size(), kColumns), Columns::Zero(dates.size(), kColumns)};
  for (Index row = 0; row < dates.size(); ++row) {
    const Index day = dates[row] - first_day;
    if (day < 0 || day >= days) continue;
    const Index calendar = calendars[day / kQuarter];
    const float own = 0.01f * std::abs(weights[day / kQuarter]);
    if (own == 0) continue;
    Day outside = sums.row(day);
    if (calendar > 0) {
      const Day inside = sums.row(calendar * days + day);
      write_means(inside, inside[kWeight] - own, own, result.near.row(row));
      outside -= inside;
    }
    const float others = outside[kWeight] - (calendar > 0 ? 0 : own);
    if (row + 1 < dates.size()) write_means(outside, others, own, result.far.row(row + 1));
  }
  return result;
}

}  // namespace volcore::peers
