#pragma once

#include "volcore/nprvm.hpp"

namespace volcore {

/// Window w trains on `length` points from w · `shift`, and forecasts from the next `days` inputs.
struct SlidingPlan {
  Index length, shift, days;
  Vector widths;  ///< Per window. Nearby windows with equal widths share nearly all their work.
  Vector scales;  ///< Per window: the targets' standard deviation. A window with 0 is not fitted.
};

/// Row w · candidates + c belongs to window w and candidate c, where c counts priors, then cuts.
struct SlidingForecasts {
  RowMatrix forecasts;  ///< NaN past the last input, and for a fit that keeps no vectors.
  Eigen::VectorXi kept;
};

/// Fits every prior and cut in every window. No window's result depends on a later point.
SlidingForecasts forecast_sliding(const RowMatrixView& inputs, const VectorView& targets,
                                  const SlidingPlan& plan, std::span<const EmOptions> priors,
                                  std::span<const double> cuts);

}  // namespace volcore
