#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// Baillie, Bollerslev and Mikkelsen's (1996) FIGARCH(1, d, 1), cut at 1,000 lags of L:
///   h[t] = omega / (1 − beta) + [1 − (1 − phi L)(1 − L)^d / (1 − beta L)] e[t]².
/// With phi ≤ (1 − d) / 2 and beta ≤ d + phi no weight is negative. The search moves phi and beta
/// as shares of those limits.
class Figarch : public Recursion {
 public:
  using Recursion::Recursion;

  Names names() const override { return {"omega", "phi", "d", "beta"}; }

  Box box() const override {
    return {SmallVector{{kLeastOmega, 0, 0, 0}}, SmallVector{{kMostOmega, 1, 1 - 1e-8, 1}}};
  }

  std::vector<SmallVector> starts() const override {
    return {SmallVector{{0.05, 0.7, 0.4, 0.8}},  SmallVector{{0.01, 0, 0.9, 0.95}},
            SmallVector{{0.4, 0, 0.15, 0.9}},    SmallVector{{0.5, 1, 0.05, 0.8}},
            SmallVector{{0.01, 0.9, 0.8, 0.97}}, SmallVector{{0.3, 0.2, 0.2, 0.3}}};
  }

  Effort effort(bool) const override { return {30, 80}; }

  SmallVector steady() const override { return SmallVector::Unit(4, 0); }

  SmallVector parameters(const SmallVector& point) const override {
    const double d = point[2], phi = point[1] * (1 - d) / 2;
    return SmallVector{{point[0], phi, d, point[3] * (d + phi)}};
  }

  void read() override {
    excess_.setZero(kLags + days_);
    excess_.tail(days_) = sample_.squares - sample_.start_variance;
  }

  ArrayView run(const SmallVector& c) override {
    weights_ = weights(c);
    variance_ = correlate(weights_.row(0).reverse().transpose(), excess_, days_ + 1).array() +
                (c[0] / (1 - c[3]) + sample_.start_variance * weights_.row(0).sum());
    return {variance_.data(), days_ + 1};
  }

  void pull(const SmallVector& c, Slopes& slopes, SmallVector& gradient) override {
    const auto by_variance = slopes.variance.values().head(days_);
    gradient[0] = by_variance.sum() / (1 - c[3]);
    const Vector by_weight = correlate(by_variance, excess_, kLags).reverse().array() +
                             sample_.start_variance * by_variance.sum();
    for (Index i = 1; i < 4; ++i) gradient[i] = weights_.row(i).dot(by_weight);
    gradient[3] += gradient[0] * c[0] / (1 - c[3]);
    if (slopes.residuals.size())
      slopes.residuals +=
          2 * sample_.residuals *
          correlate(weights_.row(0).transpose(), by_variance.tail(days_ - 1), days_).array();
  }

  SmallVector rescaled(SmallVector c, double level, const Array&) const override {
    c[0] *= level;
    return c;
  }

  Dynamics dynamics(const SmallVector& c) const override {
    Dynamics dynamics(2, c[0] / (1 - c[3]), kLags);
    dynamics.rises = dynamics.falls = weights(c).row(0);
    return dynamics;
  }

 private:
  static constexpr Index kLags = 1000;

  /// By lag: the weight of a square, and that weight's slopes by phi, d and beta.
  static Eigen::Matrix4Xd weights(const SmallVector& c) {
    const double phi = c[1], d = c[2], beta = c[3];
    Eigen::Matrix4Xd weights(4, kLags);
    Eigen::Vector4d last(-1, 0, 0, 0);
    double term = -1, term_by_d = 0;  // of −(1 − L)^d
    for (Index k = 0; k < kLags; ++k) {
      const double per_lag = 1.0 / (k + 1), ratio = (k - d) * per_lag;
      const double next_by_d = ratio * term_by_d - per_lag * term;
      last = beta * last +
             Eigen::Vector4d((ratio - phi) * term, -term, next_by_d - phi * term_by_d, last[0]);
      weights.col(k) = last;
      term *= ratio;
      term_by_d = next_by_d;
    }
    return weights;
  }

  Vector excess_;  // of each square over the start-up variance, after `kLags` zeros
  Eigen::Matrix4Xd weights_;
  Array variance_;
};

const bool has_figarch = Recursions::enrol<Figarch>("figarch");

}  // namespace
}  // namespace volcore::garch
