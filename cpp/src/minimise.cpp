#include "volcore/minimise.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>

namespace volcore {
namespace {

struct Probe {
  SmallVector point, gradient;
  double value;

  Probe(const Objective& objective, const SmallVector& at)
      : point(at), gradient(SmallVector::Zero(at.size())), value(objective(point, gradient)) {
    if (!std::isfinite(value + gradient.sum())) value = std::numeric_limits<double>::infinity();
  }
};

/// The Hessian by differences of the gradient, with its diagonal raised until it is definite.
SmallMatrix measured_curvature(const Objective& objective, const Probe& here, const Box& box) {
  constexpr double kNudge = 1e-6;
  const Index size = here.point.size();
  SmallMatrix slopes(size, size);
  for (Index i = 0; i < size; ++i) {
    const double nudge = here.point[i] + kNudge <= box.upper[i] ? kNudge : -kNudge;
    SmallVector beside = here.point;
    beside[i] += nudge;
    slopes.col(i) = (Probe(objective, beside).gradient - here.gradient) / nudge;
  }
  if (!slopes.allFinite()) return SmallMatrix::Identity(size, size);
  SmallMatrix curvature = 0.5 * (slopes + slopes.transpose());
  const SmallVector scale = curvature.diagonal().cwiseAbs().cwiseMax(1e-3);
  for (double lift = 1e-4; curvature.llt().info() != Eigen::Success; lift *= 4)
    curvature.diagonal() += lift * scale;
  return curvature;
}

/// Follows the quadratic model downhill, holding each coordinate at the first bound that it meets.
SmallVector bounded_step(const Probe& here, const SmallMatrix& curvature, const Box& box) {
  const Index size = here.point.size();
  const SmallVector floor = box.lower - here.point, ceiling = box.upper - here.point;
  SmallVector step = SmallVector::Zero(size), slope = here.gradient;
  SmallMatrix system = curvature;
  const auto hold = [&](Index i) {
    system.row(i).setZero();
    system.col(i).setZero();
    system(i, i) = 1;
    slope[i] = 0;
  };
  for (Index i = 0; i < size; ++i)
    if (slope[i] > 0 ? floor[i] >= 0 : ceiling[i] <= 0) hold(i);

  while (true) {
    const SmallVector move = -system.llt().solve(slope);
    double share = 1;
    Index blocked = -1;
    for (Index i = 0; i < size; ++i) {
      const double room = (move[i] > 0 ? ceiling[i] : floor[i]) - step[i];
      if (move[i] != 0 && room / move[i] < share) {
        share = room / move[i];
        blocked = i;
      }
    }
    step += share * move;
    if (blocked < 0) return step;
    slope *= 1 - share;
    hold(blocked);
  }
}

/// The BFGS update, with Powell's damping to keep the matrix definite.
void learn_curvature(SmallMatrix& curvature, const SmallVector& step, SmallVector change) {
  const SmallVector expected = curvature.lazyProduct(step);
  const double modelled = step.dot(expected), seen = step.dot(change);
  if (seen < 0.2 * modelled) {
    const double weight = 0.8 * modelled / (modelled - seen);
    change = weight * change + (1 - weight) * expected;
  }
  curvature += (change / step.dot(change)).lazyProduct(change.transpose()) -
               (expected / modelled).lazyProduct(expected.transpose());
}

/// Moves `here` along `step`, backing off until the value falls enough. False if it never does.
bool descend(const Objective& objective, const Box& box, const SmallVector& step, double length,
             Probe& here, SmallMatrix& curvature) {
  constexpr int kMaxTrials = 20;
  const double slope = here.gradient.dot(step);
  for (int trial = 0; trial < kMaxTrials && slope < 0; ++trial) {
    const Probe next(objective,
                     (here.point + length * step).cwiseMax(box.lower).cwiseMin(box.upper));
    const double rise = next.value - here.value;
    if (rise < 1e-4 * length * slope) {
      learn_curvature(curvature, next.point - here.point, next.gradient - here.gradient);
      here = next;
      return true;
    }
    length *= std::clamp(0.5 * length * slope / (length * slope - rise), 0.1, 0.5);
  }
  return false;
}

}  // namespace

Minimum minimise(const Objective& objective, const SmallVector& start, const Box& box,
                 const MinimiseOptions& options) {
  Probe here(objective, start.cwiseMax(box.lower).cwiseMin(box.upper));
  if (start.size() == 0 || std::isinf(here.value))
    return {here.point, here.value, std::isfinite(here.value)};

  bool fresh = options.curvature <= 0;  // measured at this very point
  SmallMatrix curvature = options.curvature * SmallMatrix::Identity(start.size(), start.size());
  if (fresh) curvature = measured_curvature(objective, here, box);
  for (int iteration = 0; iteration < options.max_iterations; ++iteration) {
    const SmallVector step = bounded_step(here, curvature, box);
    if (std::abs(here.gradient.dot(step)) < options.tolerance)
      return {here.point, here.value, true};
    const double length = std::min(1.0, options.max_step / step.cwiseAbs().maxCoeff());
    const bool moved = descend(objective, box, step, length, here, curvature);
    if (!moved && fresh) return {here.point, here.value, false, true};
    if (!moved) curvature = measured_curvature(objective, here, box);
    fresh = !moved;
  }
  return {here.point, here.value, false};
}

Minimum best_minimum(const Objective& objective, const std::vector<SmallVector>& starts,
                     const Box& box, const MinimiseOptions& options) {
  Minimum best = minimise(objective, starts.at(0), box, options);
  for (size_t k = 1; k < starts.size(); ++k) {
    const Minimum found = minimise(objective, starts[k], box, options);
    if (found.value < best.value) best = found;
  }
  return best;
}

}  // namespace volcore
