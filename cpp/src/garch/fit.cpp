#include "volcore/garch/fit.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>
#include <optional>
#include <stdexcept>

#include "volcore/interrupt.hpp"

namespace volcore::garch {
namespace {

/// The mean by least squares, in the data's units, and its residuals.
std::pair<SmallVector, Array> least_squares(const VectorView& returns, Index terms) {
  if (terms == 0) return {SmallVector(), returns};
  const Index days = returns.size() - (terms - 1);
  if (days < 1 || terms > 1 + kMaxMeanLags) throw std::invalid_argument("too many lags");
  const auto column = [&](Index lag) -> Vector {
    if (lag == 0) return Vector::Ones(days);
    return returns.segment(terms - 1 - lag, days);
  };
  SmallMatrix gram(terms, terms);
  SmallVector moments(terms);
  for (Index i = 0; i < terms; ++i) {
    moments[i] = column(i).dot(returns.tail(days));
    for (Index j = 0; j <= i; ++j) gram(i, j) = gram(j, i) = column(i).dot(column(j));
  }
  const SmallVector mean = gram.llt().solve(moments);
  Vector residuals = returns.tail(days);
  for (Index i = 0; i < terms; ++i) residuals -= mean[i] * column(i);
  if (!(residuals.squaredNorm() > 1e-12 * returns.squaredNorm()))
    throw std::invalid_argument("The mean leaves nothing of these returns to explain.");
  return {mean, residuals};
}

double early_variance(const Array& residuals) {
  double total = 0, weights = 0, weight = 1;
  for (Index t = 0; t < std::min<Index>(75, residuals.size()); ++t, weight *= 0.94) {
    total += weight * residuals[t] * residuals[t];
    weights += weight;
  }
  return total / weights;
}

/// The slopes of `function` by each coordinate of `point`, as columns.
template <class Function>
SmallMatrix jacobian(const Function& function, const SmallVector& point) {
  constexpr double kNudge = 1e-6;
  SmallMatrix slopes(point.size(), point.size());
  for (Index i = 0; i < point.size(); ++i) {
    const SmallVector nudge = kNudge * SmallVector::Unit(point.size(), i);
    slopes.col(i) = (function(point + nudge) - function(point - nudge)) / (2 * kNudge);
  }
  return slopes;
}

/// Adds to the likelihood an augmented Lagrangian that holds some parameters at given values. A
/// parameter is seldom a coordinate of the search, so its bounds could not do that.
class Holding {
 public:
  Holding(Likelihood& likelihood, const SmallVector& fixed, const SmallVector& start)
      : likelihood_(likelihood),
        fixed_(fixed),
        multipliers_(SmallVector::Zero(fixed.size())),
        stiffness_(100.0 * likelihood.sample().days()) {
    const auto in_data_units = [&](const SmallVector& point) { return values(point); };
    units_ = jacobian(in_data_units, start).rowwise().norm();
  }

  double operator()(const SmallVector& point, SmallVector& gradient) {
    const double cost = likelihood_(point, gradient);
    const SmallVector miss = misses(point), force = multipliers_ + stiffness_ * miss;
    const SmallMatrix slopes = jacobian([&](const SmallVector& at) { return misses(at); }, point);
    gradient += slopes.transpose().lazyProduct(force);
    return cost + 0.5 * miss.dot(multipliers_ + force);
  }

  double largest_miss(const SmallVector& point) const {
    return misses(point).cwiseAbs().maxCoeff();
  }

  /// Pushes the next search harder toward the values that `point` misses.
  void tighten(const SmallVector& point) {
    multipliers_ += stiffness_ * misses(point);
    stiffness_ *= 2;
  }

 private:
  SmallVector values(const SmallVector& point) const {
    return likelihood_.to_data_units(likelihood_.parameters(point));
  }

  SmallVector misses(const SmallVector& point) const {
    return fixed_.array().isNaN().select(0, (values(point) - fixed_).cwiseQuotient(units_));
  }

  Likelihood& likelihood_;
  SmallVector fixed_, units_, multipliers_;
  double stiffness_;
};

struct Found {
  Minimum minimum;
  Stop stop;

