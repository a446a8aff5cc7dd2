#include "volcore/garch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <unsupported/Eigen/SpecialFunctions>

#include "volcore/lag_filter.hpp"
#include "volcore/minimise.hpp"

namespace volcore {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMinNu = 2.05, kMaxNu = 500;

double start_variance(const VectorView& returns) {
  double total = 0, weights = 0, weight = 1;
  for (Index t = 0; t < std::min<Index>(75, returns.size()); ++t, weight *= 0.94) {
    total += weight * returns[t] * returns[t];
    weights += weight;
  }
  return total / weights;
}

/// Σ ln(values), with one logarithm for 16 values. Each must lie within 10^±19.
double sum_of_logs(const VectorView& values) {
  using Eight = Eigen::Array<double, 8, 1>;
  const Index whole = values.size() - values.size() % 8;
  Eight sums = Eight::Zero();
  for (Index t = 0; t < whole;) {
    Eight product = Eight::Ones();
    for (const Index end = std::min(t + 8 * 16, whole); t < end; t += 8)
      product *= Eight::Map(values.data() + t);
    sums += product.log();
  }
  return sums.sum() + std::log(values.tail(values.size() - whole).prod());
}

/// The negative log likelihood of returns and inputs that are scaled to a mean square, and a mean,
/// of 1.
///
/// A point holds omega, the inputs' weights, the shares, and for Student's t, 1/nu. The shares turn
/// the limit on persistence into a box: rises, falls and beta each take a share of what the terms
/// before them left of 1. A symmetric model has one share for both rises and falls.
class Likelihood {
 public:
  Likelihood(const Vector& returns, const Matrix& inputs, const GarchOptions& options)
      : options_(options),
        days_(returns.size()),
        first_share_(1 + inputs.cols()),
        beta_share_(first_share_ + 1 + options.asymmetric),
        start_variance_(start_variance(returns)),
        squares_(returns.array().square()),
        terms_(days_, beta_share_ - 1),
        work_(days_),
        drive_(days_),
        variance_(days_),
        adjoint_(days_) {
    const Index past = days_ - 1;
    terms_.topLeftCorner(1, inputs.cols()) = inputs.topRows(1);
    terms_.bottomLeftCorner(past, inputs.cols()) = inputs.topRows(past);
    auto shocks = terms_.rightCols(1 + options.asymmetric);
    shocks.row(0).setConstant(start_variance_);
    shocks.col(0).tail(past) = squares_.head(past);
    if (options.asymmetric) {  // doubled, so that each coefficient is its part of the persistence
      shocks.col(1).tail(past) = (returns.array() < 0).select(2 * squares_, 0).head(past);
      shocks.col(0).tail(past) = 2 * squares_.head(past).matrix() - shocks.col(1).tail(past);
    }
  }

  Box box() const {
    const Index size = beta_share_ + 1 + options_.student;
    Box box{SmallVector::Zero(size), SmallVector::Ones(size)};
    box.lower[0] = 1e-8;
    box.upper.head(first_share_).setConstant(10);
    if (options_.student) {
      box.lower[size - 1] = 1 / kMaxNu;
      box.upper[size - 1] = 1 / kMinNu;
    }
    return box;
  }

  /// The point with these coefficients and a long-run variance of 1.
  SmallVector start(double alpha, double beta) const {
    SmallVector point = SmallVector::Constant(beta_share_ + 1 + options_.student, 1.0 / 6);
    point.head(first_share_).setConstant((1 - alpha - beta) / first_share_);
    const Index shocks = beta_share_ - first_share_;
    point.segment(first_share_, shocks).setConstant(alpha / shocks);
    point[beta_share_] = beta / (1 - alpha);
    return point;
  }

  GarchModel model(const SmallVector& point) const {
    const SmallVector c = coefficients(point);
    return {.omega = c[0],
            .alpha = c[first_share_] * (1 + options_.asymmetric),
            .gamma = 2 * (c[beta_share_ - 1] - c[first_share_]),
            .beta = c[beta_share_],
            .weights = c.segment(1, first_share_ - 1),
            .nu = options_.student ? 1 / c[beta_share_ + 1] : kInfinity,
            .start_variance = start_variance_};
  }

  double operator()(const SmallVector& point, SmallVector& gradient) {
    const SmallVector c = coefficients(point);
    const double beta = c[beta_share_];
    drive_.values().array() = c[0] + c[1] * terms_.col(0).array();
    for (Index j = 1; j < terms_.cols(); ++j) drive_.values() += c[j + 1] * terms_.col(j);
    drive_[0] += beta * start_variance_;
    const InverseFilter recursion(SmallVector{{1, -beta}});
    recursion.forward(drive_, variance_, 0, days_);

    const double value =
        options_.student ? student(1 / c[beta_share_ + 1], gradient[beta_share_ + 1]) : normal();
    recursion.backward(drive_, adjoint_, days_);
    const auto adjoint = adjoint_.values();
    gradient[0] = adjoint.sum();
    for (Index j = 0; j < terms_.cols(); ++j) gradient[j + 1] = adjoint.dot(terms_.col(j));
    gradient[beta_share_] =
        adjoint[0] * start_variance_ + adjoint.dot(Vector::Map(variance_.data() - 1, days_));
    to_shares(point, gradient);
    return value;
  }

