#pragma once

#include <span>

#include "volcore/cholesky.hpp"
#include "volcore/sparse_fit.hpp"

namespace volcore {

/// Where a batch of windows may lie: `slots` (a power of two) starts, `shift` points apart.
struct WindowGrid {
  Index length, shift, slots;
};

/// The ridge starts of overlapping windows, for little more than the price of one.
///
/// For symmetric K, (K² + λI)⁻¹Ky = Re (K + i√λI)⁻¹y. Unlike K², that matrix has the same entries
/// in every window. So the points common to all windows are eliminated once, then those common to
/// each half of them, and so on down. The order depends on the grid alone, so that no window's
/// result, to the last bit, depends on which later windows there are or on what they hold.
class SlidingRidge {
 public:
  /// One fit for each of the ascending `starts`, in the targets' own units.
  std::vector<SparseFit> solve(const Panels& kernel, const double* targets, const WindowGrid& grid,
                               std::span<const Index> starts);

 private:
  struct Level {
    Cholesky<Complex> matrix;   ///< A row for each of `points`, and one for the targets.
    std::vector<Index> points;  ///< Those eliminated here first, then the others in time order.
    Index eliminated = 0;
  };

  template <class Entry>
  void eliminate_common(size_t depth, std::span<const Index> points, const Entry& entry,
                        Index first, std::span<const Index> starts);
  SparseFit back_substitute(Index start) const;

  WindowGrid grid_{};
  std::vector<Level> levels_;
  std::vector<SparseFit> fits_;
};

}  // namespace volcore
