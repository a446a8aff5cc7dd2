"""Bars whose open, high or low cannot be believed. The close is judged elsewhere, and stays."""

import math
from collections.abc import Mapping
from functools import reduce

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.data.history import Mark
from volcore.data.panel import BAR_PRICES
from volcore.data.repairs.draft import REACH, Draft, runs, sizes_before

_ROUNDING = 1e-6
_DAYS_JUDGED = 21
_WILD, _GROSS = 0.2, math.log(3)  # how far a high or low lies beyond both closes
_SURPRISE = 6  # usual ranges
_BUSY = 3  # times the usual volume
_COPY = 0.02  # of the range


def impossible_bars(prices: Mapping[str, Floats]) -> dict[str, Flags]:
    """The rules that some bar breaks by more than rounding, and where. A price may be absent."""
    open_, high, low, close = (prices.get(name, np.nan) for name in (*BAR_PRICES, "close"))
    top, bottom = high * (1 + _ROUNDING), low * (1 - _ROUNDING)
    faults = {
        "a price of zero or less": (open_ <= 0) | (high <= 0) | (low <= 0),
        "an infinite price": np.isinf(open_) | np.isinf(high),
        "a high below the low": top < bottom,
        "a close above the high": close > top,
        "a close below the low": close < bottom,
        "an open outside the range": (open_ > top) | (open_ < bottom),
    }
    return {fault: np.asarray(where) for fault, where in faults.items() if np.count_nonzero(where)}


def is_wide(high: Floats, low: Floats) -> Flags:
    """Only such a bar can be wild."""
    return high > low * math.exp(_WILD)


def wild_ranges(high: Floats, low: Floats, close: Floats, volume: Floats) -> Integers:
    """The rows whose high or low lies far beyond both closes, with nothing to bear that out."""
    rows = np.flatnonzero(is_wide(high, low))
    if not len(rows):
        return rows
    own_ranges = np.log(high[rows] / low[rows])
    closes = close[rows], close[np.maximum(rows - 1, 0)]
    beyond = np.log(np.maximum(high[rows] / np.fmax(*closes), np.fmin(*closes) / low[rows]))
    is_far = beyond > np.fmax(_WILD, 2 * np.abs(np.log(closes[0] / closes[1])))
    is_far |= np.isnan(beyond) & (own_ranges > _GROSS)
    rows, beyond = rows[is_far], np.where(np.isnan(beyond), own_ranges, beyond)[is_far]
    if not len(rows):
        return rows
    ranges = np.log(high / low)
    usual_range = np.maximum(*(_median_before(ranges, rows, days) for days in (3, _DAYS_JUDGED)))
    usual_volume = _median_before(volume, rows, _DAYS_JUDGED)
    is_busy = volume[rows] > _BUSY * usual_volume
    is_gross = (beyond > 2 * _GROSS) | ((beyond > _GROSS) & ~is_busy)
    return rows[is_gross | ((beyond > _SURPRISE * usual_range) & ~is_busy)]


def _median_before(sizes: Floats, rows: Integers, days: int) -> Floats:
    return np.sort(sizes_before(sizes, rows, days))[:, days // 2]


def copied_bars(open_: Floats, high: Floats, low: Floats, close: Floats) -> Flags:
    """Which bars are of a run that has ranges and new closes, yet closes where it opens."""
    is_copy = np.abs(close - open_) < _COPY * (high - low)
    is_copy[1:] &= close[1:] != close[:-1]
    starts = max(len(close) - REACH + 1, 0)
    is_start = reduce(np.logical_and, (is_copy[lag : lag + starts] for lag in range(REACH)))
    in_run = np.zeros(close.shape, bool)
    if is_start.any():
        for lag in range(REACH):
            in_run[lag : lag + starts] |= is_start
    return in_run


def blank_impossible_bars(draft: Draft) -> None:
    prices = {name: draft.field(name) for name in BAR_PRICES if draft.has(name)}
    if not prices:
        return
    for fault, where in impossible_bars(prices | {"close": draft.record.values}).items():
        is_new = ~np.isnan([draft.field(name)[where] for name in prices]).all(axis=0)
        _blank(draft, np.flatnonzero(where)[is_new], "impossible bar", f"had {fault}")


def blank_wild_ranges(draft: Draft) -> None:
    if draft.has("high", "low"):
        rows = wild_ranges(*map(draft.field, ("high", "low", "value", "volume")))
        _blank(draft, rows, "wild range", "had a high or low far beyond the closes")


def _blank(draft: Draft, rows: Integers, kind: str, reason: str) -> None:
    for run in runs(rows):
        detail = f"{draft.extent(run)} {reason}, and kept only the close"
        draft.report(kind, "repaired", run.start, detail)
    if len(rows):
        draft.assign(rows, **dict.fromkeys(BAR_PRICES, np.nan))


def rebuild_copied_bars(draft: Draft) -> None:
    """One of open and close is a copy, so the bar is made to run from the previous close.

    Where the close is the copy, it ends the session before, and takes that row's high and low.
    """
    if not draft.has(*BAR_PRICES):
        return
    open_, high, low, close = map(draft.field, (*BAR_PRICES, "value"))
    for run in runs(np.flatnonzero(copied_bars(open_, high, low, close))):
        rows = np.arange(max(run.start, 1), run.stop)
        misfit = _outside(close[rows - 1], high[rows], low[rows])
        misfit -= _outside(close[rows], high[rows - 1], low[rows - 1])
        verdicts = np.cumsum(misfit)[np.maximum(np.arange(len(rows)), REACH - 2)]
        sessions = np.where(verdicts > 0, rows - 1, rows)
        top, bottom = np.fmax(high[sessions], close[rows]), np.fmin(low[sessions], close[rows])
        draft.assign(rows, open=np.clip(close[rows - 1], bottom, top), high=top, low=bottom)
        draft.mark(slice(run.start, run.start + REACH - 1), Mark.HINDSIGHT)
        detail = f"{draft.extent(run)} closed at the open, and now run from the previous close"
        draft.report("copied bar", "repaired", run.start, detail)


def _outside(price: Floats, high: Floats, low: Floats) -> Floats:
    return np.nan_to_num(np.abs(np.log(price / np.clip(price, low, high))))
