"""Fitting a member of the family by maximum likelihood."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from volcore._core import garch
from volcore.arrays import Floats
from volcore.errors import InputError
from volcore.models.garch.process import Footing, GarchProcess, Observations
from volcore.models.garch.specification import Specification

MIN_DAYS = 50

_HEAVIEST_TAILS = 2.06  # degrees of freedom, just above the search's own bound
_MOSTLY = 0.6  # of returns; from about this share of zeros, Student's likelihood has no maximum
_NOTHING = np.empty(0)


class Stop(Enum):
    """Why a search ended, in the core's order."""

    CONVERGED = "converged: no step promised a gain of 1e-8 in log likelihood"
    AT_CORNER = "converged, with the mean on a corner of the likelihood"
    STEADY = "not needed: every move has the same size"
    ALL_FIXED = "not needed: every parameter is fixed"
    STALLED = "not converged: no step raised the likelihood, though its slope is not zero"
    EXHAUSTED = "not converged: it reached the limit on iterations"
    INFEASIBLE = "not converged: no model within the constraints has the fixed values"

    @property
    def converged(self) -> bool:
        return self not in (Stop.STALLED, Stop.EXHAUSTED, Stop.INFEASIBLE)


_STOPS = list(Stop)


class Optimum(NamedTuple):
    """`point` is in the search's own coordinates, and empty if there was no search."""

    process: GarchProcess
    loglikelihood: float
    stop: Stop
    point: Floats


def parameter_names(specification: Specification, inputs: tuple[str, ...]) -> list[str]:
    count = len(inputs)
    footing, day = (1.0, np.ones(count), 1.0, np.inf, 0.0), np.ones(specification.lags + 1)
    blank = garch.Likelihood(specification, footing, day, np.ones((len(day), count)))
    own, shape = blank.names()
    weights = () if specification.model == "realised" else inputs
    if len({*own, *shape, *weights}) < len(own) + len(shape) + len(weights):
        raise InputError(f"Inputs need distinct names that no parameter has, not {list(inputs)}.")
    return [*own, *weights, *shape]


def maximise_likelihood(
    specification: Specification, data: Observations, fixed: Floats = _NOTHING
) -> Optimum:
    """`fixed` is empty, or has each parameter in the data's units, NaN where it is free."""
    if len(data.returns) < (least := MIN_DAYS + specification.lags):
        needed = "days that have a return and every input" if data.terms.shape[1] else "returns"
        raise InputError(f"GARCH needs at least {least} {needed}, not {len(data.returns)}.")
    try:
        footing, parameters, point, loglikelihood, stop = garch.fit(specification, *data, fixed)
    except ValueError as error:
        raise InputError(str(error)) from None
    process = GarchProcess(specification, Footing(*footing), parameters)
    optimum = Optimum(process, loglikelihood, _STOPS[stop], point)
    if optimum.stop is Stop.INFEASIBLE:
        raise InputError("No model within the constraints has these fixed values.")
    if len(fixed) and not np.isfinite(loglikelihood):
        raise InputError("These fixed values give no positive variance, or no distribution.")
    if not len(fixed) and _has_collapsed(process, data):
        raise InputError(
            f"{np.mean(data.returns == 0):.0%} of the returns are zero, and Student's t explains "
            "them by a variance of zero. Use normal shocks, as the model garch does."
        )
    if np.isnan(loglikelihood):
        raise InputError(f"{specification.name} has no finite likelihood on these returns.")
    return optimum


def _has_collapsed(process: GarchProcess, data: Observations) -> bool:
    """Whether Student's t explains returns of zero by no variance."""
    specification = process.specification
    if not (nu := {"t": -1, "skew-t": -2}.get(specification.distribution)):
        return False
    if specification.model in ("garch", "gjr"):  # their search follows it to both bounds
        omega = process.parameters[specification.mean_terms]
        return process.parameters[nu] < _HEAVIEST_TAILS and omega < 1e-6 and not data.returns.all()
    zeros = np.mean(data.returns == 0)
    return bool(
        _MOSTLY < zeros < 1 or (0.1 < zeros < 1 and not process.footing.least_variance > 1e-5)
    )
