#include "volcore/context.hpp"

#include <cmath>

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

}  // namespace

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
  if (columns.col(peers::kWeight).isZero(0)) return result;
  sweep(returns.size(), origins, read, [&](Index i) {
    if (presence == 0) return;
    const auto sums = year.values();
    const double together = correlation(sums[kProduct], sums[kOwnSquare], sums[kSquare]);
    const double stirred_together = correlation(sums[kMoveProduct] - sums[kOwnMove] * sums[kMove],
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
  Means<3> moves({15, 50, 300}), gauged({15, 50, 300});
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
    moves.push(std::abs(returns[row]));
    gauged.push(size);
    last_seen = row;
  };

  Table result = Table::Zero(origins.size(), kGauge);
  sweep(returns.size(), origins, read, [&](Index i) {
    const Index age = origins[i] - last_seen;
    const Eigen::Array3d scales = 1.3 * moves.values() / gauged.values().max(1e-100);
    const double scale = scales[2];
    if (age > kStaleAfter || scale <= 0 || levels[i] <= 0) return;
    const auto sums = steps.values();
    float* out = result.row(i).data();
    *out++ = std::pow(0.7, age) * std::min(gauged.count() / 60, 1.0);
    for (const double size : sizes.values()) *out++ = within(log_of(scale * size / levels[i]), 3);
    *out++ = std::abs(correlation(sums[kProduct], sums[kOwnSquare], sums[kSquare]));
    *out++ = log_of(0.01 + sums[kSize]) + 2.5f;
    *out++ = 2 * within(log_of(scale), 1);
    *out++ = age > 0;
    for (const int span : {0, 1}) *out++ = 4 * within(log_of(0.01 + scales[span] / scale), 1);
  });
  return result;
}

}  // namespace volcore::context
