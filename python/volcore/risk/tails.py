"""The tail of a series' shocks: its returns over the volatility that was forecast for them.

A series has seen few bad fortnights, and one of them would decide its tail. So every series starts
from a shape that markets share, and its own record counts for as many periods as it really spans.
"""

import numpy as np

from volcore.arrays import Floats

_SHAPE_PERIODS = 400  # what the shared shape counts for
_POINTS = 20_000
_CAP = 8  # mean absolute shocks: what one can count for in the scale
_USUAL_BIAS = 0.1  # of a sound model's forecasts, on a log scale
_FURTHEST = 2.5  # times the value at risk: what one shock can count for in the shortfall


def _student_quantiles(shares: Floats) -> Floats:
    """Of Student's t with four degrees of freedom and a variance of 1, which has a closed form."""
    root = np.sqrt(4 * shares * (1 - shares))
    return np.sign(shares - 0.5) * np.sqrt(2 * (np.cos(np.arccos(root) / 3) / root - 1))


def _spread(shocks: Floats) -> float:
    return float(np.sqrt(np.mean(np.minimum(shocks**2, (_CAP * np.abs(shocks).mean()) ** 2))))


_SHAPE = _student_quantiles((np.arange(_POINTS) + 0.5) / _POINTS)
_SHAPE_SPREAD = _spread(_SHAPE)


def scale_of(shocks: Floats, expected: float) -> float:
    """The standard deviation of one-day shocks: `expected`, unless they clearly show another."""
    if not shocks.any():
        return expected
    bias = np.log(_spread(shocks) / _SHAPE_SPREAD / expected)
    chance = _USUAL_BIAS + 2 / np.sqrt(len(shocks))
    return expected if abs(bias) < chance else expected * np.exp(bias - chance**2 / bias)


def worst_shocks(ordered: Floats, horizon: int, scale: float, tail: float) -> tuple[Floats, Floats]:
    """The worst `tail` of a sorted record and the shape together: rising shocks, and weights."""
    wanted = tail * (len(ordered) / horizon + _SHAPE_PERIODS)
    own_weight, shape_weight = 1 / horizon, _SHAPE_PERIODS / _POINTS
    own = ordered[: int(wanted / own_weight) + 1]
    shared = scale * _SHAPE[: int(wanted / shape_weight) + 1]
    shocks = np.concatenate([own, shared])
    order = shocks.argsort(kind="stable")
    weights = np.where(order < len(own), own_weight, shape_weight)
    count = weights.cumsum().searchsorted(wanted) + 1
    shocks = shocks[order[:count]]
    return np.maximum(shocks, min(_FURTHEST * shocks[-1], shocks[-1])), weights[:count]