  bool has_converged() const { return stop == Stop::kConverged || stop == Stop::kAtCorner; }
};

/// The first `cornered` coordinates are those of a mean that meets corners, and it often ends on
/// one. The others are then finished with the mean held there.
Found finished(const Objective& objective, const SmallVector& start, Box box, Index cornered) {
  Minimum best{start, kInfinity, false};
  Stop success = Stop::kConverged;
  for (int left = 400; left > 0;) {  // each round measures the curvature anew
    const double before = best.value;
    const int iterations = cornered ? 8 : 50;
    left -= iterations;
    best = minimise(objective, best.point, box, {.tolerance = 1e-8, .max_iterations = iterations});
    if (best.converged) return {best, success};
    if (cornered && (best.stalled || before - best.value < 0.002)) {
      box.lower.head(cornered) = box.upper.head(cornered) = best.point.head(cornered);
      success = Stop::kAtCorner;
      cornered = 0;
    } else if (best.stalled) {
      return {best, Stop::kStalled};
    }
  }
  return {best, Stop::kExhausted};
}

std::vector<SmallVector> within_reach(const Objective& objective,
                                      const std::vector<SmallVector>& starts, double reach) {
  if (reach == kInfinity) return starts;
  SmallVector gradient(starts[0].size());
  std::vector<double> costs;
  double least = kInfinity;
  for (const SmallVector& start : starts)
    least = std::min(least, costs.emplace_back(objective(start, gradient)));
  std::vector<SmallVector> near;
  for (size_t i = 0; i < starts.size(); ++i)
    if (costs[i] <= least + reach || least == kInfinity) near.push_back(starts[i]);
  return near;
}

bool is_on_corner(Likelihood& likelihood, const Found& found) {
  likelihood.run(likelihood.parameters(found.minimum.point));
  return likelihood.sample().squares.minCoeff() < 1e-10;
}

/// The best of `found` and of searches with each term of its mean moved by part of a standard
/// error.
Found past_cusps(const Objective& objective, Found found, const Box& box, Index cornered,
                 Index days) {
  const SmallVector centre = found.minimum.point;
  for (Index term = 0; term < std::min<Index>(cornered, 2); ++term)
    for (const double errors : {-0.4, 0.4}) {
      SmallVector start = centre;
      start[term] += errors / std::sqrt(days);
      const Found other = finished(objective, start, box, cornered);
      if (other.has_converged() && other.minimum.value < found.minimum.value - 1e-3) found = other;
    }
  return found;
}

/// Jumps often leave one optimum with a short memory and another with a long one, so each start
/// gets a few steps, and the best of them is finished.
Found search(Likelihood& likelihood, const Box& box, const std::vector<SmallVector>& starts,
             const SmallVector& fixed) {
  Effort effort = likelihood.recursion().effort(likelihood.shocks().names().empty());
  std::optional<Holding> holding;
  if (fixed.size()) {
    holding.emplace(likelihood, fixed, starts[0]);
    effort = {};
  }
  const Objective objective = [&](const SmallVector& point, SmallVector& gradient) {
    if (likelihood.sample().days() > 10'000) check_interrupt();
    return holding ? (*holding)(point, gradient) : likelihood(point, gradient);
  };
  const Minimum trial =
      best_minimum(objective, within_reach(objective, starts, effort.reach), box,
                   {.tolerance = 0.03, .max_step = 0.2, .max_iterations = effort.iterations});
  const Index cornered = likelihood.cornered_terms();
  Found found = finished(objective, trial.point, box, cornered);
  if (cornered && effort.has_cusps &&
      (found.stop != Stop::kConverged || is_on_corner(likelihood, found)))
    found = past_cusps(objective, found, box, cornered, likelihood.sample().days());
  for (int round = 0; holding; ++round) {
    const double miss = holding->largest_miss(found.minimum.point);
    if (miss < 1e-6) break;
    if (round == 16) return {found.minimum, miss > 1e-3 ? Stop::kInfeasible : Stop::kStalled};
    holding->tighten(found.minimum.point);
    found = finished(objective, found.minimum.point, box, cornered);
  }
  if (cornered && found.has_converged() && is_on_corner(likelihood, found))
    found.stop = Stop::kAtCorner;
  return found;
}

/// Outside its tame box a likelihood may be jagged, with no top to converge on or a false one. The
/// best sound result of the tame box, and of each start alone, then stands in.
Found sound_search(Likelihood& likelihood, bool only_tame, const SmallVector& mean,
                   const SmallVector& fixed) {
  const auto starts = likelihood.starts(mean);
  const Box whole = likelihood.box(false), tame = likelihood.box(true);
  const auto is_sound = [&](const Found& found) {
    return found.has_converged() &&
           likelihood.forgets_its_start(likelihood.parameters(found.minimum.point));
  };
  const Found found = search(likelihood, only_tame ? tame : whole, starts, fixed);
  if (only_tame || tame.lower == whole.lower || is_sound(found)) return found;
  Found best = search(likelihood, tame, starts, fixed);
  for (const SmallVector& start : starts) {
    const Found other = search(likelihood, whole, {start}, fixed);
    if (is_sound(other) && (!best.has_converged() || other.minimum.value < best.minimum.value))
      best = other;
  }
  return best.has_converged() || found.has_converged() ? best : found;
}

}  // namespace

Fit fit(const Specification& specification, const Data& data, const VectorView& fixed) {
  auto [mean, residuals] = least_squares(data.returns, specification.mean_terms);
  const Index days = residuals.size();
  const double level = residuals.square().mean();
  Footing footing{.level = level, .input_means = data.inputs.colwise().mean()};
  if (level > 0 && !specification.starts_from_mean)
    footing.start_variance = early_variance(residuals) / level;
  if (mean.size()) mean[0] /= std::sqrt(level);

  Likelihood likelihood(specification, footing, data);
  SmallVector parameters = likelihood.steady();
  if (fixed.size() && fixed.size() != parameters.size())
    throw std::invalid_argument("expected a fixed value, or NaN, for each parameter");
  const double by_units = -0.5 * days * std::log(level);
  if (!fixed.size() && ((residuals.square() - level).abs() <= 1e-9 * level).all()) {
    parameters.head(mean.size()) = mean;
    const double loglikelihood = by_units - 0.5 * days * (std::log(2 * std::numbers::pi) + 1);
    return {footing, parameters, {}, loglikelihood, Stop::kSteady};
  }

  Found found{{}, Stop::kAllFixed};
  if (!fixed.size() || fixed.hasNaN()) {
    found = sound_search(likelihood, specification.only_tame, mean, fixed);
    parameters = likelihood.parameters(found.minimum.point);
  }
  if (fixed.size()) {
    const SmallVector estimates = likelihood.to_data_units(parameters);
    parameters = likelihood.from_data_units(fixed.array().isNaN().select(estimates, fixed));
  }
  const ArrayView variance = likelihood.run(parameters);
  const Sample& sample = likelihood.sample();
  footing.start_variance = sample.start_variance;
  footing.largest_shock = std::sqrt((sample.squares / variance.head(days)).maxCoeff());
  footing.least_variance = variance.minCoeff();
  const double loglikelihood =
      fixed.size()
          ? likelihood.by_day(parameters).first.sum()
          : -found.minimum.value -
                likelihood.recursion().measurement(likelihood.of_recursion(parameters)).sum();
  return {footing, parameters, found.minimum.point, loglikelihood + by_units, found.stop};
}

Matrix free_directions(const Likelihood& likelihood, const SmallVector& point) {
  const Box box = likelihood.box(false), tame = likelihood.box(true);
  if (point.size() != box.lower.size()) throw std::invalid_argument("the point has the wrong size");
  const SmallMatrix slopes =
      jacobian([&](const SmallVector& at) { return likelihood.parameters(at); }, point);
  Matrix directions(point.size(), point.size());
  Index count = 0;
  for (Index i = 0; i < point.size(); ++i)
    if (std::min(point[i] - box.lower[i], box.upper[i] - point[i]) > 1e-9 &&
        point[i] != tame.lower[i] && point[i] != tame.upper[i])
      directions.col(count++) = slopes.col(i);
  return directions.leftCols(count);
}

}  // namespace volcore::garch
