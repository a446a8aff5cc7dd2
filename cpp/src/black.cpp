#include "volcore/black.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

// By parity and symmetry every option is an out-of-the-money call with x = |ln(F/K)| and
// s = σ√T, whose time value is a share q of min(F, K). With a = x/s, t = s/2 and Mills' ratio M,
//
//   q = φ(a − t) · [M(a − t) − M(a + t)],   dq/ds = φ(a − t).

namespace volcore {
namespace {

/// Enough independent registers to hide the latency of Horner's rule.
constexpr int kBatch = 8 * kLanes;
using Batch = Eigen::Array<double, kBatch, 1>;

constexpr int kSteps = 4;
constexpr double kLastStep = 3e-4;  // relative; the error left is about its fourth power
constexpr double kInverseRootTwoPi = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

template <size_t N>
Batch polynomial(const double (&highest_first)[N], const Batch& at) {
  Batch sum = Batch::Constant(highest_first[0]);
  for (size_t k = 1; k < N; ++k) sum = sum * at + highest_first[k];
  return sum;
}

/// Φ(−z)/φ(z) for z ≥ 0, to 2e-15: a least-squares fit of (z + 5)·M(z) in (z − 5)/(z + 5).
Batch mills_ratio(const Batch& z) {
  static constexpr double kFit[] = {
      1.2438634081493825e-08,  -5.953756645356006e-09,  -1.433574300721032e-07,
      7.491668711752483e-08,   1.0522229083670776e-06,  -8.11181650837092e-07,
      -6.911979736787043e-06,  9.95674809737557e-06,    4.1797428601017456e-05,
      -0.00012472725654441618, -0.00014882728803772562, 0.0013658566800617575,
      -0.001999963188539269,   -0.007503282377166035,   0.05212550256190948,
      -0.17325473413093562,    0.41364471572318195,     -0.7859110755445573,
      1.2415470615741033,      -1.6678665951889866,     1.9280810471531564};
  const Batch inverse = (z + 5).inverse();
  return inverse * polynomial(kFit, 1 - 10 * inverse);
}

struct TimeValue {
  Batch share, slope;
};

TimeValue time_value(const Batch& a, const Batch& t) {
  const Batch distance = (a - t).abs();
  const Batch slope = kInverseRootTwoPi * (-0.5 * distance.square()).exp();
  const Batch near = mills_ratio(distance), far = mills_ratio(a + t);
  const Batch outside = slope * (near - far), inside = 1 - slope * (near + far);
  return {(a >= t).select(outside, inside), slope};
}

/// Bachelier's volatility, in which a depends on L = ln(1 + |F − K| / time value) alone, turned
/// into Black's by a series in s. The ratio is a fit of (L/a)² to 2e-4. `gap` is |F − K|/min(F, K).
Batch first_guess(const Batch& x, const Batch& gap, const Batch& share) {
  static constexpr double kAbove[] = {4.296652e-05, 0.01196981, 0.1844346, 1.104096, 6.282968};
  static constexpr double kBelow[] = {8.589802e-05, 0.0228286, 0.1751078, 1};
  static constexpr double kSeries[] = {127.0 / 322560, 7.0 / 1920, 1.0 / 24, 1};
  constexpr double kAtTheMoney = 1e-9;  // keeps x/L from being 0/0
  const Batch level = (1 + gap.max(kAtTheMoney) / share).log();
  const Batch square = x.max(kAtTheMoney).square() * polynomial(kAbove, level) /
                       (polynomial(kBelow, level) * level.square());
  return square.sqrt() * polynomial(kSeries, square);
}

/// Slow and sure, for the extreme quotes on which the steps do not settle.
Batch bisect(const Batch& x, const Batch& share) {
  Batch low = Batch::Constant(1e-20), high = Batch::Constant(100);
  for (int halving = 0; halving < 58; ++halving) {
    const Batch s = (low * high).sqrt(), value = time_value(x / s, s / 2).share;
    low = (value < share).select(s, low);
    high = (value < share).select(high, s);
  }
  return high;
}

/// s, by Householder's steps of the third order. One is enough for most quotes.
Batch total_volatility(const Batch& gap, const Batch& share) {
  const Batch x = (1 + gap).log();
  Batch s = first_guess(x, gap, share), doubt = Batch::Ones();
  for (int step = 0; step < kSteps; ++step) {
    const Batch a = x / s, t = 0.5 * s;
    const auto [value, slope] = time_value(a, t);
    // Newton's step and the higher derivatives over the first, all in units of s.
    const Batch newton = (share - value) / (slope * s), second = a.square() - t.square();
    const Batch third = second.square() - 3 * a.square() - t.square();
    const Batch next = s + s * newton * (1 + 0.5 * second * newton) /
                               (1 + newton * (second + (1.0 / 6) * third * newton));
    const Batch size = newton.abs() * (1 + second.abs());
    if (step == 0) {
      s = next, doubt = size;
    } else {
      s = (doubt < kLastStep).select(s, next.abs());
      doubt = (doubt < kLastStep).select(doubt, size);
    }
    if (doubt.maxCoeff<Eigen::PropagateNaN>() < kLastStep) return s;
    s = s.abs();
  }
  return (doubt < kLastStep).select(s, bisect(x, share));
}

/// Up to `kBatch` values from `first`, padded with ones.
Batch load(const VectorView& values, Index first) {
  if (first + kBatch <= values.size()) return values.segment<kBatch>(first);
  Batch batch = Batch::Ones();
  batch.head(values.size() - first) = values.tail(values.size() - first);
  return batch;
}

/// A batch of contracts, reduced as above.
struct Reduced {
  Reduced(const Contracts& contracts, Index first)
      : count(std::min<Index>(kBatch, contracts.forward.size() - first)),
        years(load(contracts.years, first)) {
    const Batch forward = load(contracts.forward, first), strike = load(contracts.strike, first);
    Batch side = Batch::Ones();
    for (Index i = 0; i < count; ++i) side(i) = 2 * contracts.is_call(first + i) - 1;
    intrinsic = (side * (forward - strike)).max(0.0);
    lesser = forward.min(strike);
    gap = (forward - strike).abs() / lesser;
  }

