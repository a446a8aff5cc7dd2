#pragma once

#include <vector>

#include "volcore/minimise.hpp"
#include "volcore/types.hpp"

namespace volcore {

/// The highest degree of a lag polynomial.
inline constexpr int kMaxLag = 5;

/// A sequence with zeros on either side, so that filters may read past its ends.
class Sequence {
 public:
  static constexpr Index kMargin = 8 * kMaxLag;

  explicit Sequence(Index size) : size_(size), padded_(Vector::Zero(size + 2 * kMargin)) {}

  double* data() { return padded_.data() + kMargin; }
  const double* data() const { return padded_.data() + kMargin; }
  double& operator[](Index t) { return data()[t]; }
  double operator[](Index t) const { return data()[t]; }
  auto values() { return padded_.segment(kMargin, size_); }
  auto values() const { return padded_.segment(kMargin, size_); }

  auto array() { return Eigen::ArrayXd::Map(data(), size_); }

  /// Row t holds the value of row t − `lag`.
  auto lagged(Index lag) const { return Eigen::ArrayXd::Map(data() - lag, size_); }

  /// Sets the `kMaxLag` values before the first. The filters below need them to be zero.
  void precede_with(double value) { padded_.segment(kMargin - kMaxLag, kMaxLag).fill(value); }

  /// Makes the sequence read as if it ended before `end`.
  void cut(Index end) { padded_.segment(kMargin + end, kMargin).setZero(); }

 private:
  Index size_;
  Vector padded_;
};

/// Solves c(B) out = in, for the lag operator B and a polynomial c with c₀ = 1.
///
/// A plain recursion waits on its last result at every step. Here 1/c(B) is rewritten as
/// n(B)/d(B⁴), where d's roots are the fourth powers of c's, so four steps go at once.
class InverseFilter {
 public:
  explicit InverseFilter(const SmallVector& polynomial);

  /// Fills `out` from `begin`, a multiple of 4, to `end`, going on from its earlier values.
  void forward(const Sequence& in, Sequence& out, Index begin, Index end) const;

  /// The transpose: the same recursion from `end` down to 0. `in` must be cut at `end`.
  void backward(const Sequence& in, Sequence& out, Index end) const;

 private:
  SmallVector numerator_, denominator_;
};

/// x[t] += Σₖ slopes[k − 1][t − k] x[t − k] for t < `size`, in place and in order of time.
void recur_forward(const std::vector<Sequence>& slopes, Sequence& x, Index size);

/// The transpose: x[t] += Σₖ slopes[k − 1][t] x[t + k], from the end down. `x` must be cut there.
void recur_backward(const std::vector<Sequence>& slopes, Sequence& x, Index size);

/// Σₖ taps[k] in[t + k] for each t < `size`, for long filters. `in` reads as zero past its end, and
/// zeros at its start cost nothing.
Vector correlate(const VectorView& taps, const VectorView& in, Index size);

/// out[t] = Σₖ taps[k] in[t − k] for t < `size`, with at most 2 `kMaxLag` taps.
void convolve(const SmallVector& taps, const double* in, Sequence& out, Index size);

/// Σₜ a[t] b[t − k] over t < `size`, for each k < `lags` ≤ `kMaxLag`.
SmallVector lagged_products(const double* a, const double* b, Index size, Index lags);

/// The product of two polynomials.
SmallVector multiply(const SmallVector& a, const SmallVector& b);

}  // namespace volcore
