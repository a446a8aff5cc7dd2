#pragma once

#include "volcore/panels.hpp"

namespace volcore {

/// KᵀK, Kᵀy and yᵀy for a window of consecutive points, where K is the kernel among those points.
/// Rows keep their numbers in the whole run of points, so the window can slide without moving them.
class NormalEquations {
 public:
  /// Starts afresh on points 0 … `count` − 1. `kernel` and `targets` cover the whole run, and must
  /// outlive this object's use.
  void reset(const Panels& kernel, const double* targets, Index count);

  /// Moves the window forward to start at `first`, in time proportional to the step.
  void slide_to(Index first);

  Index first() const { return first_; }
  Index count() const { return count_; }
  const LowerPanels& gram() const { return gram_; }
  double moment(Index point) const { return moment_[point]; }
  double target_squares() const;

 private:
  Strip panel_moment(Index i, Index first, Index count) const;
  void compute_panels_from(Index fresh);

  const Panels* kernel_ = nullptr;
  const double* targets_ = nullptr;
  Index first_ = 0, count_ = 0;
  LowerPanels gram_;
  Vector moment_;
};

}  // namespace volcore
