#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// Engle and Lee's (1999) variance h, which reverts to a trend q that itself moves:
///   q[t+1] = omega + rho q[t] + phi (e[t]² − h[t]),
///   h[t+1] = q[t+1] + alpha (e[t]² − q[t]) + beta (h[t] − q[t]).
/// With alpha + beta ≤ rho ≤ 1 and phi ≤ beta, h is positive. The search moves shares of those
/// limits.
class Component : public Recursion {
 public:
  Component(const Sample& sample, Orders orders)
      : Recursion(sample, orders), trend_(days_ + 1), variance_(days_ + 1) {}

  Names names() const override { return {"omega", "alpha", "beta", "rho", "phi"}; }

  Box box() const override {
    return {kLeastOmega * SmallVector::Unit(5, 0), SmallVector{{kMostOmega, 1, 1, 1, 1}}};
  }

  std::vector<SmallVector> starts() const override {
    return {SmallVector{{0.005, 0.07, 0.9, 0.995, 0.03}}, SmallVector{{0.01, 0.2, 0.5, 0.99, 0.06}},
            SmallVector{{0.04, 0.2, 0.4, 0.96, 0.2}},
            SmallVector{{0.002, 0.06, 0.96, 0.998, 0.005}}};
  }

  SmallVector steady() const override { return SmallVector::Unit(5, 0); }

  SmallVector parameters(const SmallVector& point) const override {
    const double rho = point[3], alpha = rho * point[2] * point[1], beta = rho * point[2] - alpha;
    return SmallVector{{point[0], alpha, beta, rho, beta * point[4]}};
  }

  ArrayView run(const SmallVector& c) override {
    const double omega = c[0], alpha = c[1], beta = c[2], rho = c[3], phi = c[4];
    double q = omega + rho * sample_.start_variance, h = q;
    for (Index t = 0; t <= days_; ++t) {
      trend_[t] = q;
      variance_[t] = h;
      if (t == days_) break;
      const double square = sample_.squares[t], last = q;
      q = omega + phi * square + rho * last - phi * h;
      h = omega + (phi + alpha) * square + (rho - alpha - beta) * last + (beta - phi) * h;
    }
    return {variance_.data(), days_ + 1};
  }

  void pull(const SmallVector& c, Slopes& slopes, SmallVector& gradient) override {
    const double alpha = c[1], beta = c[2], rho = c[3], phi = c[4];
    Eigen::Array<double, 5, 1> sums = decltype(sums)::Zero();
    double by_q = 0, by_h = 0;  // of the next day; the first includes q's part in h
    for (Index t = days_ - 1; t >= 0; --t) {
      const double square = sample_.squares[t], q = trend_[t], h = variance_[t];
      sums +=
          decltype(sums)(by_q, by_h * (square - q), by_h * (h - q), by_q * q, by_q * (square - h));
      if (slopes.residuals.size())
        slopes.residuals[t] += 2 * sample_.residuals[t] * (phi * by_q + alpha * by_h);
      const double own = slopes.variance[t], later = by_h;
      by_h = own + beta * later - phi * by_q;
      by_q = own - alpha * later + (rho - phi) * by_q;
    }
    gradient = sums;
    gradient[0] += by_q;
    gradient[3] += by_q * sample_.start_variance;
  }

  SmallVector rescaled(SmallVector c, double level, const Array&) const override {
    c[0] *= level;
    return c;
  }

  /// Without q it is a GARCH(2, 2).
  Dynamics dynamics(const SmallVector& c) const override {
    const double alpha = c[1], fading = alpha + c[2], rho = c[3], phi = c[4];
    Dynamics dynamics(2, c[0] * (1 - fading), 2);
    dynamics.rises = dynamics.falls = Eigen::Array2d(phi + alpha, -phi * fading - alpha * rho);
    dynamics.carry = Eigen::Array2d(rho + fading, -rho * fading) - dynamics.rises;
    return dynamics;
  }

 private:
  Array trend_, variance_;
};

const bool has_component = Recursions::enrol<Component>("component");

}  // namespace
}  // namespace volcore::garch
