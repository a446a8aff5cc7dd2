#include "volcore/cholesky.hpp"

#include <cmath>
#include <span>

namespace volcore {
namespace {

// The steps that differ between real and complex matrices, as overloads.

struct ComplexStrip {
  Strip re, im;

  Complex operator[](int row) const { return {re[row], im[row]}; }
  void operator*=(Complex z) {
    const Strip product = re * z.real() - im * z.imag();
    im = re * z.imag() + im * z.real();
    re = lanes_of(product);
  }
};

using RealPlanes = std::array<LowerPanels, 1>;
using ComplexPlanes = std::array<LowerPanels, 3>;

void subtract_scaled(Strip& from, const Strip& strip, double factor) { from -= strip * factor; }
void subtract_scaled(ComplexStrip& from, const ComplexStrip& strip, Complex z) {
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

void load(const RealPlanes& planes, Index i, Index column, Strip& strip) {
  strip = lanes_of(planes[0].panel(i)[column]);
}
void load(const ComplexPlanes& planes, Index i, Index column, ComplexStrip& strip) {
  strip.re = lanes_of(planes[0].panel(i)[column]);
  strip.im = lanes_of(planes[2].panel(i)[column]);
}

void store(RealPlanes& planes, Index i, Index column, const Strip& strip) {
  planes[0].panel(i)[column] = lanes_of(strip);
}
void store(ComplexPlanes& planes, Index i, Index column, const ComplexStrip& strip) {
  planes[0].panel(i)[column] = lanes_of(strip.re);
  planes[1].panel(i)[column] = strip.re + strip.im;
  planes[2].panel(i)[column] = lanes_of(strip.im);
}

/// Takes the first `depth` columns' share out of tile (i, j).
[[gnu::flatten]] void update(RealPlanes& planes, Index i, Index j, Index depth) {
  planes[0].tile(i, j) -= panel_product(planes[0].panel(i), planes[0].panel(j), depth);
}
[[gnu::flatten]] void update(ComplexPlanes& planes, Index i, Index j, Index depth) {
  const auto product = [&](const LowerPanels& plane) {
    return panel_product(plane.panel(i), plane.panel(j), depth);
  };
  const Tile reals = product(planes[0]), sums = product(planes[1]),
             imaginaries = product(planes[2]);
  planes[0].tile(i, j) -= reals - imaginaries;
  planes[2].tile(i, j) -= sums - reals - imaginaries;
}

template <class Scalar>
using StripOf = std::conditional_t<std::is_same_v<Scalar, Complex>, ComplexStrip, Strip>;

}  // namespace

template <class Scalar>
void Cholesky<Scalar>::resize(Index size) {
  size_ = size;
  for (auto& plane : planes_) plane.resize(size);
}

template <class Scalar>
[[gnu::flatten]] void Cholesky<Scalar>::factor_diagonal(Index j, Index count) {
  const Index first = j * kPanel;
  StripOf<Scalar> columns[kPanel];
  Scalar inverses[kPanel];
  unrolled<kPanel>([&](auto c) {
    load(planes_, j, first + c, columns[c]);
    unrolled<c>([&](int k) { subtract_scaled(columns[c], columns[k], columns[k][c]); });
    inverses[c] = first + c < count ? inverse_root(columns[c][c]) : 0;
    columns[c] *= inverses[c];
  });
  unrolled<kPanel>([&](int c) {
    set(columns[c], c, inverses[c]);  // so that no later step divides
    store(planes_, j, first + c, columns[c]);
  });
}

template <class Scalar>
[[gnu::flatten]] void Cholesky<Scalar>::solve_below(Index i, Index j) {
  const auto diagonal = [&](int row, int column) {
    const auto in = [&](const LowerPanels& plane) {
      return plane.panel(j)[j * kPanel + column][row];
    };
    if constexpr (kComplex)
      return Complex(in(planes_[0]), in(planes_[2]));
    else
      return in(planes_[0]);
  };
  StripOf<Scalar> columns[kPanel];
  unrolled<kPanel>([&](auto c) {
    load(planes_, i, j * kPanel + c, columns[c]);
    unrolled<c>([&](int k) { subtract_scaled(columns[c], columns[k], diagonal(c, k)); });
    columns[c] *= diagonal(c, c);
  });
  unrolled<kPanel>([&](int c) { store(planes_, i, j * kPanel + c, columns[c]); });
}

template <class Scalar>
void Cholesky<Scalar>::eliminate(Index count) {
  for_lower_tiles(0, panels_for(size_), [&](Index i, Index j) {
    update(planes_, i, j, std::min(j * kPanel, count));
    if (j * kPanel >= count) return;
    i == j ? factor_diagonal(j, count) : solve_below(i, j);
  });
}

template <class Scalar>
[[gnu::flatten]] void Cholesky<Scalar>::back_substitute(Index count, Index right,
                                                        std::vector<Scalar>& x) const {
  const Index rows = std::ssize(x);
  for (Index k = 0; k < count; ++k) x[k] = (*this)(right, k);
  for (Index i = panels_for(rows) - 1; i >= 0; --i) {
    const Index first = i * kPanel;
    for (Index row = std::min(first + kPanel, count) - 1; row >= first; --row) {
      const Scalar value = x[row] *= (*this)(row, row);
      for (Index k = first; k < row; ++k) x[k] -= (*this)(row, k) * value;
    }
    const auto known = std::span(x).subspan(first, std::min<Index>(kPanel, rows - first));
    if (std::ranges::all_of(known, [](Scalar value) { return value == Scalar(0); })) continue;
    StripOf<Scalar> solved, column;
    for (int r = 0; r < kPanel; ++r) set(solved, r, r < std::ssize(known) ? known[r] : 0);
    for (Index k = 0; k < std::min(first, count); ++k) {
      load(planes_, i, k, column);
      x[k] -= dot(column, solved);
    }
  }
}

template class Cholesky<double>;
template class Cholesky<Complex>;

}  // namespace volcore
