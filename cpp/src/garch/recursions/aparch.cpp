#include <cmath>

#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// Ding, Granger and Engle's (1993) model of s = σ^delta:
///   s[t] = omega + Σₖ alpha[k] (|e[t−k]| − gamma[k] e[t−k])^delta + Σₖ beta[k] s[t−k]
///          + weights·inputs^(delta/2).
/// No term is negative, and Σ alpha + beta is at most 1.
class Aparch : public Recursion {
 public:
  Aparch(const Sample& sample, Orders orders)
      : Recursion(sample, orders),
        beta_(1 + 2 * p_),
        delta_(beta_ + q_),
        log_inputs_(sample.inputs.array().max(kTiny).log() / 2),
        rises_(days_ + 1),
        falls_(days_ + 1),
        carry_(days_ + 1) {}

  Names names() const override {
    return lag_names({{"alpha", p_}, {"gamma", p_}, {"beta", q_}, {"delta", 1}});
  }

  Box box() const override {
    Box box{SmallVector::Zero(size()), SmallVector::Constant(size(), kMostOmega)};
    box.lower[0] = kLeastOmega;
    box.upper.segment(1, delta_ - 1).setOnes();
    box.lower.segment(1 + p_, p_).setConstant(-0.9997);
    box.upper.segment(1 + p_, p_).setConstant(0.9997);
    box.lower[delta_] = 0.05;
    box.upper[delta_] = 4;
    return box;
  }

  /// Under a higher power one large day rules the next months, and a lower one is all corners.
  Box tame_box() const override {
    Box tame = box();
    tame.lower[delta_] = 0.5;
    tame.upper[delta_] = 2;
    return tame;
  }

  std::vector<SmallVector> starts() const override {
    std::vector<Memory> memories{{0.07, 0, 0.9, 0}, {0.02, 0, 0.975, 0}, {0.2, 0, 0.4, 0}};
    std::vector<std::pair<double, double>> shapes{{1.5, 0.3}, {0.7, 0.3}};  // delta and gamma
    if (!is_first_order()) {
      memories = {{0.035, 0.035, 0.9, 0}, {0.01, 0.01, 0.975, 0}, {0.1, 0.1, 0.4, 0},
                  {0.035, 0.035, 0, 0.9}, {0.1, 0.01, 0.3, 0.55}, {0.015, 0.015, 0, 0.965}};
      shapes.emplace_back(1.2, -0.5);
    }
    std::vector<SmallVector> points;
    for (const auto& [delta, gamma] : shapes)
      for (const auto& [alpha, beta] : at_each_lag(memories, p_, q_)) {
        SmallVector point =
            SmallVector::Constant(size(), (1 - 0.75 * alpha.sum() - beta.sum()) / (1 + inputs_));
        point.segment(1, p_) = alpha;
        point.segment(1 + p_, p_).setConstant(gamma);
        point[1 + p_] = 0.3;
        point.segment(beta_, q_) = beta / (1 - alpha.sum());
        point[delta_] = delta;
        coefficients_to_shares(point.data() + 1, p_);
        coefficients_to_shares(point.data() + beta_, q_);
        points.push_back(point);
      }
    return points;
  }

  Effort effort(bool) const override { return {.has_cusps = true}; }
  bool has_corners() const override { return true; }
  SmallVector steady() const override {
    return SmallVector::Unit(size(), 0) + 2 * SmallVector::Unit(size(), delta_);
  }

  SmallVector parameters(const SmallVector& point) const override {
    SmallVector values = point;
    shares_to_coefficients(&values[1], p_);
    shares_to_coefficients(&values[beta_], q_);
    values.segment(beta_, q_) *= 1 - values.segment(1, p_).sum();
    return values;
  }

  void read() override {
    log_sizes_ = sample_.residuals.abs().max(kTiny).log();
    is_fall_ = (sample_.residuals < 0).cast<double>();
  }

  ArrayView run(const SmallVector& c) override {
    const double delta = c[delta_], start = std::pow(sample_.start_variance, delta / 2);
    auto rises = rises_.array().head(days_), falls = falls_.array().head(days_);
    rises = (delta * log_sizes_).exp() * (sample_.squares * 1e300).min(1.0);
    falls = is_fall_ * rises;
    rises -= falls;
    auto drive = carry_.drive.array();
    drive = c[0];
    for (Index k = 1; k <= p_; ++k) {
      drive += c[k] * (side(c, k, 1) * rises_.lagged(k) + side(c, k, -1) * falls_.lagged(k));
      drive.head(std::min(k, days_ + 1)) += c[k] * start;
    }
    powered_inputs_ = (delta * log_inputs_.array()).exp();
    if (inputs_) drive += input_term(c);
    carry_.run(c.segment(beta_, q_), start);
    log_states_ = carry_.state.lagged(0).log();
    variance_ = (2 / delta * log_states_).exp();
    return {variance_.data(), days_ + 1};
  }

