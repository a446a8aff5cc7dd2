#pragma once

#include "volcore/types.hpp"

namespace volcore {

/// Series in columns and time down the rows, in any memory order.
using AnyStride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
using PanelView = Eigen::Ref<const Matrix, 0, AnyStride>;
using PanelOutput = Eigen::Ref<Matrix, 0, AnyStride>;

/// `scale` × the sample standard deviation of each `window` rows (2 or more), at the last of them.
/// No sum ever holds a value from outside its window, so an outlier or a NaN touches only the
/// windows that hold it, and a flat window gives exactly 0. Earlier rows are NaN.
void rolling_std(const PanelView& values, Index window, double scale, PanelOutput out);

/// The mean of each `window` rows (1 or more), with the same guarantees.
void rolling_mean(const PanelView& values, Index window, PanelOutput out);

/// The average of all rows so far, with weights that shrink by `decay` per row and sum to one.
/// A NaN is NaN in the output and is otherwise passed over.
void exponential_mean(const PanelView& values, double decay, PanelOutput out);

}  // namespace volcore
