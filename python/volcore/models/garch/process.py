"""A fitted model, which can be run over any series, and what it expects of later days."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from volcore._core import garch
from volcore.arrays import Floats, Integers
from volcore.models.garch.specification import Specification

_LONGEST_HALF_LIFE = 20_000
_HEADROOM = 4  # in variance


class Observations(NamedTuple):
    """`terms` is day × input, as variances."""

    returns: Floats
    terms: Floats


class Footing(NamedTuple):
    """What the training span sets beside the parameters. `level` is the unit of variance."""

    level: float
    input_means: Floats
    start_variance: float
    largest_shock: float
    least_variance: float


class GarchProcess(NamedTuple):
    """`parameters` are in the footing's units. Later inputs are unknown, so their term is taken as
    a `line` in the day's own state: an offset and a slope."""

    specification: Specification
    footing: Footing
    parameters: Floats
    line: tuple[float, float] = (0.0, 0.0)

    def likelihood(self, data: Observations) -> garch.Likelihood:
        return garch.Likelihood(self.specification, self.footing, *data)

    def future(self, data: Observations) -> garch.Future:
        return garch.Future(self.likelihood(data), self.parameters, *self.line)

    def filtered(self, data: Observations) -> tuple[Floats, Floats]:
        """The residuals, and the variance of each of their days and of the day after the last."""
        residuals, variances, _ = self.likelihood(data).run(self.parameters)
        return np.sqrt(self.footing.level) * residuals, self.footing.level * variances

    def with_line(self, data: Observations) -> GarchProcess:
        """With the inputs' term projected on the state, by least squares over `data`."""
        if not data.terms.size or not self.footing.level:
            return self
        term = self.likelihood(data).run(self.parameters)[2][2:]
        if not term.any():
            return self
        future = self.future(data)
        state, room = future.states()[1:-1], 1 - future.feedback().sum()
        if future.power() == 0:
            slope = np.linalg.lstsq(np.column_stack([state, np.ones_like(state)]), term)[0][0]
            slope = max(min(slope, room), 0)
            return self._replace(line=(term.mean() - slope * state.mean(), slope))
        ratio, inverse = term / state, state.mean() / state  # so that crises do not decide the line
        slope = np.linalg.lstsq(np.column_stack([np.ones_like(ratio), inverse]), ratio)[0][0]
        slope = max(min(slope, ratio.mean(), room), 0)
        return self._replace(line=(state.mean() * (ratio.mean() - slope) / inverse.mean(), slope))


def is_explosive(future: garch.Future) -> bool:
    return bool(future.feedback().sum() > 1 + 1e-9)


def bounded_variances(
    future: garch.Future, first: int, horizons: Integers, span: int, seed: int
) -> Floats:
    """`mean_variances`, with no volatility above twice the larger of tomorrow's and the sample's.

    An expectation that grows without end is set by paths too rare to have been seen.
    """
    means = future.mean_variances(first, np.append(1, horizons), span, seed)
    return np.minimum(means[:, 1:], _HEADROOM * np.maximum(means[:, :1], 1))


def half_life(future: garch.Future) -> float:
    """The days after which the expected effect of a shock stays under half of its peak."""
    feedback = future.feedback()
    if feedback.sum() >= 1 - 1e-12:
        return np.inf
    if len(feedback) == 1:
        return float(np.log(0.5) / np.log(feedback[0])) if feedback[0] > 0 else 0.0
    from scipy.signal import lfilter

    impulse = np.arange(_LONGEST_HALF_LIFE) == 0
    effect = np.abs(lfilter(future.rises() + future.falls(), np.append(1, -feedback), impulse))
    if not (half := effect.max() / 2):
        return 0.0
    day = np.flatnonzero(effect >= half)[-1]
    if day + 1 == len(effect):
        return np.inf
    return float(day + (effect[day] - half) / (effect[day] - effect[day + 1]))