  void pull(const SmallVector& c, Slopes& slopes, SmallVector& gradient) override {
    const double delta = c[delta_], start = std::pow(sample_.start_variance, delta / 2);
    auto by_state = slopes.variance.array().head(days_);
    by_state *= 2 / delta * variance_.head(days_);
    double by_delta = -(by_state * log_states_.head(days_)).sum() / delta, by_start = 0;
    by_state /= carry_.state.lagged(0).head(days_);
    gradient.segment(beta_, q_) = carry_.pull(slopes.variance);
    const auto adjoint = carry_.adjoint.lagged(0);
    const auto rises = rises_.lagged(0).head(days_), falls = falls_.lagged(0).head(days_);
    const auto early = [&](Index k) { return adjoint.head(std::min(k, days_)).sum(); };
    gradient[0] = adjoint.sum();
    by_log_size_.setZero(days_);
    for (Index k = 1; k <= p_; ++k) {
      const auto later = carry_.adjoint.lagged(-k).head(days_);
      const double gamma = c[p_ + k], rise = side(c, k, 1), fall = side(c, k, -1);
      const double up = rise * (later * rises).sum(), down = fall * (later * falls).sum();
      gradient[k] = up + down + start * early(k);
      gradient[p_ + k] = c[k] * delta * (down / (1 + gamma) - up / (1 - gamma));
      by_delta += c[k] * (up * std::log(1 - gamma) + down * std::log(1 + gamma));
      by_start += c[k] * early(k);
      by_log_size_ += c[k] * later * (rise * rises + fall * falls);
    }
    for (Index k = 1; k <= q_; ++k) by_start += c[beta_ + k - 1] * early(k);
    for (Index j = 0; j < inputs_; ++j) {
      const auto pulled = adjoint * powered_inputs_.col(j).array();
      gradient[delta_ + 1 + j] = pulled.sum();
      by_delta += c[delta_ + 1 + j] * (pulled * log_inputs_.col(j).array()).sum();
    }
    gradient[delta_] = by_delta + (by_log_size_ * log_sizes_).sum() +
                       by_start * start * std::log(std::max(sample_.start_variance, kTiny)) / 2;
    if (slopes.residuals.size())
      slopes.residuals += delta * by_log_size_ * sample_.residuals / sample_.squares.max(kTiny);
  }

  SmallVector rescaled(SmallVector c, double level, const Array& sizes) const override {
    c[0] *= std::pow(level, c[delta_] / 2);
    for (Index j = 0; j < inputs_; ++j)
      c[delta_ + 1 + j] *= std::pow(level / sizes[j], c[delta_] / 2);
    return c;
  }

  Dynamics dynamics(const SmallVector& c) const override {
    Dynamics dynamics(c[delta_], c[0], std::max(p_, q_));
    for (Index k = 1; k <= p_; ++k) {
      dynamics.rises[k - 1] = c[k] * side(c, k, 1);
      dynamics.falls[k - 1] = c[k] * side(c, k, -1);
    }
    dynamics.carry.head(q_) = c.segment(beta_, q_);
    return dynamics;
  }

  Array input_term(const SmallVector& c) const override {
    return powered_inputs_.lazyProduct(c.tail(inputs_));
  }

 private:
  static constexpr double kTiny = 1e-60;

  Index size() const { return delta_ + 1 + inputs_; }

  /// The weight of a rise, for a `sign` of 1, or of a fall, for −1.
  double side(const SmallVector& c, Index k, double sign) const {
    return std::pow(1 - sign * c[p_ + k], c[delta_]);
  }

  Index beta_, delta_;
  Matrix log_inputs_, powered_inputs_;
  Array log_sizes_, is_fall_, log_states_, variance_, by_log_size_;
  Sequence rises_, falls_;
  Carry carry_;
};

const bool has_aparch = Recursions::enrol<Aparch>("aparch");

}  // namespace
}  // namespace volcore::garch
