"""The variance recursion, and what it expects of later days."""

from typing import NamedTuple

import numpy as np

from volcore._core import garch
from volcore.arrays import Floats


class Parameters(NamedTuple):
    """h[t+1] = omega + (alpha + gamma·[r[t] < 0]) r[t]² + beta h[t] + weights · inputs[t]."""

    omega: float
    alpha: float
    gamma: float
    beta: float
    weights: Floats
    nu: float
    start_variance: float

    def next_variances(self, returns: Floats, inputs: Floats) -> Floats:
        """Row t holds h[t+1]."""
        return garch.next_variances(returns, inputs, *self)


class Reversion(NamedTuple):
    """Beyond tomorrow, each day's expected variance is `intercept` + `persistence` × the last."""

    intercept: float
    persistence: float

    @classmethod
    def of(cls, parameters: Parameters, returns: Floats, inputs: Floats) -> "Reversion":
        """Later inputs are unknown, so their term is projected on the variance of its own day."""
        persistence = parameters.alpha + parameters.gamma / 2 + parameters.beta
        if not parameters.weights.any():
            return cls(parameters.omega, persistence)
        variance = parameters.next_variances(returns, inputs)[:-1]
        ratio = inputs[1:] @ parameters.weights / variance  # so that crises do not decide the line
        inverse = variance.mean() / variance
        slope = np.linalg.lstsq(np.column_stack([np.ones_like(ratio), inverse]), ratio)[0][0]
        slope = max(min(slope, ratio.mean(), 1 - persistence), 0)
        offset = variance.mean() * (ratio.mean() - slope) / inverse.mean()
        return cls(parameters.omega + offset, persistence + slope)

    def mean_variance(self, tomorrow: Floats, horizons: np.ndarray, span: int = 0) -> Floats:
        """Origin × horizon: the mean expected variance up to each horizon, or over its last `span`
        days."""
        decay = self.persistence ** np.arange(horizons.max())
        sums = np.zeros((2, len(decay) + 1))
        decay.cumsum(out=sums[0, 1:])
        sums[0, :-1].cumsum(out=sums[1, 1:])
        days = np.minimum(horizons, span) if span else horizons
        by_tomorrow, by_intercept = (sums[:, horizons] - sums[:, horizons - days]) / days
        return tomorrow[:, None] * by_tomorrow + self.intercept * by_intercept
