"""The tail of some shocks: returns over the volatility that was forecast for them.

A series has seen few bad fortnights, and one of them would decide its tail. So every series starts
from a shape that markets share, and its own record counts for as many periods as it really spans.
"""

from functools import cache, lru_cache

import numpy as np

from volcore._core import record as core
from volcore.arrays import Floats
from volcore.engine.record import RECORD_DAYS, ErrorRecord

SHAPE_PERIODS = 400  # what the shared shape counts for
SHAPE_LEVEL = 0.99  # beyond it the shape is unchecked, so a series needs its own record

_TAIL_POINTS = 50
_CAP = 8  # mean absolute shocks: what one can count for in the scale
_USUAL_BIAS = 0.1  # of a sound model's forecasts, on a log scale
_FURTHEST = 2.5  # times the value at risk: what one shock can count for in the shortfall


def scales_of(one_day: ErrorRecord, expected: Floats) -> Floats:
    """At each origin, the shocks' standard deviation: `expected`, unless they show another."""
    sizes, spreads = core.spreads(*one_day, _CAP).T
    bias = np.log(np.where(spreads > 0, spreads / _shape_spread() / expected, 1))
    chance = _USUAL_BIAS + 2 / np.sqrt(np.maximum(sizes, 1))
    bias = np.copysign(np.maximum(np.abs(bias), chance), bias)
    return expected * np.exp(bias - chance**2 / bias)


def tail_losses(
    record: ErrorRecord, horizon: int, level: float, scales: Floats, curvatures: Floats
) -> Floats:
    """Origin × (value at risk, expected shortfall), in standard deviations of the loss.

    A long position's `curvatures` are its volatilities, since it cannot lose more than its value,
    and a short's are their negatives. NaN at a level that needs a longer record.
    """
    tail = 1 - level
    weights = 1 / horizon, SHAPE_PERIODS, SHAPE_PERIODS * tail / _TAIL_POINTS
    losses = core.tail_losses(*record, *weights, _shape(tail), tail, _FURTHEST, scales, curvatures)
    if level > SHAPE_LEVEL:
        losses[core.spreads(*record, _CAP)[:, 0] < round(1 / tail)] = np.nan
    return losses


@lru_cache
def _shape(tail: float) -> Floats:
    """As many of its lowest points as a mixture with the longest record can need."""
    shares = np.arange(0.5, _TAIL_POINTS * (2 + RECORD_DAYS / SHAPE_PERIODS)) * tail / _TAIL_POINTS
    return student_quantiles(shares[shares < 1])


@cache
def _shape_spread(points: int = 20_000) -> float:
    shape, nothing = student_quantiles(np.arange(0.5, points) / points), np.array([np.nan])
    return float(core.spreads(shape, nothing, nothing, _CAP)[0, 1])


def student_quantiles(shares: Floats) -> Floats:
    """Of Student's t with four degrees of freedom and a variance of 1, which has a closed form."""
    root = np.sqrt(4 * shares * (1 - shares))
    return np.sign(shares - 0.5) * np.sqrt(
        2 * np.maximum(np.cos(np.arccos(root) / 3) / root - 1, 0)
    )
