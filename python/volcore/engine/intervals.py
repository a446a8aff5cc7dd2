"""Intervals for any model, from the record of its own past errors."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from volcore._core import record as core
from volcore.arrays import Floats
from volcore.engine.record import ErrorRecord, Outcomes, tracks
from volcore.engine.statuses import scored_outcomes
from volcore.engine.table import Block

_MIN_ERRORS, _MIN_HORIZONS = 30, 4
_WIDE = 0.8  # from this level on, an interval holds its forecast
_NORMAL = NormalDist()


def with_intervals(block: Block) -> Block:
    """The block, with quantiles of outcome over forecast filling in the intervals that it lacks."""
    own, target = block.forecast, block.target
    if own.lower is not None and not np.isnan(own.lower).any():
        return block
    columns = scored_outcomes(block.history, target).T
    outcomes = list(map(Outcomes.of, columns, target.horizons))
    quantiles: list[list[Floats]] = [[] for _ in target.horizons]
    tail = (1 - target.level) / 2
    for track in tracks(block):
        for column, horizon in enumerate(target.horizons):
            errors = outcomes[column].per_unit(track.forecasts[:, column], track.rows)
            record = ErrorRecord.of(errors, track.length, horizon)
            quantiles[column].append(core.quantiles(*record, tail, _run(horizon)))
    bounds = [
        _bounds(np.concatenate(parts), tail, horizon)
        for parts, horizon in zip(quantiles, target.horizons, strict=True)
    ]
    lower, upper = np.stack(bounds, axis=-1)
    if target.level >= _WIDE:
        lower, upper = np.minimum(lower, 1), np.maximum(upper, 1)
    lower, upper = np.maximum(lower, 0) * own.value, upper * own.value
    if own.lower is not None and own.upper is not None:
        given = ~np.isnan(own.lower)
        lower[given], upper[given] = own.lower[given], own.upper[given]
    return replace(block, forecast=replace(own, lower=lower, upper=upper))


def _run(horizon: int) -> float:
    """Overlapping errors come in runs, which would put a quantile this many errors too far in."""
    return (horizon - 1) / 2


def _bounds(quantiles: Floats, tail: float, horizon: int) -> Floats:
    """End × origin, NaN where the record is too short for any.

    Where it does not reach the tail, its extremes are stretched from the median as a normal's are.
    """
    sizes, medians, bounds = quantiles[:, 0], quantiles[:, 1], quantiles[:, 2:].T
    run = _run(horizon)
    enough = sizes >= max(_MIN_ERRORS, _MIN_HORIZONS * horizon, round(1 / tail))
    for row in np.flatnonzero(enough & (tail * (sizes + 1) - run < 0.5)):
        stretch = _NORMAL.inv_cdf(tail) / _NORMAL.inv_cdf((1 + run) / (sizes[row] + 1))
        bounds[:, row] = medians[row] + stretch * (bounds[:, row] - medians[row])
    return np.where(enough, bounds, np.nan)
