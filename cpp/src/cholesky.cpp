#include "volcore/cholesky.hpp"

#include <cmath>

namespace volcore {
namespace {

// The steps that differ between real and complex matrices, as overloads.

struct ComplexStrip {
  Strip re, im;

  Complex operator[](int row) const { return {re[row], im[row]}; }
  void operator*=(Complex z) {
    const Strip product = re * z.real() - im * z.imag();
    im = re * z.imag() + im * z.real();
    re = product;
  }
};

using RealPlanes = std::array<LowerPanels, 1>;
using ComplexPlanes = std::array<LowerPanels, 3>;

EIGEN_ALWAYS_INLINE void subtract_scaled(Strip& from, const Strip& strip, double factor) {
  from -= strip * factor;
}
EIGEN_ALWAYS_INLINE void subtract_scaled(ComplexStrip& from, const ComplexStrip& strip, Complex z) {
  from.re = from.re - strip.re * z.real() + strip.im * z.imag();
  from.im = from.im - strip.re * z.imag() - strip.im * z.real();
}

double dot(const Strip& a, const Strip& b) { return (a * b).sum(); }
Complex dot(const ComplexStrip& a, const ComplexStrip& b) {
  return {(a.re * b.re - a.im * b.im).sum(), (a.re * b.im + a.im * b.re).sum()};
}

void set(Strip& strip, int row, double value) { strip[row] = value; }
void set(ComplexStrip& strip, int row, Complex z) {
  strip.re[row] = z.real();
  strip.im[row] = z.imag();
}

double inverse_root(double pivot) { return pivot > 0 ? std::sqrt(pivot) * (1 / pivot) : 0; }
Complex inverse_root(Complex pivot) {
  const double size = std::sqrt(pivot.real() * pivot.real() + pivot.imag() * pivot.imag());
  const double root = std::sqrt((size + pivot.real()) / 2);
  return root > 0 ? Complex(root, -pivot.imag() / (2 * root)) / size : 0;
}

Strip load(const RealPlanes& planes, Index i, Index column) { return planes[0].panel(i)[column]; }
ComplexStrip load(const ComplexPlanes& planes, Index i, Index column) {
  return {planes[0].panel(i)[column], planes[2].panel(i)[column]};
}

void store(RealPlanes& planes, Index i, Index column, const Strip& strip) {
  planes[0].panel(i)[column] = strip;
}
void store(ComplexPlanes& planes, Index i, Index column, const ComplexStrip& strip) {
  planes[0].panel(i)[column] = strip.re;
  planes[1].panel(i)[column] = strip.re + strip.im;
  planes[2].panel(i)[column] = strip.im;
}

/// Takes the first `depth` columns' share out of tile (i, j).
EIGEN_ALWAYS_INLINE void update(RealPlanes& planes, Index i, Index j, Index depth) {
  planes[0].tile(i, j) -= panel_product(planes[0].panel(i), planes[0].panel(j), depth);
}
EIGEN_ALWAYS_INLINE void update(ComplexPlanes& planes, Index i, Index j, Index depth) {
  Tile parts[3];
  for (int p = 0; p < 3; ++p)
    parts[p] = panel_product(planes[p].panel(i), planes[p].panel(j), depth);
  planes[0].tile(i, j) -= parts[0] - parts[2];
  planes[2].tile(i, j) -= parts[1] - parts[0] - parts[2];
}

}  // namespace

template <class Scalar>
void Cholesky<Scalar>::resize(Index size) {
  size_ = size;
  for (auto& plane : planes_) plane.resize(size);
}

template <class Scalar>
void Cholesky<Scalar>::eliminate(Index count) {
  using Column = decltype(load(planes_, 0, 0));
  // L's diagonal holds reciprocals, so that no later step divides.
  const auto factor_diagonal = [&](Index j) {
    Column columns[kPanel];
    unrolled<kPanel>([&](auto c) {
      columns[c] = load(planes_, j, j * kPanel + c);
      unrolled<c>([&](int k) { subtract_scaled(columns[c], columns[k], columns[k][c]); });
      const Scalar inverse = j * kPanel + c < count ? inverse_root(columns[c][c]) : 0;
      columns[c] *= inverse;
      Column stored = columns[c];
      set(stored, c, inverse);
      store(planes_, j, j * kPanel + c, stored);
    });
  };
  const auto solve_below = [&](Index i, Index j) {
    const Index first = j * kPanel;
    Column columns[kPanel];
    Scalar diagonal[kPanel][kPanel];
    unrolled<kPanel>([&](auto c) {
      unrolled<c + 1>([&](int k) { diagonal[c][k] = (*this)(first + c, first + k); });
      columns[c] = load(planes_, i, first + c);
      unrolled<c>([&](int k) { subtract_scaled(columns[c], columns[k], diagonal[c][k]); });
      columns[c] *= diagonal[c][c];
    });
    unrolled<kPanel>([&](int c) { store(planes_, i, first + c, columns[c]); });
  };
  for_lower_tiles(0, panels_for(size_), [&](Index i, Index j) {
    update(planes_, i, j, std::min(j * kPanel, count));
    if (j * kPanel >= count) return;
    i == j ? factor_diagonal(j) : solve_below(i, j);
  });
}

template <class Scalar>
void Cholesky<Scalar>::back_substitute(Index count, Index right, std::vector<Scalar>& x) const {
  const Index rows = std::ssize(x);
  for (Index k = 0; k < count; ++k) x[k] = (*this)(right, k);
  for (Index i = panels_for(rows) - 1; i >= 0; --i) {
    const Index first = i * kPanel;
    for (Index row = std::min(first + kPanel, count) - 1; row >= first; --row) {
      const Scalar value = x[row] *= (*this)(row, row);
      for (Index k = first; k < row; ++k) x[k] -= (*this)(row, k) * value;
    }
    decltype(load(planes_, 0, 0)) solved;
    for (int r = 0; r < kPanel; ++r) set(solved, r, first + r < rows ? x[first + r] : 0);
    for (Index k = 0; k < std::min(first, count); ++k) x[k] -= dot(load(planes_, i, k), solved);
  }
}

template class Cholesky<double>;
template class Cholesky<Complex>;

}  // namespace volcore
