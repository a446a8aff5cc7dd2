#pragma once

#include <array>
#include <complex>
#include <type_traits>
#include <vector>

#include "volcore/panels.hpp"

namespace volcore {

using Complex = std::complex<double>;

/// A = L·Lᵀ in place, without pivoting. A is real and positive definite, or complex symmetric with
/// positive definite real and imaginary parts, for which this is stable too (Higham 1998).
///
/// A right-hand side is one more row of A, below the unknowns: eliminating them solves forward.
template <class Scalar>
class Cholesky {
 public:
  static constexpr bool kComplex = std::is_same_v<Scalar, Complex>;

  /// Makes room for `size` rows. The caller fills the lower triangle, and the padding with zeros.
  void resize(Index size);
  LowerPanels& real() { return planes_[0]; }
  LowerPanels& imaginary() { return planes_.back(); }

  Scalar operator()(Index row, Index column) const {
    if constexpr (kComplex)
      return {planes_[0](row, column), planes_[2](row, column)};
    else
      return planes_[0](row, column);
  }

  /// Factors the first `count` columns, and leaves the Schur complement in the rest. `count` is a
  /// multiple of the panel height or lies in the last panel. An unknown whose pivot is lost to
  /// rounding is dropped: it solves to zero.
  void eliminate(Index count);

  /// Solves for the first `count` of `x`, given the rest of it, with row `right` as the right-hand
  /// side. Any leading block of the eliminated unknowns may be solved for on its own.
  void back_substitute(Index count, Index right, std::vector<Scalar>& x) const;

 private:
  void factor_diagonal(Index j, Index count);
  void solve_below(Index i, Index j);

  /// The real part; for complex A also the sum of the parts, and the imaginary part. With the sum,
  /// a complex product takes three real ones.
  std::array<LowerPanels, kComplex ? 3 : 1> planes_;
  Index size_ = 0;
};

}  // namespace volcore
