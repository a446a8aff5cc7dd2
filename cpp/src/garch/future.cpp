#include "volcore/garch/future.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

#include "volcore/interrupt.hpp"

namespace volcore::garch {
namespace {

constexpr Index kOrigins = 32;  // that go through the days ahead together
using Origins = Eigen::Array<double, kOrigins, 1>;

constexpr double kLargestExpectedShock = 10;
constexpr Index kPaths = 4096, kSimulatedDays = 1000, kMixes = 8;

}  // namespace

Future::Future(Likelihood& likelihood, const SmallVector& parameters, InputLine line)
    : shocks_(likelihood.shocks()),
      shape_(likelihood.of_shocks(parameters)),
      dynamics_(likelihood.recursion().dynamics(likelihood.of_recursion(parameters))),
      days_(likelihood.sample().days()),
      lags_(dynamics_.carry.size()),
      largest_shock_(likelihood.sample().largest_shock) {
  dynamics_.intercept += line.offset;
  dynamics_.carry[0] += line.slope;
  if (!shape_.allFinite()) shape_ = shocks_.parameters(shocks_.starts()[0]);  // a steady series
  if (dynamics_.power != 2 || !shocks_.is_symmetric()) {
    const Array nodes = bounded_nodes();
    mean_rise_ = (quadrature().weights * sizes(nodes, 1)).sum();
    mean_fall_ = (quadrature().weights * sizes(nodes, -1)).sum();
    if (dynamics_.power == 2) mean_fall_ = 1 - (mean_rise_ /= mean_rise_ + mean_fall_);
  }
  const Array news = mean_rise_ * dynamics_.rises + mean_fall_ * dynamics_.falls;
  const bool in_logs = dynamics_.power == 0;
  feedback_ = dynamics_.carry + (in_logs ? 0 : 1) * news;
  drift_ = (in_logs ? 1 : 0) * news;

  const Array variance = likelihood.run(parameters);
  const Sample& sample = likelihood.sample();
  const double start = to_state(Array::Constant(1, sample.start_variance))[0];
  const Index size = lags_ + days_ + 1 + kOrigins;
  states_.setConstant(size, start);
  states_.segment(lags_, days_ + 1) = to_state(variance);
  if (lags_ == 1) return;  // tomorrow's state then holds all that the past can tell
  Array moves = sample.residuals;
  if (in_logs)
    moves =
        (moves / variance.head(days_).sqrt()).min(sample.shock_limit()).max(-sample.shock_limit());
  rises_.setConstant(size, mean_rise_ * (in_logs ? 1 : start));
  falls_.setConstant(size, mean_fall_ * (in_logs ? 1 : start));
  if (dynamics_.power == 2) rises_ = falls_.setConstant(start / 2);  // as the recursions start
  rises_.segment(lags_, days_) = sizes(moves, 1);
  falls_.segment(lags_, days_) = sizes(moves, -1);
}

const Quadrature& Future::quadrature() const {
  if (!quadrature_) quadrature_.emplace(shocks_, shape_);
  return *quadrature_;
}

Array Future::to_state(const Array& variance) const {
  if (dynamics_.power == 2) return variance;
  if (dynamics_.power == 0) return variance.log();
  return (dynamics_.power / 2 * variance.log()).exp();
}

Array Future::to_variance(const Array& state) const {
  if (dynamics_.power == 2) return state;
  if (dynamics_.power == 0) return state.exp();
  return (2 / dynamics_.power * state.log()).exp();
}

/// x⁺ for a `sign` of 1, and x⁻ for −1.
Array Future::sizes(const Array& shocks, double sign) const {
  const Array size = (sign * shocks).max(0.0);
  return dynamics_.power == 0 ? size : (size > 0).select(to_state(size.square()), 0).eval();
}

double Future::shock_bound() const {
  if (dynamics_.power > 0 && dynamics_.power <= 2) return kInfinity;
  const bool has_expectation = dynamics_.square == 0 && shocks_.has_all_moments();
  return std::min(kLargestExpectedShock, has_expectation ? kInfinity : largest_shock_);
}

Array Future::bounded_nodes() const {
  return quadrature().nodes.min(shock_bound()).max(-shock_bound());
}

/// By day ahead: the log of the expected variance, less the expected state without its `square`.
/// Each shock in between adds a term of its own to the log, so their factors multiply.
Array Future::log_convexity(Index days) const {
  const Array nodes = bounded_nodes(), &weights = quadrature().weights;
  const Array rises = sizes(nodes, 1) - mean_rise_, falls = sizes(nodes, -1) - mean_fall_;
  Eigen::Array3Xd effects = Eigen::Array3Xd::Zero(3, days);  // of a rise, a fall and a unit
  Array convexity = Array::Zero(days);
  for (Index k = 1; k < days; ++k) {
    if (k <= lags_) effects.col(k) << dynamics_.rises[k - 1], dynamics_.falls[k - 1], k == 1;
    for (Index j = 1; j <= std::min(lags_, k); ++j)
      effects.col(k) += dynamics_.carry[j - 1] * effects.col(k - j);
    const double unit = effects(2, k);
    convexity[k] = convexity[k - 1] + 0.5 * std::pow(unit * dynamics_.noise, 2);
    if (effects.col(k).abs().maxCoeff() < 1e-14) continue;
    const auto news =
        effects(0, k) * rises + effects(1, k) * falls + unit * dynamics_.square * nodes.square();
    convexity[k] += std::log((weights * news.exp()).sum());
  }
  return convexity;
}

/// Day ahead × mix: the state whose variance is the expected variance, over the expected state.
///
/// A later state is the sum of what the intercept has built since the origin and what is left of
/// the origin's own. So the ratio depends on the origin only through the latter's expected share,
/// the mix, which runs from 0 to 1. That is exact for one lag, and close for more.
RowMatrix Future::power_convexity(const Array& from_nothing, std::uint64_t seed) const {
  using Paths = Eigen::ArrayXf;
  const Index days = std::min(from_nothing.size(), kSimulatedDays);
  const Array shocks =
      quadrature().quantiles((Array::LinSpaced(kPaths, 0, kPaths - 1) + 0.5) / kPaths);
  const Array rises = sizes(shocks, 1), falls = sizes(shocks, -1);
  const float exponent = 2 / dynamics_.power;
  std::vector<Index> order(kPaths);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);

