#pragma once

#include "volcore/panels.hpp"

// The Gaussian kernel K(a, b) = exp(−‖a − b‖² / 2s²), with points in rows and `width` = s.
// Distances are sums of squared differences, so K(a, a) is exactly 1 however far out a lies.

namespace volcore {

/// An entry whose exponent lies below this is exactly 0. It is under rounding error beside the
/// diagonal, and its powers would be subnormal numbers, which slow everything that they touch.
inline constexpr double kSmallestExponent = -40;

void gaussian_kernel(const RowMatrixView& a, const RowMatrixView& b, double width,
                     Eigen::Ref<RowMatrix> out);

/// K(a, a), in half the work.
void gaussian_kernel(const RowMatrixView& a, double width, Eigen::Ref<RowMatrix> out);

/// K(a, a) in panels, with zeros in the padding rows.
void gaussian_kernel(const RowMatrixView& a, double width, Panels& out);

/// K(a, centres) · weights, without forming the matrix.
Vector kernel_sum(const RowMatrixView& a, const RowMatrixView& centres, const VectorView& weights,
                  double width);

}  // namespace volcore