 private:
  SmallVector coefficients(SmallVector point) const {
    double left = 1;
    for (Index i = first_share_; i <= beta_share_; ++i) {
      point[i] *= left;
      left -= point[i];
    }
    return point;
  }

  /// Turns a gradient by coefficient into one by share.
  void to_shares(const SmallVector& point, SmallVector& gradient) const {
    double by_left = 0;
    for (Index i = beta_share_; i >= first_share_; --i) {
      const double left = (1 - point.segment(first_share_, i - first_share_).array()).prod();
      const double by_taken = gradient[i] - by_left;
      gradient[i] = left * by_taken;
      by_left += point[i] * by_taken;
    }
  }

  // Each density returns the value and leaves its derivative by each day's variance in `drive_`.

  double normal() {
    work_ = variance_.values().array().inverse();
    drive_.values() = 0.5 * work_ * (1 - squares_ * work_);
    return 0.5 * (days_ * std::log(2 * std::numbers::pi) + sum_of_logs(variance_.values()) +
                  (squares_ * work_).sum());
  }

  double student(double nu, double& by_inverse_nu) {
    using Eigen::numext::digamma, Eigen::numext::lgamma;
    const double half = (nu + 1) / 2, per_excess = 1 / (nu - 2);
    const auto variance = variance_.values().array();
    work_ = variance + per_excess * squares_;
    const double logs = sum_of_logs(variance_.values()), tails = sum_of_logs(work_.matrix()) - logs;
    drive_.values() = (half * variance - nu / 2 * work_) / (variance * work_);
    const double surprise = (days_ / 2.0 - drive_.values().dot(variance_.values())) * per_excess;
    const double by_nu =
        0.5 * (tails + days_ * (digamma(nu / 2) - digamma(half) + per_excess)) - surprise;
    by_inverse_nu = -nu * nu * by_nu;
    return 0.5 * logs + half * tails +
           days_ * (lgamma(nu / 2) - lgamma(half) + 0.5 * std::log(std::numbers::pi * (nu - 2)));
  }

  GarchOptions options_;
  Index days_, first_share_, beta_share_;
  double start_variance_;
  Eigen::ArrayXd squares_;
  Matrix terms_;  // what each coefficient between omega and beta multiplies, day by day
  Eigen::ArrayXd work_;
  Sequence drive_, variance_, adjoint_;
};

void check_shapes(const VectorView& returns, const RowMatrixView& inputs) {
  if (returns.size() == 0 || inputs.rows() != returns.size() || inputs.cols() > kMaxGarchInputs)
    throw std::invalid_argument("expected returns, and a row of at most 8 inputs for each");
}

}  // namespace

GarchFit fit_garch(const VectorView& returns, const RowMatrixView& inputs,
                   const GarchOptions& options) {
  check_shapes(returns, inputs);
  const double level = returns.squaredNorm() / returns.size();
  if ((returns.array().square() - level).abs().maxCoeff() <= 1e-9 * level) {
    const GarchModel constant{.omega = level,
                              .weights = Vector::Zero(inputs.cols()),
                              .nu = kInfinity,
                              .start_variance = level};
    return {constant, -0.5 * returns.size() * (std::log(2 * std::numbers::pi * level) + 1), true};
  }
  const Eigen::ArrayXd means = inputs.colwise().mean();
  const Vector per_mean = (means > 0).select(means.inverse(), 0);
  Likelihood likelihood(returns / std::sqrt(level), inputs * per_mean.asDiagonal(), options);
  const Objective objective = std::ref(likelihood);
  const Box box = likelihood.box();

  // Jumps often leave one optimum with a short memory and another with a long one.
  const Minimum trial = best_minimum(
      objective,
      {likelihood.start(0.06, 0.9), likelihood.start(0.01, 0.985), likelihood.start(0.2, 0.4)}, box,
      {.tolerance = 0.03, .max_step = 0.2, .max_iterations = 12});
  const Minimum best = minimise(objective, trial.point, box, {.tolerance = 1e-8});

  GarchModel model = likelihood.model(best.point);
  model.omega *= level;
  model.start_variance *= level;
  model.weights = level * model.weights.cwiseProduct(per_mean);
  return {model, -best.value - 0.5 * returns.size() * std::log(level), best.converged};
}

Vector next_variances(const GarchModel& model, const VectorView& returns,
                      const RowMatrixView& inputs) {
  check_shapes(returns, inputs);
  if (model.weights.size() != inputs.cols())
    throw std::invalid_argument("expected one weight for each input");
  Vector next = Vector::Constant(returns.size(), model.omega);
  for (Index j = 0; j < inputs.cols(); ++j) next += model.weights[j] * inputs.col(j);
  double variance = next[0] + model.persistence() * model.start_variance;
  for (Index t = 0; t < returns.size(); ++t) {
    const double r = returns[t], fall = (r - std::abs(r)) / 2;
    const double news = next[t] + model.alpha * r * r + model.gamma * fall * fall;
    next[t] = variance = news + model.beta * variance;
  }
  return next;
}

}  // namespace volcore
