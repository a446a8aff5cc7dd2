#pragma once

#include <optional>
#include <span>

#include "volcore/cholesky.hpp"
#include "volcore/normal_equations.hpp"
#include "volcore/sparse_fit.hpp"

// Sparse kernel regression by EM (Figueiredo 2003). From a ridge start, repeat:
//
//   σ² = ‖y − Kw‖² / N;  prune each weight with 1/w² above the cut;  w ← (KᵀK + σ²A)⁻¹ Kᵀy,
//
// where A = diag(1/w²) under the Jeffreys prior (NPRVM) and diag(√γ/|w|) under the Laplacian one.
// Cuts, γ and the ridge apply to targets of unit variance.

namespace volcore {

inline constexpr double kRidge = 1e-3;

struct EmOptions {
  std::optional<double> laplace_gamma;  ///< Empty for the Jeffreys prior.
  double tolerance = 1e-3;  ///< Stop once none is pruned and w moves by less than this share.
  int max_iterations = 1000;
};

/// Fits one window. It owns its working memory, so use one per thread, and reuse it.
class EmSolver {
 public:
  /// Targets are divided by `scale`, and all results are in those units.
  void set_problem(const NormalEquations& problem, double scale);

  /// w = (KᵀK + kRidge·I)⁻¹ Kᵀy, on all the window's points.
  SparseFit ridge();

  /// One fit per cut (α_max), each from `start`. The cuts share their first factorisation.
  std::vector<SparseFit> fit(const SparseFit& start, std::span<const double> cuts,
                             const EmOptions& options);

 private:
  void factor(const std::vector<Index>& points, const Vector& penalties);
  void solve(SparseFit& fit, const Vector& penalties);
  void iterate(SparseFit& fit, double cut, const EmOptions& options);

  const NormalEquations* problem_ = nullptr;
  double scale_ = 1, target_squares_ = 0;
  Cholesky<double> cholesky_;
  Index factored_ = 0;
  std::vector<double> solution_;
};

/// One fit to targets of unit variance.
SparseFit fit_nprvm(const RowMatrixView& inputs, const VectorView& targets, double width,
                    double cut, const EmOptions& options);

}  // namespace volcore
