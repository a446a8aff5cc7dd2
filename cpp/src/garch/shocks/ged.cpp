#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// The generalised error distribution, in proportion to exp(−|z / width|^nu): Laplace's at nu = 1
/// and the normal at 2. The search moves 1/nu.
class GeneralisedError : public Shocks {
 public:
  Names names() const override { return {"nu"}; }
  Box box() const override { return {SmallVector{{1 / 500.0}}, SmallVector{{1 / 1.01}}}; }
  std::vector<SmallVector> starts() const override { return {SmallVector{{1 / 1.3}}}; }
  bool has_corners() const override { return true; }
  SmallVector steady() const override { return SmallVector{{2}}; }
  SmallVector parameters(const SmallVector& point) const override { return point.cwiseInverse(); }

  void to_point(const SmallVector& point, SmallVector& gradient) const override {
    gradient[0] /= -point[0] * point[0];
  }

  Array log_density(const SmallVector& parameters, const Array& shocks) const override {
    const double nu = parameters[0];
    return log_peak(nu) - (nu * (shocks.abs().max(kTiny).log() - log_width(nu))).exp();
  }

  double cost(const SmallVector& parameters, const Sample& sample, const ArrayView& variance,
              Slopes& slopes, SmallVector& gradient) override {
    using Eigen::numext::digamma;
    const Index days = sample.days();
    const double nu = parameters[0], width = log_width(nu);
    auto by_variance = slopes.variance.array().head(days);
    by_variance = variance.inverse();
    logs_ = 0.5 * (sample.squares * by_variance).max(kTiny).log() - width;
    powers_ = (nu * logs_).exp();
    by_variance *= 0.5 - nu / 2 * powers_;
    if (slopes.residuals.size())
      slopes.residuals = nu * powers_ * sample.residuals / sample.squares.max(kTiny);
    const double powers = powers_.sum();
    const double width_slope = (3 * digamma(3 / nu) - digamma(1 / nu)) / (2 * nu * nu);
    gradient[0] = (powers_ * logs_).sum() + (days - nu * powers) * width_slope -
                  days * (1 / nu + digamma(1 / nu) / (nu * nu));
    return 0.5 * sum_of_logs(variance.matrix()) + powers - days * log_peak(nu);
  }

 private:
  static constexpr double kTiny = 1e-60;

  static double log_width(double nu) {
    return 0.5 * (Eigen::numext::lgamma(1 / nu) - Eigen::numext::lgamma(3 / nu));
  }

  static double log_peak(double nu) {
    return std::log(nu / 2) - log_width(nu) - Eigen::numext::lgamma(1 / nu);
  }

  Array logs_, powers_;
};

const bool has_ged = Distributions::enrol<GeneralisedError>("ged");

}  // namespace
}  // namespace volcore::garch
