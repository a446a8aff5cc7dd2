"""Engle's dynamic conditional correlation. The likelihood is in the core."""

from dataclasses import dataclass, field

import numpy as np

from volcore._core import dcc as core
from volcore.arrays import Floats
from volcore.risk.covariance.structure import as_correlations

FULL_LIKELIHOOD = 50  # series, up to which it is the default
_RIDGE = 1e-6  # keeps the target positive definite when two series are one


@dataclass(frozen=True, eq=False)
class DynamicCorrelation:
    """Q[t+1] = (1 − a − b) target + a z[t] z[t]ᵀ + b Q[t], scaled to a unit diagonal."""

    a: float
    b: float
    loglikelihood: float  # of the shocks; if `composite`, summed over neighbouring pairs
    converged: bool
    composite: bool
    target: Floats = field(repr=False)

    @classmethod
    def fit(cls, shocks: Floats, composite: bool | None = None) -> "DynamicCorrelation":
        """To day × series shocks."""
        series = shocks.shape[1]
        composite = series > FULL_LIKELIHOOD if composite is None else composite
        target = shocks.T @ shocks / len(shocks) + _RIDGE * np.eye(series)
        return cls(*core.fit(np.ascontiguousarray(shocks), target, composite), composite, target)

    def after(self, shocks: Floats, horizon: int = 1) -> Floats:
        """The mean correlation over the `horizon` days after these shocks."""
        weights = self.a * self.b ** np.arange(len(shocks))[::-1]
        tomorrow = as_correlations(
            (1 - weights.sum()) * self.target + (shocks.T * weights) @ shocks
        )
        kept = np.mean((self.a + self.b) ** np.arange(horizon))
        return kept * tomorrow + (1 - kept) * as_correlations(self.target)