  bool is_sound(Index i) const { return lesser(i) > 0 && gap(i) < INFINITY; }

  Index count;
  Batch years, intrinsic, lesser, gap;
};

}  // namespace

void black_price(const Contracts& contracts, const VectorView& volatility, Eigen::Ref<Vector> out) {
  for (Index first = 0; first < out.size(); first += kBatch) {
    const Reduced batch(contracts, first);
    const Batch s = load(volatility, first) * batch.years.sqrt();
    const Batch share = time_value((1 + batch.gap).log() / s, 0.5 * s).share;
    for (Index i = 0; i < batch.count; ++i) {
      const double extra = s(i) > 0 ? batch.lesser(i) * share(i) : 0;
      out(first + i) = batch.is_sound(i) && s(i) >= 0 ? batch.intrinsic(i) + extra : NAN;
    }
  }
}

void implied_volatility(const Contracts& contracts, const VectorView& price, Eigen::Ref<Vector> out,
                        Eigen::Ref<PriceFaults> faults) {
  for (Index first = 0; first < out.size(); first += kBatch) {
    Reduced batch(contracts, first);
    Batch share = (load(price, first) - batch.intrinsic) / batch.lesser;
    for (Index i = 0; i < kBatch; ++i) {
      const bool has_terms = batch.is_sound(i) && batch.years(i) > 0 && batch.years(i) < INFINITY;
      PriceFault fault = kNoFault;
      if (!(has_terms && share(i) > 0 && share(i) < 1)) [[unlikely]] {
        fault = !has_terms || std::isnan(share(i)) ? kBadTerms
                : share(i) <= 0                    ? kNoTimeValue
                                                   : kAboveBound;
        batch.gap(i) = 0, share(i) = 0.1, batch.years(i) = NAN;  // an easy quote takes its place
      }
      if (i < batch.count) faults(first + i) = fault;
    }
    const Batch volatility = total_volatility(batch.gap, share) / batch.years.sqrt();
    out.segment(first, batch.count) = volatility.head(batch.count);
  }
}

}  // namespace volcore
