#include "volcore/kernel.hpp"

namespace volcore {
namespace {

/// Points in panels, scaled so that a squared distance is minus the exponent. Moving the origin to
/// one of the points first keeps a large common offset from costing digits.
Panels scaled_points(const RowMatrixView& points, const RowMatrixView& origin, double width) {
  const double scale = 1 / (std::sqrt(2.0) * width);
  Panels panels;
  panels.resize(points.rows(), points.cols());
  for (Index row = 0; row < panels_for(points.rows()) * kPanel; ++row)
    for (Index k = 0; k < points.cols(); ++k)
      panels.panel(row / kPanel)[k][row % kPanel] =
          row < points.rows() ? (points(row, k) - origin(0, k)) * scale : 0;
  return panels;
}

/// Entry (r, c) is the kernel between point r of panel `a` and point c of panel `b`.
Tile kernel_tile(const Strip* a, const Strip* b, Index dimension) {
  Tile distances;
  for (int first = 0; first < kPanel; first += kLanes) {
    Strip sums[kLanes];
    unrolled<kLanes>([&](int c) { sums[c].setZero(); });
    for (Index k = 0; k < dimension; ++k)
      unrolled<kLanes>([&](int c) { sums[c] += (a[k] - b[k][first + c]).square(); });
    unrolled<kLanes>([&](int c) { distances.col(first + c) = sums[c]; });
  }
  Tile tile = (-distances).max(kSmallestExponent).exp();
  for (int i = 0; i < tile.size(); ++i) tile(i) = -distances(i) < kSmallestExponent ? 0 : tile(i);
  return tile;
}

/// Calls `put(i, j, tile)` for every tile of K(a, a).
template <class Put>
void symmetric_tiles(const RowMatrixView& a, double width, const Put& put) {
  const Panels points = scaled_points(a, a, width);
  for_lower_tiles(0, panels_for(a.rows()), [&](Index i, Index j) {
    Tile tile = kernel_tile(points.panel(i), points.panel(j), a.cols());
    put(i, j, tile);
    if (i == j) return;
    tile.transposeInPlace();
    put(j, i, tile);
  });
}

/// Writes tile (i, j) of the transpose of `out`, as far as it lies inside.
void put_transposed(Eigen::Ref<RowMatrix>& out, Index i, Index j, const Tile& tile) {
  const Index row = j * kPanel, column = i * kPanel;
  const Index rows = out.rows() - row, columns = out.cols() - column;
  if (rows >= kPanel && columns >= kPanel) {
    out.block<kPanel, kPanel>(row, column) = tile.transpose();
    return;
  }
  auto edge =
      out.block(row, column, std::min<Index>(rows, kPanel), std::min<Index>(columns, kPanel));
  edge = tile.transpose().topLeftCorner(edge.rows(), edge.cols());
}

}  // namespace

void gaussian_kernel(const RowMatrixView& a, const RowMatrixView& b, double width,
                     Eigen::Ref<RowMatrix> out) {
  if (out.size() == 0) return;
  const Panels left = scaled_points(a, b, width), right = scaled_points(b, b, width);
  for (Index j = 0; j < panels_for(a.rows()); ++j) {
    for (Index i = 0; i < panels_for(b.rows()); ++i)
      put_transposed(out, i, j, kernel_tile(right.panel(i), left.panel(j), a.cols()));
    check_interrupt();
  }
}

void gaussian_kernel(const RowMatrixView& a, double width, Eigen::Ref<RowMatrix> out) {
  symmetric_tiles(a, width, [&](Index i, Index j, const Tile& t) { put_transposed(out, i, j, t); });
}

void gaussian_kernel(const RowMatrixView& a, double width, Panels& out) {
  const Index size = a.rows(), padded = panels_for(size) * kPanel;
  out.resize(size, padded);
  symmetric_tiles(a, width, [&](Index i, Index j, const Tile& tile) {
    Eigen::Map<Tile>(out.panel(i)[j * kPanel].data()) = tile;
  });
  for (Index column = 0; column < padded; ++column)
    out.panel(padded / kPanel - 1)[column].tail(padded - size) = 0;
}

Vector kernel_sum(const RowMatrixView& a, const RowMatrixView& centres, const VectorView& weights,
                  double width) {
  if (centres.rows() == 0) return Vector::Zero(a.rows());
  const Panels left = scaled_points(a, centres, width);
  const Panels right = scaled_points(centres, centres, width);
  Vector sums(panels_for(a.rows()) * kPanel);
  for (Index i = 0; i < panels_for(a.rows()); ++i) {
    Strip sum = Strip::Zero();
    for (Index j = 0; j < panels_for(centres.rows()); ++j) {
      const Tile tile = kernel_tile(left.panel(i), right.panel(j), a.cols());
      for (Index c = 0; c < kPanel && j * kPanel + c < weights.size(); ++c)
        sum += tile.col(c) * weights[j * kPanel + c];
    }
    sums.segment<kPanel>(i * kPanel) = sum;
    if (i % 64 == 63) check_interrupt();
  }
  return sums.head(a.rows());
}

}  // namespace volcore
