#include "volcore/record.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

namespace volcore {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
using Sorted = Eigen::Map<const Eigen::ArrayXd>;
// Aligned, so that the order of a vectorised sum does not depend on where it was allocated.
using Values = std::vector<double, Eigen::aligned_allocator<double>>;

/// Moves only the values that lie between the two. A NaN stands for one beyond the end.
void exchange(Values& sorted, double entering, double leaving) {
  if (std::isnan(leaving)) sorted.push_back(kInfinity);
  const auto place_of = [&](double value) {
    return std::lower_bound(sorted.begin(), sorted.end(), std::isnan(value) ? kInfinity : value);
  };
  const auto hole = place_of(leaving), place = place_of(entering);
  if (hole == sorted.end()) throw std::invalid_argument("a leaving value never entered");
  if (place > hole) {
    *std::move(hole + 1, place, hole) = entering;
  } else {
    std::move_backward(place, hole, hole + 1);
    *place = entering;
  }
  if (std::isnan(entering)) sorted.pop_back();
}

/// Row t of the result is `describe(t, the sorted record at origin t)`.
template <class Describe>
RowMatrix for_each_origin(const Record& record, Index columns, Describe describe) {
  if (record.entering.size() != record.leaving.size())
    throw std::invalid_argument("expected one entering and one leaving value for each origin");
  Values sorted(record.opening.begin(), record.opening.end());
  RowMatrix rows(record.entering.size(), columns);
  for (Index t = 0; t < rows.rows(); ++t) {
    exchange(sorted, record.entering[t], record.leaving[t]);
    rows.row(t) = describe(t, Sorted(sorted.data(), sorted.size()));
  }
  return rows;
}

/// The lowest `share` of a mixture, as rising shocks with their weights.
class Tail {
 public:
  void fill(const Sorted& own, const Mixture& mixture, double scale, double share) {
    shocks_.clear();
    weights_.clear();
    const double whole = share * (own.size() * mixture.own_weight + mixture.shape_weight);
    Index next_own = 0, next_point = 0;
    for (double left = whole; left > 1e-9 * whole; left -= weights_.back()) {
      const bool has_own = next_own < own.size(), has_point = next_point < mixture.shape.size();
      if (!has_own && !has_point) throw std::invalid_argument("the shape has too few points");
      const bool takes_own =
          has_own && (!has_point || own[next_own] <= scale * mixture.shape[next_point]);
      shocks_.push_back(takes_own ? own[next_own++] : scale * mixture.shape[next_point++]);
      weights_.push_back(std::min(left, takes_own ? mixture.own_weight : mixture.point_weight));
    }
  }

  Eigen::RowVector2d losses(double curvature, double furthest) const {
    const Sorted shocks(shocks_.data(), shocks_.size()), weights(weights_.data(), weights_.size());
    const double last = shocks_.back();
    const auto bounded = shocks.max(std::min(furthest * last, last));
    if (std::abs(curvature) < 1e-7) return {-last, -(weights * bounded).sum() / weights.sum()};
    const double growth = (weights * (curvature * bounded).exp()).sum() / weights.sum();
    return {-std::expm1(curvature * last) / curvature, (1 - growth) / curvature};
  }

 private:
  Values shocks_, weights_;
};

}  // namespace

RowMatrix record_quantiles(const Record& record, double share, double run) {
  return for_each_origin(record, 4, [=](Index, const Sorted& errors) -> Eigen::RowVector4d {
    const Index size = errors.size();
    if (size == 0) return {0, kNan, kNan, kNan};
    const Index depth = std::clamp<Index>(std::lround(share * (size + 1) - run), 1, size);
    return {double(size), errors[size / 2], errors[depth - 1], errors[size - depth]};
  });
}

RowMatrix record_spreads(const Record& record, double cap) {
  return for_each_origin(record, 2, [=](Index, const Sorted& shocks) -> Eigen::RowVector2d {
    if (shocks.size() == 0) return {0, kNan};
    const double largest = cap * shocks.abs().mean();
    return {double(shocks.size()), std::sqrt(shocks.abs().min(largest).square().mean())};
  });
}

RowMatrix tail_losses(const Record& record, const Mixture& mixture, double share, double furthest,
                      const VectorView& scales, const VectorView& curvatures) {
  if (scales.size() != record.entering.size() || curvatures.size() != scales.size())
    throw std::invalid_argument("expected one scale and one curvature for each origin");
  if (!(share > 0 && mixture.shape_weight > 0))
    throw std::invalid_argument("expected a positive share, and a shape of positive weight");
  Tail tail;
  return for_each_origin(record, 2, [&](Index t, const Sorted& shocks) {
    tail.fill(shocks, mixture, scales[t], share);
    return tail.losses(curvatures[t], furthest);
  });
}

}  // namespace volcore
