#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "volcore/interrupt.hpp"
#include "volcore/types.hpp"

// Matrices stored as panels of eight rows, each panel column by column. A product of two panels
// then reads memory in order and stays in registers, with none of the packing that a general
// routine repeats on every call. Each entry's arithmetic is the same whatever else the matrix
// holds.

namespace volcore {

inline constexpr int kPanel = 8;
using Strip = Eigen::Array<double, kPanel, 1>;  ///< One column of a panel.
using Tile = Eigen::Array<double, kPanel, kPanel>;

constexpr Index panels_for(Index rows) { return (rows + kPanel - 1) / kPanel; }

/// Calls `body(0)` … `body(Count - 1)` with no loop, so that small arrays can live in registers.
template <int Count, class Body>
EIGEN_ALWAYS_INLINE void unrolled(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (body(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, Count>());
}

/// Assign from this, not from the strip itself: gcc copies an object in half registers, and reading
/// those back whole stalls the pipeline.
inline auto lanes_of(const Strip& strip) { return Eigen::Map<const Strip>(strip.data()); }

/// Memory that is only ever grown, so that a reused matrix costs no page faults. Each strip fills
/// one cache line.
class StripBuffer {
 public:
  void reserve(Index strips) {
    if (strips <= capacity_) return;
    lines_.reset(new Line[strips]);
    capacity_ = strips;
  }
  Strip* data() const { return reinterpret_cast<Strip*>(lines_.get()); }

 private:
  struct alignas(sizeof(Strip)) Line {
    Strip strip;
  };
  std::unique_ptr<Line[]> lines_;
  Index capacity_ = 0;
};

/// A rectangular matrix in panels. Resizing leaves the contents undefined.
class Panels {
 public:
  void resize(Index rows, Index columns) {
    rows_ = rows;
    columns_ = columns;
    buffer_.reserve(panels_for(rows) * columns);
  }
  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Strip* panel(Index p) { return buffer_.data() + p * columns_; }
  const Strip* panel(Index p) const { return buffer_.data() + p * columns_; }
  double operator()(size_t row, size_t column) const {
    return panel(row / kPanel)[column][row % kPanel];
  }

 private:
  StripBuffer buffer_;
  Index rows_ = 0, columns_ = 0;
};

/// The tiles on and below the diagonal of a square matrix.
class LowerPanels {
 public:
  void resize(Index size) { buffer_.reserve(offset(panels_for(size))); }
  Strip* panel(Index p) { return buffer_.data() + offset(p); }
  const Strip* panel(Index p) const { return buffer_.data() + offset(p); }
  Eigen::Map<Tile> tile(Index i, Index j) { return Eigen::Map<Tile>(panel(i)[j * kPanel].data()); }
  const double& operator()(size_t row, size_t column) const {
    return panel(row / kPanel)[column].coeffRef(row % kPanel);
  }
  double& operator()(size_t row, size_t column) {
    return panel(row / kPanel)[column][row % kPanel];
  }

 private:
  static constexpr Index offset(Index p) { return p * (p + 1) * (kPanel / 2); }
  StripBuffer buffer_;
};

/// A·Bᵀ over `depth` columns of two panels. Eight accumulators fill the registers at every level.
[[gnu::flatten]] inline Tile panel_product(const Strip* a, const Strip* b, Index depth) {
  Tile product;
  for (int first = 0; first < kPanel; first += kLanes) {
    Strip sums[kLanes];
    unrolled<kLanes>([&](int c) { sums[c].setZero(); });
#pragma GCC unroll 2
    for (Index k = 0; k < depth; ++k)
      unrolled<kLanes>([&](int c) { sums[c] += a[k] * b[k][first + c]; });
    unrolled<kLanes>([&](int c) { product.col(first + c) = sums[c]; });
  }
  return product;
}

/// Visits each tile (i, j ≤ i) of panels `first` … `stop` − 1 after (j, j) and all those to its
/// left. A large matrix is walked in bands of columns that stay in cache.
template <class Visit>
void for_lower_tiles(Index first, Index stop, const Visit& visit) {
  const Index band = stop - first > 128 ? 16 : 1;
  for (Index left = first; left < stop; left += band) {
    for (Index i = left; i < stop; ++i) {
      for (Index j = left; j < std::min(left + band, i + 1); ++j) visit(i, j);
      if (band > 1) check_interrupt();
    }
  }
}

}  // namespace volcore
