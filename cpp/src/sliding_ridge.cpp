#include "volcore/sliding_ridge.hpp"

#include <bit>
#include <numeric>

#include "volcore/nprvm.hpp"

namespace volcore {
namespace {

/// What a level leaves to those below it: the Schur complement on its remaining rows.
struct Remainder {
  const Cholesky<Complex>& matrix;
  Index offset;

  Complex operator()(Index row, Index column) const {
    return matrix(offset + row, offset + column);
  }
};

}  // namespace

std::vector<SparseFit> SlidingRidge::solve(const Panels& kernel, const double* targets,
                                           const WindowGrid& grid, std::span<const Index> starts) {
  grid_ = grid;
  levels_.resize(std::bit_width(size_t(grid.slots)));
  fits_.clear();
  const Index size = kernel.rows();
  std::vector<Index> points(size);
  std::iota(points.begin(), points.end(), 0);
  const double damping = std::sqrt(kRidge);
  const auto entry = [&](Index row, Index column) {
    if (row == size) return Complex(column < size ? targets[column] : 0);
    return Complex(kernel(row, column), row == column ? damping : 0);
  };
  eliminate_common(0, points, entry, 0, starts);
  return std::move(fits_);
}

/// Handles the windows `starts`, which lie in this depth's share of the slots, from `first` on.
/// `entry` reads the lower triangle of a matrix on `points`, with the targets as one more row.
template <class Entry>
void SlidingRidge::eliminate_common(size_t depth, std::span<const Index> points, const Entry& entry,
                                    Index first, std::span<const Index> starts) {
  if (starts.empty()) return;
  const Index slots = grid_.slots >> depth;
  const auto position = [&](Index point) -> Index {
    return std::ranges::lower_bound(points, point) - points.begin();
  };
  const Index begin = position(starts.front()), end = position(starts.back() + grid_.length);
  const Index common = position(first + (slots - 1) * grid_.shift);
  Level& level = levels_[depth];
  level.eliminated = position(first + grid_.length) - common;
  if (slots > 1) level.eliminated -= level.eliminated % kPanel;

  std::vector<Index> order(end - begin);
  std::iota(order.begin(), order.end(), begin);
  const auto moved = order.begin() + (common - begin);
  std::rotate(order.begin(), moved, moved + level.eliminated);
  level.points.clear();
  for (const Index i : order) level.points.push_back(points[i]);
  order.push_back(std::ssize(points));

  const Index size = std::ssize(order);
  level.matrix.resize(size);
  for (Index p = 0; p < panels_for(size); ++p) {
    Strip *real = level.matrix.real().panel(p), *imaginary = level.matrix.imaginary().panel(p);
    for (Index c = 0; c < (p + 1) * kPanel; ++c) {
      for (Index r = 0, row = p * kPanel; r < kPanel; ++r, ++row) {
        Complex value = 0;
        if (c <= row && row < size)
          value = entry(std::max(order[row], order[c]), std::min(order[row], order[c]));
        real[c][r] = value.real();
        imaginary[c][r] = value.imag();
      }
    }
  }
  level.matrix.eliminate(level.eliminated);

  if (slots == 1) return fits_.push_back(back_substitute(first));
  const Index middle = first + slots / 2 * grid_.shift;
  const size_t early = std::ranges::lower_bound(starts, middle) - starts.begin();
  const auto left = std::span<const Index>(level.points).subspan(level.eliminated);
  const Remainder remainder{level.matrix, level.eliminated};
  eliminate_common(depth + 1, left, remainder, first, starts.first(early));
  eliminate_common(depth + 1, left, remainder, middle, starts.subspan(early));
}

SparseFit SlidingRidge::back_substitute(Index start) const {
  const Index stop = start + grid_.length;
  std::vector<Complex> solution(stop), x;
  for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
    x.clear();
    for (const Index point : level->points)
      if (point < stop) x.push_back(solution[point]);
    level->matrix.back_substitute(level->eliminated, std::ssize(level->points), x);
    for (Index i = 0; i < level->eliminated; ++i) solution[level->points[i]] = x[i];
  }
  SparseFit fit;
  fit.weights.resize(grid_.length);
  for (Index point = start; point < stop; ++point) {
    fit.kept.push_back(point);
    fit.weights[point - start] = solution[point].real();
    // The residual y − Kw is −√λ times the imaginary part.
    fit.noise_variance += kRidge * std::pow(solution[point].imag(), 2) / grid_.length;
  }
  return fit;
}

}  // namespace volcore
