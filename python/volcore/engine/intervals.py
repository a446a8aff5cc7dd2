"""Intervals for any model, from the record of its own past errors."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from volcore.arrays import Floats
from volcore.engine.statuses import scored_outcomes
from volcore.engine.table import Block
from volcore.volatility import exponential_mean

RECORD_DAYS = 2000  # of past errors, behind intervals and value at risk
_UPDATE_DAYS = 63
_MIN_ERRORS, _MIN_HORIZONS = 30, 4
_COLLAPSED, _USUAL_DECAY = 0.2, 0.995
_WIDE = 0.8  # from this level on, an interval holds its forecast
_NORMAL = NormalDist()


def per_unit_forecast(outcomes: Floats, forecasts: Floats) -> Floats:
    """NaN where the forecast has collapsed, as in a halt: its error says nothing of other days."""
    usual = exponential_mean(forecasts, _USUAL_DECAY)
    return outcomes / np.where(forecasts > _COLLAPSED * usual, forecasts, np.nan)


def known_errors(
    errors: Floats, origins: int, horizon: int, least: int
) -> Iterator[tuple[slice, Floats]]:
    """Runs of the last `origins` rows, each with the sorted errors that were known when it began.

    Row t's error becomes known on row t + `horizon`. A run with fewer than `least` is passed over.
    """
    before = len(errors) - origins
    for start in range(0, origins, _UPDATE_DAYS):
        stop = max(before + start - horizon + 1, 0)
        ordered = np.sort(errors[max(stop - RECORD_DAYS, 0) : stop])
        count = ordered.searchsorted(np.nan)
        if count >= least:
            yield slice(start, start + _UPDATE_DAYS), ordered[:count]


def tail_of(ordered: Floats, share: float, horizon: int) -> Floats:
    """The first of the sorted errors, up to the one that a new error passes with chance `share`.

    Overlapping errors come in runs, which would put that one about half a run too far in. Where the
    record is too short to reach it, the extreme is stretched from the median as a normal would be.
    """
    count, run = len(ordered), (horizon - 1) / 2
    if (size := round(share * (count + 1) - run)) >= 1:
        return ordered[:size]
    stretch = _NORMAL.inv_cdf(share) / _NORMAL.inv_cdf((1 + run) / (count + 1))
    return ordered[count // 2] + stretch * (ordered[:1] - ordered[count // 2])


def with_intervals(block: Block) -> Block:
    """The block, with quantiles of outcome over forecast filling in the intervals that it lacks."""
    own = block.forecast
    if own.lower is not None and not np.isnan(own.lower).any():
        return block
    history, forecasts = block.record()
    errors = per_unit_forecast(scored_outcomes(history, block.target)[: len(forecasts)], forecasts)
    tail = (1 - block.target.level) / 2
    lower, upper = np.full((2, *own.value.shape), np.nan)
    for column, horizon in enumerate(block.target.horizons):
        least = max(_MIN_ERRORS, _MIN_HORIZONS * horizon, round(1 / tail))
        for rows, ordered in known_errors(errors[:, column], len(lower), horizon, least):
            lower[rows, column] = max(tail_of(ordered, tail, horizon)[-1], 0)
            upper[rows, column] = tail_of(ordered[::-1], tail, horizon)[-1]
    if block.target.level >= _WIDE:
        lower, upper = np.minimum(lower, 1), np.maximum(upper, 1)
    lower, upper = lower * own.value, upper * own.value
    if own.lower is not None and own.upper is not None:
        given = ~np.isnan(own.lower)
        lower[given], upper[given] = own.lower[given], own.upper[given]
    return replace(block, forecast=replace(own, lower=lower, upper=upper))
