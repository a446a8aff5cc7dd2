#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// Student's t with `nu` degrees of freedom, scaled to a variance of 1. The search moves 1/nu.
class Student : public Shocks {
 public:
  Names names() const override { return {"nu"}; }
  Box box() const override { return {SmallVector{{1 / kMostNu}}, SmallVector{{1 / kLeastNu}}}; }
  std::vector<SmallVector> starts() const override { return {SmallVector{{1.0 / 6}}}; }
  SmallVector steady() const override { return SmallVector{{kInfinity}}; }

  bool has_all_moments() const override { return false; }

  /// As nu nears 2 the variance grows without bound, at no cost in likelihood.
  Box tame_box() const override {
    Box tame = box();
    tame.upper[0] = 1.0 / 3;
    return tame;
  }

  SmallVector parameters(const SmallVector& point) const override {
    SmallVector values = point;
    values[0] = 1 / point[0];
    return values;
  }

  void to_point(const SmallVector& point, SmallVector& gradient) const override {
    gradient[0] /= -point[0] * point[0];
  }

  Array log_density(const SmallVector& parameters, const Array& shocks) const override {
    const double nu = parameters[0];
    return log_peak(nu) - (nu + 1) / 2 * (1 + shocks.square() / (nu - 2)).log();
  }

  double cost(const SmallVector& parameters, const Sample& sample, const ArrayView& variance,
              Slopes& slopes, SmallVector& gradient) override {
    const Index days = sample.days();
    const double nu = parameters[0], half = (nu + 1) / 2, per_excess = 1 / (nu - 2);
    auto by_variance = slopes.variance.array().head(days);
    widened_ = variance + per_excess * sample.squares;
    const double logs = sum_of_logs(variance.matrix());
    const double tails = sum_of_logs(widened_.matrix()) - logs;
    by_variance = (half * variance - nu / 2 * widened_) / (variance * widened_);
    if (slopes.residuals.size())
      slopes.residuals = 2 * half * per_excess * sample.residuals / widened_;
    const double surprise = (days / 2.0 - dot(by_variance, variance)) * per_excess;
    gradient[0] = 0.5 * tails - days * log_peak_slope(nu) - surprise;
    return 0.5 * logs + half * tails - days * log_peak(nu);
  }

 protected:
  static constexpr double kLeastNu = 2.05, kMostNu = 500;

  static double log_peak(double nu) {
    using Eigen::numext::lgamma;
    return lgamma((nu + 1) / 2) - lgamma(nu / 2) - 0.5 * std::log(std::numbers::pi * (nu - 2));
  }

  static double log_peak_slope(double nu) {
    using Eigen::numext::digamma;
    return 0.5 * (digamma((nu + 1) / 2) - digamma(nu / 2) - 1 / (nu - 2));
  }

  Array widened_;
};

/// Hansen's (1994) skewed t: that t, stretched by 1 − lambda below its mode and 1 + lambda above,
/// then shifted by `a` and scaled by `b` to a mean of 0 and a variance of 1.
class SkewedStudent : public Student {
 public:
  Names names() const override { return {"nu", "lambda"}; }
  Box box() const override {
    return {SmallVector{{1 / kMostNu, -0.99}}, SmallVector{{1 / kLeastNu, 0.99}}};
  }
  std::vector<SmallVector> starts() const override { return {SmallVector{{1.0 / 6, 0}}}; }
  SmallVector steady() const override { return SmallVector{{kInfinity, 0}}; }
  bool is_symmetric() const override { return false; }

  Array log_density(const SmallVector& parameters, const Array& shocks) const override {
    const double lambda = parameters[1];
    const auto [a, b] = shift_and_scale(parameters[0], lambda);
    const Array from_mode = b * shocks + a;
    const Array even = from_mode.max(0.0) / (1 + lambda) + from_mode.min(0.0) / (1 - lambda);
    return std::log(b) + Student::log_density(parameters, even);
  }

  double cost(const SmallVector& parameters, const Sample& sample, const ArrayView& variance,
              Slopes& slopes, SmallVector& gradient) override {
    const Index days = sample.days();
    const double nu = parameters[0], lambda = parameters[1], half = (nu + 1) / 2;
    const auto [a, b] = shift_and_scale(nu, lambda);
    const double above = 1 / ((nu - 2) * (1 + lambda) * (1 + lambda));
    const double below = 1 / ((nu - 2) * (1 - lambda) * (1 - lambda));
    per_deviation_ = variance.sqrt().inverse();
    from_mode_ = b * sample.residuals * per_deviation_ + a;
    pull_ = above * from_mode_.max(0.0) + below * from_mode_.min(0.0);
    widened_ = 1 + pull_ * from_mode_;
    pull_ *= (nu + 1) / widened_;  // the slope by the distance from the mode
    slopes.variance.array().head(days) =
        0.5 * per_deviation_.square() * (1 - pull_ * (from_mode_ - a));
    if (slopes.residuals.size()) slopes.residuals = b * pull_ * per_deviation_;

    const double tails = sum_of_logs(widened_.matrix()), pulls = pull_.sum();
    const double upper = (pull_ * from_mode_.max(0.0)).sum(),
                 lower = (pull_ * from_mode_.min(0.0)).sum();
    const double by_b = (upper + lower - a * pulls - days) / b, by_a = pulls - by_b * a / b;
    gradient[0] = 0.5 * tails - days * log_peak_slope(nu) - 0.5 * (upper + lower) / (nu - 2) +
                  by_a * a * (log_peak_slope(nu) + 1 / (nu - 2) - 1 / (nu - 1));
    gradient[1] = lower / (1 - lambda) - upper / (1 + lambda) + by_b * 3 * lambda / b +
                  by_a * shift_and_scale(nu, 1).first;
    return 0.5 * sum_of_logs(variance.matrix()) + half * tails -
           days * (log_peak(nu) + std::log(b));
  }

 private:
  static std::pair<double, double> shift_and_scale(double nu, double lambda) {
    const double a = 4 * lambda * std::exp(log_peak(nu)) * (nu - 2) / (nu - 1);
    return {a, std::sqrt(1 + 3 * lambda * lambda - a * a)};
  }

  Array per_deviation_, from_mode_, pull_;
};

const bool has_student = Distributions::enrol<Student>("t");
const bool has_skewed_student = Distributions::enrol<SkewedStudent>("skew-t");

}  // namespace
}  // namespace volcore::garch
