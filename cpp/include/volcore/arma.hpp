#pragma once

#include <vector>

#include "volcore/types.hpp"

namespace volcore {

/// y[t] − mean = Σ ar[i] (y[t−1−i] − mean) + ε[t] + Σ ma[j] ε[t−1−j], with ε of this `variance`.
struct ArmaFit {
  Vector ar, ma;
  double mean, variance, loglikelihood;
  bool converged;
};

/// Stationary, invertible exact maximum-likelihood fits of every order up to (`max_p`, `max_q`),
/// at most `kMaxLag` each, with q running fastest. The series must vary; its units do not matter.
///
/// These likelihoods have several optima. Each order starts from the fits of the orders below it,
/// alone and with a pair of nearly cancelling roots added, so none is worse than one that it holds.
std::vector<ArmaFit> fit_arma_grid(const VectorView& series, Index max_p, Index max_q,
                                   bool with_mean);

/// Row t holds the exact forecasts of a zero-mean `series` 1 … max(p, q + 1) steps after row t,
/// from that row and those before it. Later steps follow from `ar` alone.
RowMatrix arma_forecasts(const VectorView& series, const VectorView& ar, const VectorView& ma);

}  // namespace volcore