  // Column k % lags holds what earlier days have already given to day k.
  Eigen::ArrayXXd built = Eigen::ArrayXXd::Zero(kPaths, lags_), left = built;
  left.col(0).setOnes();
  RowMatrix ratios = RowMatrix::Ones(days, kMixes + 1);
  for (Index k = 0; k < days; ++k) {
    check_interrupt();
    const Array own_built = built.col(k % lags_) + (k > 0), own_left = left.col(k % lags_);
    built.col(k % lags_) = left.col(k % lags_) = 0;
    if (k > 0) {
      const Paths a = (own_built / own_built.mean()).cast<float>();
      const Paths b = own_left.mean() > 0 ? (own_left / own_left.mean()).cast<float>().eval() : a;
      for (Index mix = 0; mix <= kMixes; ++mix) {
        const float share = static_cast<float>(mix) / kMixes;
        const Paths logs = (a + share * (b - a)).max(1e-20f).log();
        const float top = logs.maxCoeff();
        ratios(k, mix) =
            std::exp(top + std::log((exponent * (logs - top)).exp().mean()) / exponent);
      }
    }
    std::shuffle(order.begin(), order.end(), random);
    for (Index j = 1; j <= lags_; ++j) {
      const Array gain = dynamics_.carry[j - 1] + dynamics_.rises[j - 1] * rises(order) +
                         dynamics_.falls[j - 1] * falls(order);
      built.col((k + j) % lags_) += gain * own_built;
      left.col((k + j) % lags_) += gain * own_left;
    }
  }
  return ratios;
}

