#pragma once

#include "volcore/types.hpp"

namespace volcore {

/// Engle's (2002) dynamic conditional correlation. Day t's correlation matrix is Q[t] scaled to a
/// unit diagonal, where Q[0] is the target and
///   Q[t+1] = (1 − a − b) target + a z[t] z[t]ᵀ + b Q[t].
struct DccFit {
  double a, b;
  double loglikelihood;  ///< of the shocks as normals; if composite, summed over the pairs
  bool converged;
};

/// `shocks` is day × series, and `target` is positive definite. The `composite` likelihood (Pakel,
/// Shephard, Sheppard and Engle 2021) is that of each series with the next, so it costs days ×
/// series.
DccFit fit_dcc(const RowMatrixView& shocks, const RowMatrixView& target, bool composite);

}  // namespace volcore
