#pragma once

#include "volcore/garch/likelihood.hpp"

namespace volcore::garch {

enum class Stop {
  kConverged,
  kAtCorner,   ///< converged, with the mean on a corner of the likelihood
  kSteady,     ///< every move has one size, so there was no search
  kAllFixed,   ///< nor was there
  kStalled,    ///< no step went downhill, though one was promised
  kExhausted,  ///< the limit on iterations
  kInfeasible  ///< no admissible model has the fixed values
};

struct Fit {
  Footing footing;
  Vector parameters;     ///< in the footing's units
  Vector point;          ///< of the search; empty if there was none
  double loglikelihood;  ///< of the returns alone, in their own units
  Stop stop;
};

/// Maximum likelihood from several starts, in any units. `fixed` is empty, or has a value in the
/// data's units for each parameter, NaN where it is free.
Fit fit(const Specification& specification, const Data& data, const VectorView& fixed);

/// How the parameters move with each coordinate of `point` that is not on a bound, as columns.
Matrix free_directions(const Likelihood& likelihood, const SmallVector& point);

}  // namespace volcore::garch
