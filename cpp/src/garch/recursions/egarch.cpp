#include <algorithm>
#include <cmath>

#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// Nelson's (1991) model of x = ln h, with the shock z = e / √h:
///   x[t] = omega + Σₖ alpha[k] (|z[t−k]| − √(2/π)) + gamma[k] z[t−k] + Σₖ beta[k] x[t−k]
///          + weights·ln(inputs).
/// No beta is negative, and together they are at most 1.
///
/// Day by day, each step would wait on an exponential. So a search corrects the whole of its last
/// path by Newton's method, whose exponentials are independent.
class Egarch : public Recursion {
 public:
  Egarch(const Sample& sample, Orders orders)
      : Recursion(sample, orders),
        beta_(1 + 2 * p_),
        log_inputs_(log_inputs(sample)),
        drive_(days_ + 1),
        logs_(Array::Zero(days_ + 1)),
        per_deviation_(Array::Ones(days_ + 1)),
        variance_(days_ + 1),
        step_(days_ + 1),
        gains_(std::max(p_, q_), Sequence(days_ + 1)) {}

  Names names() const override { return lag_names({{"alpha", p_}, {"gamma", p_}, {"beta", q_}}); }

  Box box() const override {
    Box box{SmallVector::Constant(size(), -10), SmallVector::Constant(size(), 10)};
    box.lower.segment(beta_, q_).setZero();
    box.upper.segment(beta_, q_).setOnes();
    return box;
  }

  /// A negative alpha lowers the variance after a large shock, which then makes the next one
  /// larger.
  Box tame_box() const override {
    Box tame = box();
    tame.lower.segment(1, p_).setZero();
    return tame;
  }

  std::vector<SmallVector> starts() const override {
    std::vector<Memory> memories{{0.15, 0, 0.95, 0}, {0.035, 0, 0.992, 0}, {0.3, 0, 0.5, 0}};
    if (!is_first_order())
      memories = {{0.15, 0, 0.5, 0.47}, {0.25, -0.22, 0.995, 0}, {0.1, 0.1, 0, 0.95},
                  {0.04, 0, 0.99, 0},   {0.3, 0.2, 0, 0.5},      {0.17, -0.06, 0.98, 0}};
    std::vector<SmallVector> points;
    for (const auto& [alpha, beta] : at_each_lag(memories, p_, q_)) {
      SmallVector point = SmallVector::Zero(size());
      point.segment(1, p_) = alpha;
      point.segment(1 + p_, p_) = -alpha / 3;
      point.segment(beta_, q_) = beta;
      coefficients_to_shares(point.data() + beta_, q_);
      points.push_back(point);
    }
    return points;
  }

  Effort effort(bool thin_tails) const override {
    return {is_first_order() ? 12 : 60, thin_tails ? 40.0 : 15.0};
  }

  bool has_corners() const override { return true; }
  SmallVector steady() const override { return SmallVector::Zero(size()); }

  SmallVector parameters(const SmallVector& point) const override {
    SmallVector values = point;
    shares_to_coefficients(values.data() + beta_, q_);
    return values;
  }

  void to_point(const SmallVector& point, SmallVector& gradient) const override {
    gradient_by_shares(point.data() + beta_, gradient.data() + beta_, q_);
  }

  ArrayView run(const SmallVector& c) override {
    drive_.setConstant(c[0] - kMeanSize * c.segment(1, p_).sum());
    for (Index j = 0; j < inputs_; ++j) drive_ += c[beta_ + q_ + j] * log_inputs_.col(j).array();
    for (Index k = 1; k <= lags(); ++k) {
      const Lag lag = at(c, k);
      drive_.head(std::min(k, days_ + 1)) +=
          kMeanSize * lag.alpha + lag.beta * std::log(sample_.start_variance);
    }
    if ((!has_limits() && correct_path(c)) || walk(c)) {
      variance_ = per_deviation_.square().inverse();
    } else {
      variance_.setConstant(std::nan(""));
      logs_.setZero();
      per_deviation_.setOnes();
    }
    return {variance_.data(), days_ + 1};
  }

  void pull(const SmallVector& c, Slopes& slopes, SmallVector& gradient) override {
    const auto residuals = sample_.residuals.head(days_);
    const auto shocks = residuals * per_deviation_.head(days_);
    for (Index k = 1; k <= lags(); ++k) set_gains(at(c, k), k);
    step_.array() = slopes.variance.array() * variance_;
    step_.cut(days_);
    recur_backward(gains_, step_, days_ + 1);
    const auto adjoint = step_.lagged(0);
    gradient[0] = adjoint.sum();
    for (Index k = 1; k <= lags(); ++k) {
      const auto later = step_.lagged(-k).head(days_);
      const double early = adjoint.head(std::min(k, days_)).sum();
      if (k <= q_)
        gradient[beta_ + k - 1] =
            (later * logs_.head(days_)).sum() + early * std::log(sample_.start_variance);
      if (k > p_) continue;
      gradient[k] = (later * shocks.abs()).sum() - kMeanSize * (gradient[0] - early);
      gradient[p_ + k] = (later * shocks).sum();
      if (slopes.residuals.size())
        slopes.residuals += later * per_deviation_.head(days_) *
                            (c[k] * residuals / residuals.abs().max(1e-300) + c[p_ + k]);
    }
    for (Index j = 0; j < inputs_; ++j)
      gradient[beta_ + q_ + j] = (adjoint * log_inputs_.col(j).array()).sum();
  }

