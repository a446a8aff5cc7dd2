#pragma once

#include "volcore/sparse_fit.hpp"

namespace volcore {

struct RvmOptions {
  double tolerance = 1e-5;  ///< Stop once no step raises the log marginal likelihood by this much.
  int max_iterations = 100000;
};

/// The classic relevance vector machine, on targets of unit variance, by the fast marginal
/// likelihood method (Tipping and Faul 2003): from an empty model, make the one addition, deletion
/// or change of precision that gains most, and re-estimate the noise now and then. Thread-safe.
SparseFit fit_rvm(const RowMatrixView& inputs, const VectorView& targets, double width,
                  const RvmOptions& options);

}  // namespace volcore
