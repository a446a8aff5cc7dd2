#include <cmath>
#include <numbers>
#include <stdexcept>

#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// Hansen, Huang and Shek's (2012) log-linear model. Its one input x measures each day's variance:
///   ln h[t+1] = omega + beta ln h[t] + gamma ln x[t],
///   ln x[t] = xi + phi ln h[t] + tau1 z[t] + tau2 (z[t]² − 1) + u[t],
/// where u is normal with the deviation sigma. The persistence, beta + gamma phi, is at most 1. The
/// search moves that, the share of it that is gamma phi, and ln sigma.
class Realised : public Recursion {
  enum { kOmega, kBeta, kGamma, kXi, kPhi, kTau1, kTau2, kSigma, kSize };

 public:
  Realised(const Sample& sample, Orders orders)
      : Recursion(sample, orders), measures_(log_inputs(sample).reshaped()), carry_(days_ + 1) {
    if (inputs_ != 1) throw std::invalid_argument("expected one realised measure");
  }

  Names names() const override {
    return {"omega", "beta", "gamma", "xi", "phi", "tau1", "tau2", "sigma"};
  }

  Box box() const override {
    return {SmallVector{{-10, 0, 0, -20, 0.1, -5, -5, -5}},
            SmallVector{{10, 1, 1, 20, 10, 5, 5, 3}}};
  }

  std::vector<SmallVector> starts() const override {
    return {SmallVector{{0.02, 0.97, 0.35, -0.2, 1, 0, 0.1, -0.5}},
            SmallVector{{0.02, 0.99, 0.08, -0.4, 1, 0, 0.2, -0.3}}};
  }

  SmallVector steady() const override {
    return SmallVector::Unit(kSize, kPhi) + SmallVector::Unit(kSize, kSigma);
  }

  SmallVector parameters(const SmallVector& point) const override {
    SmallVector c = point;
    c[kBeta] = point[kBeta] * (1 - point[kGamma]);
    c[kGamma] = point[kBeta] * point[kGamma] / point[kPhi];
    c[kSigma] = std::exp(point[kSigma]);
    return c;
  }

  void to_point(const SmallVector& point, SmallVector& gradient) const override {
    const double by_beta = gradient[kBeta], by_product = gradient[kGamma] / point[kPhi];
    gradient[kBeta] = by_beta + point[kGamma] * (by_product - by_beta);
    gradient[kGamma] = point[kBeta] * (by_product - by_beta);
    gradient[kPhi] -= by_product * point[kBeta] * point[kGamma] / point[kPhi];
    gradient[kSigma] *= std::exp(point[kSigma]);
  }

  /// The first day has the start-up variance, since no measure comes before it.
  ArrayView run(const SmallVector& c) override {
    carry_.drive.array() = c[kOmega] + c[kGamma] * measures_;
    carry_.drive[0] = std::log(std::max(sample_.start_variance, 1e-3));
    carry_.run(c.segment(kBeta, 1), 0);
    variance_ = carry_.state.lagged(0).exp();
    shocks_ = sample_.residuals / variance_.head(days_).sqrt();
    errors_ = measures_.tail(days_) - c[kXi] - c[kPhi] * logs() - c[kTau1] * shocks_ -
              c[kTau2] * (shocks_.square() - 1);
    return {variance_.data(), days_ + 1};
  }

  Array measurement(const SmallVector& c) const override {
    const double spread = c[kSigma] * c[kSigma];
    return -0.5 * std::log(2 * std::numbers::pi * spread) - 0.5 / spread * errors_.square();
  }

  void pull(const SmallVector& c, Slopes& slopes, SmallVector& gradient) override {
    const Array by_fit = errors_ * (-1 / (c[kSigma] * c[kSigma]));
    const auto by_shock = by_fit * (c[kTau1] + 2 * c[kTau2] * shocks_);
    gradient[kXi] = by_fit.sum();
    gradient[kPhi] = (by_fit * logs()).sum();
    gradient[kTau1] = (by_fit * shocks_).sum();
    gradient[kTau2] = (by_fit * (shocks_.square() - 1)).sum();
    gradient[kSigma] = (days_ + (by_fit * errors_).sum()) / c[kSigma];
    if (slopes.residuals.size()) slopes.residuals += by_shock / variance_.head(days_).sqrt();
    auto by_log = slopes.variance.array().head(days_);
    by_log = by_log * variance_.head(days_) + c[kPhi] * by_fit - 0.5 * by_shock * shocks_;
    gradient[kBeta] = carry_.pull(slopes.variance)[0];
    const auto adjoint = carry_.adjoint.lagged(0).tail(days_);
    gradient[kOmega] = adjoint.sum();
    gradient[kGamma] = (adjoint * measures_.tail(days_)).sum();
  }

  SmallVector rescaled(SmallVector c, double level, const Array& sizes) const override {
    c[kOmega] += (1 - c[kBeta]) * std::log(level) - c[kGamma] * std::log(sizes[0]);
    c[kXi] += std::log(sizes[0]) - c[kPhi] * std::log(level);
    return c;
  }

  Dynamics dynamics(const SmallVector& c) const override {
    Dynamics dynamics(0, c[kOmega] + c[kGamma] * (c[kXi] - c[kTau2]), 1);
    dynamics.carry[0] = c[kBeta] + c[kGamma] * c[kPhi];
    dynamics.rises[0] = c[kGamma] * c[kTau1];
    dynamics.falls[0] = -dynamics.rises[0];
    dynamics.square = c[kGamma] * c[kTau2];
    dynamics.noise = c[kGamma] * c[kSigma];
    return dynamics;
  }

 private:
  ArrayView logs() const { return {carry_.state.data(), days_}; }

  Array measures_, variance_, shocks_, errors_;  // the first in logs, a day late
  Carry carry_;
};

const bool has_realised = Recursions::enrol<Realised>("realised");

}  // namespace
}  // namespace volcore::garch
