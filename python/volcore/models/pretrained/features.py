"""A history as the network sees it. The features themselves are in cpp/src/features.cpp."""

from typing import NamedTuple

import numpy as np

from volcore._core import features
from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.nets.causal import Array

#: The network forecasts each run of days that ends at one of these.
HORIZONS = np.array([1, 2, 3, 5, 7, 10, 15, 21, 30, 42, 63])
QUARTER_DAYS = 91.0
MIN_DAYS = 59  # returns, from 60 prices
OPTIONAL_FIELDS = ("open", "high", "low", "volume")

_DAILY = (150, 400)  # periods per year


class Inputs(NamedTuple):
    """One row per origin, as cpp/include/volcore/features.hpp describes them."""

    recent: Array
    summaries: Array
    echoes: Array


def is_daily(history: History) -> bool:
    return _DAILY[0] <= history.periods_per_year <= _DAILY[1]


def check_history(history: History) -> None:
    """Refuse a series that the network cannot read."""
    if len(history.returns) < MIN_DAYS:
        raise InputError(
            f"It has {len(history)} daily returns, and this model needs {MIN_DAYS} "
            f"({MIN_DAYS + 1} prices)."
        )
    if not is_daily(history):
        raise InputError(
            f"This model needs daily data, not {history.periods_per_year:g} periods a year."
        )


def describe(
    history: History, origins: Integers, quarter_days: float = QUARTER_DAYS
) -> tuple[Inputs, Floats]:
    """The inputs at the ascending rows `origins`, and the daily volatility that is their unit."""
    start = max(origins[0] - features.MEMORY, 0)
    rows = slice(start, origins[-1] + 1)
    returns = history.returns[rows]
    absent = np.full(len(returns), np.nan)
    open_, high, low, volume = (
        history.fields[name][rows] if name in history.fields else absent for name in OPTIONAL_FIELDS
    )
    dates = history.dates[rows].astype("datetime64[D]").view(np.int64)
    *tables, levels = features.describe(
        dates, returns, open_, high, low, volume, origins - start, quarter_days
    )
    return Inputs(*tables), levels