  bool forgets_its_start(const SmallVector& c) override {
    for (Index k = 1; k <= lags(); ++k) set_gains(at(c, k), k);
    step_.values() = Vector::Unit(days_ + 1, 0);
    recur_forward(gains_, step_, days_ + 1);
    return std::abs(step_[days_]) <= 1;
  }

  SmallVector rescaled(SmallVector c, double level, const Array& sizes) const override {
    c[0] += (1 - c.segment(beta_, q_).sum()) * std::log(level) -
            (c.tail(inputs_).array() * sizes.log()).sum();
    return c;
  }

  Dynamics dynamics(const SmallVector& c) const override {
    Dynamics dynamics(0, c[0] - kMeanSize * c.segment(1, p_).sum(), lags());
    dynamics.rises.head(p_) = c.segment(1, p_) + c.segment(1 + p_, p_);
    dynamics.falls.head(p_) = c.segment(1, p_) - c.segment(1 + p_, p_);
    dynamics.carry.head(q_) = c.segment(beta_, q_);
    return dynamics;
  }

  Array input_term(const SmallVector& c) const override {
    return log_inputs_.lazyProduct(c.tail(inputs_));
  }

 private:
  static constexpr double kMeanSize = 0.7978845608028654;  // of a normal shock

  static constexpr double kFarthest = 40;  // that x may be from 0

  struct Lag {
    double alpha, gamma, beta;
  };

  Index size() const { return beta_ + q_ + inputs_; }
  Index lags() const { return gains_.size(); }

  Lag at(const SmallVector& c, Index k) const {
    return {k <= p_ ? c[k] : 0, k <= p_ ? c[p_ + k] : 0, k <= q_ ? c[beta_ + k - 1] : 0};
  }

  /// Day by day. False if the path runs away: a rise may lower the variance, which makes the next
  /// shock larger, and so on. The sample's limits stop that, and touch no day of the training span.
  bool walk(const SmallVector& c) {
    const double floor = std::log(sample_.least_variance / 4);
    const double limit = sample_.shock_limit();
    step_.array() = drive_;
    for (Index t = 0; t <= days_; ++t) {
      logs_[t] = std::max(step_[t], floor);
      if (!has_limits() && !(std::abs(logs_[t]) < kFarthest)) return false;
      per_deviation_[t] = std::exp(-0.5 * logs_[t]);
      if (t == days_) break;
      const double z = std::clamp(sample_.residuals[t] * per_deviation_[t], -limit, limit);
      for (Index k = 1; k <= lags(); ++k) {
        const auto [alpha, gamma, beta] = at(c, k);
        step_[t + k] += beta * logs_[t] + alpha * std::abs(z) + gamma * z;
      }
    }
    return true;
  }

  bool has_limits() const { return sample_.least_variance > 0; }

  /// The slope of x[t + k] by x[t].
  void set_gains(const Lag& lag, Index k) {
    const auto news = lag.alpha * sample_.residuals.abs() + lag.gamma * sample_.residuals;
    gains_[k - 1].array().head(days_) = lag.beta - 0.5 * news * per_deviation_.head(days_);
  }

  /// False if the path does not settle.
  bool correct_path(const SmallVector& c) {
    auto step = step_.array();
    for (int iteration = 0; iteration < 10; ++iteration) {
      step[0] = drive_[0] - logs_[0];
      for (Index k = 1; k <= std::min(lags(), days_); ++k) {
        const Lag lag = at(c, k);
        const Index count = days_ + 1 - k;
        set_gains(lag, k);
        const auto given =
            lag.beta * (logs_.head(count) + 2) - 2 * gains_[k - 1].array().head(count);
        if (k == 1) step.tail(count) = given + drive_.tail(count) - logs_.tail(count);
        if (k > 1) step.tail(count) += given;
      }
      recur_forward(gains_, step_, days_ + 1);
      const double largest = step.abs().maxCoeff();
      if (!(largest < kFarthest) || std::isnan(step[days_])) return false;
      if (largest > 2) step = step.min(2.0).max(-2.0);
      move_path();
      if (largest < 1e-4) return true;  // what is left is of the order of its square
    }
    return false;
  }

  /// By `step_`, which is at most 2. Its exponential is a short series, squared four times.
  void move_path() {
    const double* __restrict steps = step_.data();
    double* __restrict logs = logs_.data(), * __restrict per_deviation = per_deviation_.data();
    for (Index t = 0, last = days_; t <= last; ++t) {
      const double x = steps[t] * (-1.0 / 32);
      double factor = 1.0 / 5040;
      for (const double term : {1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0})
        factor = factor * x + term;
      for (int n = 0; n < 4; ++n) factor *= factor;
      logs[t] += steps[t];
      per_deviation[t] *= factor;
    }
  }

  Index beta_;
  Matrix log_inputs_;
  Array drive_, logs_, per_deviation_, variance_;
  Sequence step_;
  std::vector<Sequence> gains_;
};

const bool has_egarch = Recursions::enrol<Egarch>("egarch");

}  // namespace
}  // namespace volcore::garch
