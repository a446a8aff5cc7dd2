#include "volcore/lag_filter.hpp"

#include <algorithm>
#include <array>

namespace volcore {
namespace {

using Four = Eigen::Array4d;
using Wide = Eigen::Array<double, 2 * kLanes, 1>;  // two registers, so that their sums overlap
constexpr Index kWide = Wide::SizeAtCompileTime;

/// Calls `body` with `count` ≤ `Max` as a compile-time constant, so that its loops unroll.
template <int Max, class Body>
void with_constant(Index count, const Body& body) {
  if (count == Max) {
    body.template operator()<Max>();
  } else if constexpr (Max > 0) {
    with_constant<Max - 1>(count, body);
  }
}

/// Runs `blocks` blocks of four from `in` and `out` on, up (`Way` = 1) or down (−1) in time.
template <int Order, int Way>
EIGEN_DONT_INLINE void recur(const double* numerator, const double* denominator, const double* in,
                             double* out, Index blocks) {
  const Eigen::Array<double, 3 * Order + 1, 1> taps(numerator);
  std::array<Four, Order + 1> earlier;
  std::array<double, Order + 1> poles;
  for (int k = 1; k <= Order; ++k) {
    earlier[k] = Four::Map(out - 4 * k * Way);
    poles[k] = denominator[k];
  }
  for (; blocks > 0; --blocks, in += 4 * Way, out += 4 * Way) {
    Four sum = Four::Map(in);
#pragma GCC unroll 16
    for (int k = 1; k <= 3 * Order; ++k) sum += taps[k] * Four::Map(in - k * Way);
#pragma GCC unroll 16
    for (int k = Order; k > 0; --k) sum -= poles[k] * earlier[k];
    Four::Map(out) = earlier[0] = sum;
#pragma GCC unroll 16
    for (int k = Order; k > 0; --k) earlier[k] = earlier[k - 1];
  }
}

/// A recursion whose slopes vary, over `blocks` blocks of four from row `t`, up or down in time.
template <int Order, int Way>
void recur_varying(const std::vector<Sequence>& slopes, double* x, Index t, Index blocks) {
  std::array<const double*, Order + 1> slope;
  std::array<double, Order + 1> earlier{};
  for (int k = 1; k <= Order; ++k) slope[k] = slopes[k - 1].data() - (Way > 0 ? k : 0);
  for (; blocks > 0; --blocks) {
    [[maybe_unused]] double gain = 1, own = 0;
#pragma GCC unroll 4
    for (int day = 0; day < 4; ++day, t += Way) {
      if constexpr (Order == 1) {  // each day of a block waits only on the block before
        gain = day ? gain * slope[1][t] : slope[1][t];
        own = day ? own * slope[1][t] + x[t] : x[t];
        x[t] = earlier[0] = own + gain * earlier[1];
        if (day == 3) earlier[1] = earlier[0];
      } else {
        earlier[0] = x[t];
        for (int k = Order; k > 0; --k) earlier[0] += slope[k][t] * earlier[k];
        for (int k = Order; k > 0; --k) earlier[k] = earlier[k - 1];
        x[t] = earlier[0];
      }
    }
  }
}

}  // namespace

InverseFilter::InverseFilter(const SmallVector& polynomial)
    : numerator_(SmallVector::Ones(1)), denominator_(polynomial) {
  const Index order = polynomial.size() - 1;
  if (order == 1) {  // the usual case, of which a search makes many
    const double root = -polynomial[1], square = root * root;
    numerator_ = Eigen::Vector4d(1, root, square, root * square);
    denominator_[1] = -square * square;
    return;
  }
  for (const Index stride : {1, 2}) {  // c(z) c(−z) is a polynomial in z²
    SmallVector mirrored = denominator_, spread = SmallVector::Zero(stride * order + 1);
    for (Index k = 1; k <= order; k += 2) mirrored[k] = -mirrored[k];
    for (Index k = 0; k <= order; ++k) spread[stride * k] = mirrored[k];
    numerator_ = multiply(numerator_, spread);
    const SmallVector even = multiply(denominator_, mirrored);
    for (Index k = 0; k <= order; ++k) denominator_[k] = even[2 * k];
  }
}

void InverseFilter::forward(const Sequence& in, Sequence& out, Index begin, Index end) const {
  with_constant<kMaxLag>(denominator_.size() - 1, [&]<int Order>() {
    recur<Order, 1>(numerator_.data(), denominator_.data(), in.data() + begin, out.data() + begin,
                    (end - begin + 3) / 4);
  });
  out.cut(end);
}

void InverseFilter::backward(const Sequence& in, Sequence& out, Index end) const {
  const Index blocks = (end + 3) / 4, last = 4 * (blocks - 1);
  out.cut(end);
  with_constant<kMaxLag>(denominator_.size() - 1, [&]<int Order>() {
    recur<Order, -1>(numerator_.data(), denominator_.data(), in.data() + last, out.data() + last,
                     blocks);
  });
}

void recur_forward(const std::vector<Sequence>& slopes, Sequence& x, Index size) {
  with_constant<kMaxLag>(slopes.size(), [&]<int Order>() {
    recur_varying<Order, 1>(slopes, x.data(), 0, (size + 3) / 4);
  });
  x.cut(size);
}

void recur_backward(const std::vector<Sequence>& slopes, Sequence& x, Index size) {
  const Index blocks = (size + 3) / 4;
  with_constant<kMaxLag>(slopes.size(), [&]<int Order>() {
    recur_varying<Order, -1>(slopes, x.data(), 4 * blocks - 1, blocks);
  });
}

Vector correlate(const VectorView& taps, const VectorView& in, Index size) {
  // Taps that lie a register apart read the same registers of `in`, so each load serves several.
  constexpr int kSums = 8, kTaps = 4, kRows = kSums * kLanes, kStride = kTaps * kLanes;
  const auto padded = [](const VectorView& values, Index length) {
    Vector result = Vector::Zero(std::max(length, values.size()));
    result.head(values.size()) = values;
    return result;
  };
  const Vector weights = padded(taps, taps.size() + kStride);
  const Vector source = padded(in, size + kRows + weights.size());
  Vector out(size + kRows);
  const Index zeros =
      std::find_if(in.begin(), in.end(), [](double x) { return x != 0; }) - in.begin();
  for (Index t = 0; t < size; t += kRows) {
    std::array<Lanes, kSums> sums;
    sums.fill(Lanes::Zero());
    const Index first = std::max<Index>(zeros - t - kRows, 0) / kStride * kStride;
    for (Index group = first; group < std::min(taps.size(), in.size() - t); group += kStride) {
#pragma GCC unroll 1
      for (Index k = group; k < group + kLanes; ++k) {
#pragma GCC unroll 16
        for (int i = 0; i < kSums + kTaps - 1; ++i) {
          const Lanes values = Lanes::Map(source.data() + t + k + i * kLanes);
#pragma GCC unroll 4
          for (int j = 0; j < kTaps; ++j)
            if (i >= j && i - j < kSums) sums[i - j] += weights[k + j * kLanes] * values;
        }
      }
    }
    for (int i = 0; i < kSums; ++i) Lanes::Map(out.data() + t + i * kLanes) = sums[i];
  }
  return out.head(size);
}

void convolve(const SmallVector& taps, const double* in, Sequence& out, Index size) {
  with_constant<2 * kMaxLag>(taps.size(), [&]<int Count>() {
    const Eigen::Array<double, Count, 1> weights = taps;
    const double* source = in;
    for (double *target = out.data(), *end = target + size; target < end; target += kWide) {
      Wide sum = Wide::Zero();
#pragma GCC unroll 16
      for (int k = 0; k < Count; ++k) sum += weights[k] * Wide::Map(source - k);
      Wide::Map(target) = sum;
      source += kWide;
    }
  });
  out.cut(size);
}

SmallVector lagged_products(const double* a, const double* b, Index size, Index lags) {
  SmallVector products(lags);
  const Index whole = size - size % kWide;
  with_constant<kMaxLag>(lags, [&]<int Count>() {
    std::array<Wide, Count> sums;
    sums.fill(Wide::Zero());
    for (Index t = 0; t < whole; t += kWide) {
#pragma GCC unroll 16
      for (int k = 0; k < Count; ++k) sums[k] += Wide::Map(a + t) * Wide::Map(b + t - k);
    }
    for (int k = 0; k < Count; ++k) products[k] = sums[k].sum();
  });
  for (Index t = whole; t < size; ++t)
    for (Index k = 0; k < lags; ++k) products[k] += a[t] * b[t - k];
  return products;
}

SmallVector multiply(const SmallVector& a, const SmallVector& b) {
  SmallVector product = SmallVector::Zero(a.size() + b.size() - 1);
  for (Index i = 0; i < a.size(); ++i)
    for (Index j = 0; j < b.size(); ++j) product[i + j] += a[i] * b[j];
  return product;
}

}  // namespace volcore
