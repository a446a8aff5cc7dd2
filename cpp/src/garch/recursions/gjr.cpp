#include "volcore/garch/pieces.hpp"

namespace volcore::garch {
namespace {

/// h[t] = omega + Σₖ (alpha[k] + gamma[k]·[e[t−k] < 0]) e[t−k]² + Σₖ beta[k] h[t−k] +
/// weights·inputs.
///
/// No term is negative, and Σ alpha + gamma/2 + beta is at most 1: rises, falls and the past each
/// take a share of that. With one side there is no gamma, which is plain GARCH.
template <int Sides>
class Gjr : public Recursion {
 public:
  Gjr(const Sample& sample, Orders orders)
      : Recursion(sample, orders),
        shares_(Sides * p_ + q_),
        squares_(days_ + 1),
        falls_(Sides == 2 ? days_ + 1 : 0),
        carry_(days_ + 1) {}

  Names names() const override {
    return lag_names({{"alpha", p_}, {"gamma", (Sides - 1) * p_}, {"beta", q_}});
  }

  Box box() const override {
    Box box{SmallVector::Zero(size()), SmallVector::Constant(size(), kMostOmega)};
    box.lower[0] = kLeastOmega;
    box.upper.segment(1, shares_).setOnes();
    return box;
  }

  std::vector<SmallVector> starts() const override {
    std::vector<Memory> memories{{0.06, 0, 0.9, 0}, {0.01, 0, 0.985, 0}, {0.2, 0, 0.4, 0}};
    if (!is_first_order())
      memories = {{0.06, 0, 0.9, 0},   {0.01, 0.01, 0, 0.975}, {0.2, 0, 0.3, 0.1},
                  {0.1, 0, 0.3, 0.55}, {0, 0.02, 0, 0.97},     {0.03, 0.03, 0, 0.9},
                  {0.06, 0, 0, 0.9},   {0.1, 0.1, 0.4, 0},     {0.02, 0, 0.5, 0.47}};
    std::vector<SmallVector> points;
    for (const auto& [alpha, beta] : at_each_lag(memories, p_, q_)) {
      SmallVector point =
          SmallVector::Constant(size(), (1 - alpha.sum() - beta.sum()) / (1 + inputs_));
      for (int side = 0; side < Sides; ++side) point.segment(1 + side * p_, p_) = alpha / Sides;
      point.segment(1 + Sides * p_, q_) = beta / (1 - alpha.sum());
      coefficients_to_shares(point.data() + 1 + Sides * p_, q_);
      points.push_back(point);
    }
    return points;
  }

  Effort effort(bool thin_tails) const override {
    return is_first_order() ? Effort{12} : Effort{60, thin_tails ? kInfinity : 30};
  }

  SmallVector steady() const override { return SmallVector::Unit(size(), 0); }

  SmallVector parameters(const SmallVector& point) const override {
    SmallVector values = point;
    shares_to_coefficients(&values[1], shares_);
    for (Index k = 1; Sides == 2 && k <= p_; ++k) {
      values[k] *= 2;
      values[p_ + k] = 2 * values[p_ + k] - values[k];
    }
    return values;
  }

  void to_point(const SmallVector& point, SmallVector& gradient) const override {
    for (Index k = 1; Sides == 2 && k <= p_; ++k) {
      gradient[k] = 2 * (gradient[k] - gradient[p_ + k]);
      gradient[p_ + k] *= 2;
    }
    gradient_by_shares(&point[1], &gradient[1], shares_);
  }

  void read() override {
    squares_.precede_with(sample_.start_variance);
    squares_.array() << sample_.start_variance, sample_.squares;
    if (Sides == 1) return;
    falls_.precede_with(sample_.start_variance / 2);
    falls_.array() << sample_.start_variance / 2, sample_.residuals.min(0.0).square();
  }

  ArrayView run(const SmallVector& c) override {
    auto drive = carry_.drive.array();
    const auto news = [&](Index k) {
      if constexpr (Sides == 1)
        return c[k] * squares_.lagged(k - 1);
      else
        return c[k] * squares_.lagged(k - 1) + c[p_ + k] * falls_.lagged(k - 1);
    };
    drive = c[0] + news(1);
    for (Index k = 2; k <= p_; ++k) drive += news(k);
    for (Index j = 0; j < inputs_; ++j) drive += c[1 + shares_ + j] * sample_.inputs.col(j).array();
    carry_.run(c.segment(1 + Sides * p_, q_), sample_.start_variance);
    return carry_.state.lagged(0);
  }

  void pull(const SmallVector& c, Slopes& slopes, SmallVector& gradient) override {
    gradient.segment(1 + Sides * p_, q_) = carry_.pull(slopes.variance);
    const auto adjoint = carry_.adjoint.lagged(0);
    gradient[0] = adjoint.sum();
    for (Index k = 1; k <= p_; ++k) {
      gradient[k] = dot(adjoint, squares_.lagged(k - 1));
      if (Sides == 2) gradient[p_ + k] = dot(adjoint, falls_.lagged(k - 1));
      if (!slopes.residuals.size()) continue;
      const double gamma = Sides == 2 ? c[p_ + k] : 0;
      slopes.residuals += 2 * carry_.adjoint.lagged(-k).head(days_) *
                          (c[k] * sample_.residuals + gamma * sample_.residuals.min(0.0));
    }
    for (Index j = 0; j < inputs_; ++j)
      gradient[1 + shares_ + j] = (adjoint * sample_.inputs.col(j).array()).sum();
  }

  SmallVector rescaled(SmallVector c, double level, const Array& sizes) const override {
    c[0] *= level;
    c.tail(inputs_).array() *= level / sizes;
    return c;
  }

  Dynamics dynamics(const SmallVector& c) const override {
    Dynamics dynamics(2, c[0], std::max(p_, q_));
    dynamics.rises.head(p_) = dynamics.falls.head(p_) = c.segment(1, p_);
    if (Sides == 2) dynamics.falls.head(p_) += c.segment(1 + p_, p_).array();
    dynamics.carry.head(q_) = c.segment(1 + Sides * p_, q_);
    return dynamics;
  }

  Array input_term(const SmallVector& c) const override {
    return sample_.inputs.lazyProduct(c.tail(inputs_));
  }

 private:
  Index size() const { return 1 + shares_ + inputs_; }

  Index shares_;
  Sequence squares_, falls_;  // of the day before
  Carry carry_;
};

const bool has_garch = Recursions::enrol<Gjr<1>>("garch");
const bool has_gjr = Recursions::enrol<Gjr<2>>("gjr");

}  // namespace
}  // namespace volcore::garch
