"""Counting on two symbols, a rise and a fall. A state is a whole number that sums up the past."""

import numpy as np

from volcore.arrays import Flags, Floats, Integers


def contexts(vectors: Floats, depth: int) -> Integers:
    """The last `depth` symbols as the bits of a number, the newest lowest."""
    return (vectors[..., :depth] > 0) @ (1 << np.arange(depth))


def totals(states: Integers, count: int, values: Floats | Flags) -> Floats:
    """Window × state sums of `values`, for window × day `states` below `count`."""
    cells = states + count * np.arange(len(states))[:, None]
    sums = np.bincount(cells.ravel(), values.ravel(), count * len(states))
    return np.asarray(sums, float).reshape(-1, count)


def tally(states: Integers, count: int, targets: Floats) -> tuple[Floats, Floats]:
    """Window × state: how many rises, and how many falls, followed."""
    return totals(states, count, targets > 0), totals(states, count, targets <= 0)


def leaning(rises: Floats, falls: Floats, states: Integers) -> Floats:
    """P(rise) − P(fall) in each of `states`. An even or unseen state leans as the window does."""
    lead, days = rises - falls, rises + falls
    overall = lead.sum(axis=1, keepdims=True) / days.sum(axis=1, keepdims=True)
    return np.take_along_axis((lead + overall) / (days + 1), states, axis=1)
