#include "volcore/dcc.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <vector>

#include "volcore/interrupt.hpp"
#include "volcore/minimise.hpp"

namespace volcore {
namespace {

using Eigen::ArrayXd;
constexpr Index kFactorsPerLog = 16;  // so few that their product cannot underflow

struct Weights {
  double a, b;

  /// A point holds ln a, and the log of the share of 1 − a that b leaves. Both are well scaled.
  explicit Weights(const SmallVector& point)
      : a(std::exp(point[0])), b((1 - a) * (1 - std::exp(point[1]))) {}
};

// Each loss is twice the negative log likelihood, without its constant.

double composite_loss(const RowMatrixView& shocks, const RowMatrixView& target, Weights w) {
  const Index pairs = shocks.cols() - 1;
  ArrayXd own = target.diagonal(), shared = target.diagonal(1);
  const ArrayXd own_pull = (1 - w.a - w.b) * own, shared_pull = (1 - w.a - w.b) * shared;
  ArrayXd rho(pairs), loss = ArrayXd::Zero(pairs), determinants = ArrayXd::Ones(pairs);
  for (Index t = 0; t < shocks.rows(); ++t) {
    const auto z = shocks.row(t).transpose().array();
    const auto x = z.head(pairs), y = z.tail(pairs);
    rho = shared * (own.head(pairs) * own.tail(pairs)).rsqrt();
    loss += x.square() + (y - rho * x).square() / (1 - rho.square());
    determinants *= 1 - rho.square();
    if (t % kFactorsPerLog == 0) {
      loss += determinants.log();
      determinants.setOnes();
    }
    own = own_pull + w.a * z.square() + w.b * own;
    shared = shared_pull + w.a * x * y + w.b * shared;
  }
  return (loss + determinants.log()).sum();
}

/// The Cholesky factors of several days at once, one in each SIMD lane.
class DayBatch {
 public:
  explicit DayBatch(Index size) : size_(size), cells_(start(size + 1)), inverse_pivots_(size) {}

  /// Reads the lower triangle of `q`. The shocks, in Q's scale, are one more row below it.
  void set(int lane, const RowMatrix& q, const double* shocks) {
    for (Index i = 0; i < size_; ++i) {
      for (Index j = 0; j <= i; ++j) row(i)[j][lane] = q(i, j);
      row(size_)[i][lane] = shocks[i] * std::sqrt(q(i, i));
    }
  }

  Lanes losses() {
    Lanes loss = Lanes::Zero(), determinant = Lanes::Ones();
    for (Index j = 0; j < size_; ++j) {
      Lanes pivot = row(j)[j];
      for (Index k = 0; k < j; ++k) pivot -= row(j)[k].square();
      determinant *= pivot / row(j)[j];
      if (j % kFactorsPerLog == 0) {
        loss += determinant.log();
        determinant.setOnes();
      }
      inverse_pivots_[j] = pivot.rsqrt();
      Index i = j + 1;
      for (; i + 3 <= size_; i += 4) eliminate<4>(i, j);
      for (; i <= size_; ++i) eliminate<1>(i, j);
      loss += row(size_)[j].square();
    }
    return loss + determinant.log();
  }

 private:
  static Index start(Index i) { return i * (i + 1) / 2; }
  Lanes* row(Index i) { return cells_.data() + start(i); }

  /// Column j of `kRows` rows from `first` on. Several at once hide the latency of each one's sum.
  template <int kRows>
  void eliminate(Index first, Index j) {
    Lanes sums[kRows];
    for (int r = 0; r < kRows; ++r) sums[r] = row(first + r)[j];
    for (Index k = 0; k < j; ++k)
      for (int r = 0; r < kRows; ++r) sums[r] -= row(first + r)[k] * row(j)[k];
    for (int r = 0; r < kRows; ++r) row(first + r)[j] = sums[r] * inverse_pivots_[j];
  }

  Index size_;
  std::vector<Lanes> cells_, inverse_pivots_;
};

double full_loss(const RowMatrixView& shocks, const RowMatrixView& target, Weights w) {
  const RowMatrix pull = (1 - w.a - w.b) * target;
  RowMatrix q = target;
  DayBatch batch(q.rows());
  double loss = 0;
  for (Index first = 0; first < shocks.rows(); first += kLanes) {
    const int days = std::min<Index>(kLanes, shocks.rows() - first);
    for (int lane = 0; lane < days; ++lane) {
      const auto z = shocks.row(first + lane);
      batch.set(lane, q, z.data());
      for (Index i = 0; i < q.rows(); ++i)
        for (Index j = 0; j <= i; ++j) q(i, j) = pull(i, j) + w.a * z[i] * z[j] + w.b * q(i, j);
    }
    loss += batch.losses().head(days).sum();
    check_interrupt();
  }
  return loss;
}

/// With two parameters, differences cost less than the inverses that an exact gradient needs.
template <class Loss>
Objective differenced(Loss loss, const RowMatrixView& shocks, const RowMatrixView& target) {
  return [&shocks, &target, loss](const SmallVector& point, SmallVector& gradient) {
    constexpr double kStep = 1e-6;
    const double value = loss(shocks, target, Weights(point));
    for (Index i = 0; i < 2; ++i) {
      const SmallVector moved = point - kStep * SmallVector::Unit(2, i);
      gradient[i] = (value - loss(shocks, target, Weights(moved))) / kStep;
    }
    return value;
  };
}

}  // namespace

DccFit fit_dcc(const RowMatrixView& shocks, const RowMatrixView& target, bool composite) {
  const Index series = shocks.cols();
  if (series < 2 || target.rows() != series || target.cols() != series)
    throw std::invalid_argument("expected two or more series, and a target for them");
  const Box box{SmallVector{{std::log(1e-6), std::log(1e-4)}}, SmallVector{{std::log(0.5), 0}}};
  // The more series share one likelihood, the smaller its best a.
  const SmallVector start{{std::log(composite ? 0.015 : 0.06 / std::sqrt(series * 4.0)), -4}};
  const Objective objective = differenced(composite ? composite_loss : full_loss, shocks, target);
  const Minimum best = minimise(objective, start, box, {.tolerance = 1e-3, .max_step = 1});
  const Weights weights(best.point);
  const double normals = shocks.rows() * (composite ? 2 * (series - 1) : series);
  return {weights.a, weights.b, -0.5 * (best.value + normals * std::log(2 * std::numbers::pi)),
          best.converged};
}

}  // namespace volcore
