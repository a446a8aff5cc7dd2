"""The runs of days that the network forecasts, and straight lines between them."""

from functools import lru_cache

import numpy as np

from volcore.arrays import Floats

#: The network forecasts each run of days that ends at one of these.
HORIZONS = np.array([1, 2, 3, 5, 7, 10, 15, 21, 30, 42, 63, 126, 189, 252])
LONGEST = int(HORIZONS[-1])
RUN_DAYS = np.diff(HORIZONS, prepend=0)
#: The runs of the first quarter, in which an event can be timed.
TIMED_RUNS = 11


def interpolation(points: np.ndarray, knots: np.ndarray) -> Floats:
    """Point × knot weights of straight lines between the knots, carried on past both ends."""
    right = np.clip(np.searchsorted(knots, points), 1, len(knots) - 1)
    share = ((points - knots[right - 1]) / (knots[right] - knots[right - 1]))[:, None]
    return (1 - share) * np.eye(len(knots))[right - 1] + share * np.eye(len(knots))[right]


@lru_cache
def mean_over(horizons: tuple[int, ...], days: int = LONGEST) -> Floats:
    """Turns each run's daily variance into the mean of the last `days`, at most, of `horizons`."""
    ends = np.array(horizons)[:, None]
    starts = np.maximum(ends - days, 0)
    overlap = np.minimum(ends, HORIZONS) - np.maximum(starts, HORIZONS - RUN_DAYS)
    return np.maximum(overlap, 0) / (ends - starts)


@lru_cache
def between_horizons(horizons: tuple[int, ...]) -> Floats:
    """Turns values at `HORIZONS` into values at `horizons`."""
    return interpolation(np.log(horizons), np.log(HORIZONS))