RowMatrix Future::mean_variances(Index first, const Horizons& horizons, Index span,
                                 std::uint64_t seed) const {
  if (first < 0 || first > days_ || horizons.size() == 0 || horizons.minCoeff() < 1 || span < 0)
    throw std::invalid_argument("expected an origin within the data, and positive horizons");
  const Index days = horizons.maxCoeff();
  const double power = dynamics_.power;
  const bool is_simulated = power != 0 && power != 2;
  Array constant = Array::Constant(days, dynamics_.intercept), from_nothing = Array::Zero(days);
  for (Index k = 1; k < days && power != 2; ++k) {
    const Index reach = std::min(k, lags_);
    from_nothing[k] = constant[k] += drift_.head(reach).sum();
    for (Index j = 1; j <= reach; ++j) from_nothing[k] += feedback_[j - 1] * from_nothing[k - j];
  }
  const Array convexity = power == 0 ? log_convexity(days) : Array();
  const RowMatrix ratios = is_simulated ? power_convexity(from_nothing, seed) : RowMatrix();
  const auto variance_of = [&](Origins state, Index k) -> Origins {
    if (power == 2) return state;
    if (power == 0) return (state + convexity[k]).exp();
    const auto ratio = ratios.row(std::min(k, ratios.rows() - 1));
    for (double& own : state) {
      const double mix = kMixes * std::min(1.0, std::max(0.0, 1 - from_nothing[k] / own));
      const Index below = std::min<Index>(mix, kMixes - 1);
      own *= ratio[below] + (mix - below) * (ratio[below + 1] - ratio[below]);
    }
    return (2 / power * state.log()).exp();
  };

  // A long memory of squares alone has a third of the work.
  const bool is_plain = (dynamics_.carry == 0).all() && (dynamics_.rises == dynamics_.falls).all();
  const Array moves = rises_ + falls_;
  RowMatrix means(days_ - first, horizons.size());
  std::vector<Origins> expected(days), totals(days + 1, Origins::Zero());
  for (Index origin = first; origin < days_; origin += kOrigins) {
    check_interrupt();
    const auto known = [&](const Array& series, Index ahead) {
      return Origins::Map(series.data() + lags_ + origin + 1 + ahead);
    };
    for (Index k = 0; k < days; ++k) {
      Origins state = Origins::Constant(constant[k]);
      for (Index j = 1; j <= std::min(k, lags_); ++j) state += feedback_[j - 1] * expected[k - j];
      if (k == 0) {
        state = known(states_, 0);
      } else if (is_plain) {
        for (Index j = k + 1; j <= lags_; ++j)
          state += dynamics_.rises[j - 1] * known(moves, k - j);
      } else {
        for (Index j = k + 1; j <= lags_; ++j)
          state += dynamics_.carry[j - 1] * known(states_, k - j) +
                   dynamics_.rises[j - 1] * known(rises_, k - j) +
                   dynamics_.falls[j - 1] * known(falls_, k - j);
      }
      expected[k] = state;
      totals[k + 1] = totals[k] + variance_of(state, k);
    }
    const Index count = std::min(kOrigins, days_ - origin);
    for (Index column = 0; column < horizons.size(); ++column) {
      const Index end = horizons[column], length = span ? std::min(span, end) : end;
      const Origins mean = (totals[end] - totals[end - length]) / length;
      means.col(column).segment(origin - first, count) = mean.head(count);
    }
  }
  return means;
}

RowMatrix Future::simulate(const RowMatrixView& shocks, const RowMatrixView& draws) const {
  const Index days = shocks.cols();
  if (dynamics_.noise != 0 && (draws.rows() != shocks.rows() || draws.cols() != days))
    throw std::invalid_argument("expected a draw for each shock");
  Array given = Array::Constant(days + lags_, dynamics_.intercept);  // to each day, by those before
  given[0] = states_[lags_ + days_];
  for (Index k = 1; k < lags_; ++k)
    for (Index j = k + 1, day = lags_ + days_ - 1; j <= lags_; ++j, --day)
      given[k] += dynamics_.carry[j - 1] * states_[day] + dynamics_.rises[j - 1] * rises_[day] +
                  dynamics_.falls[j - 1] * falls_[day];
  RowMatrix variances(shocks.rows(), days);
  for (Index path = 0; path < shocks.rows(); ++path) {
    check_interrupt();
    const Array z = shocks.row(path), size = sizes(z.abs(), 1);
    Array states = given;
    for (Index k = 0; k < days; ++k) {
      const double state = states[k], move = size[k] * (dynamics_.power == 0 ? 1 : state);
      states.segment(k + 1, lags_) +=
          state * dynamics_.carry + move * (z[k] < 0 ? dynamics_.falls : dynamics_.rises);
      if (dynamics_.noise != 0)
        states[k + 1] += dynamics_.square * std::pow(std::min(size[k], shock_bound()), 2) +
                         dynamics_.noise * draws(path, k);
    }
    variances.row(path) = to_variance(states.head(days));
  }
  return variances;
}

Array Future::news_impact(const Array& residuals) const {
  const double usual = states().mean(), weight = dynamics_.power == 0 ? 1 : usual;
  const Array z = residuals / std::sqrt(to_variance(Array::Constant(1, usual))[0]);
  const Array surprise = dynamics_.rises[0] * (sizes(z, 1) - mean_rise_) +
                         dynamics_.falls[0] * (sizes(z, -1) - mean_fall_);
  return to_variance(dynamics_.intercept + drift_.sum() + feedback_.sum() * usual +
                     weight * surprise + dynamics_.square * z.square());
}

}  // namespace volcore::garch
