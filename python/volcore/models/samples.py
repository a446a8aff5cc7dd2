"""What `fit_garch` and `select_arima` take from a user, and how their forecasts go back."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats, Integers
from volcore.data.labels import as_columns
from volcore.errors import InputError

_MAX_STEPS = 100_000
_LARGEST = 1e100  # beyond this, or under its inverse, sums of squares leave a double's range


def one_series(data: Any) -> tuple[Floats, Flags]:
    """The values that are present, and which rows they stand in."""
    columns = as_columns(data)
    if columns.shape[1] != 1:
        raise InputError(f"Expected one series, not {columns.shape[1]}.")
    present = ~np.isnan(columns[:, 0])
    values = columns[present, 0]
    size = np.abs(values).max(initial=0)
    if size and not 1 / _LARGEST < size < _LARGEST:
        raise InputError(f"The series' largest value is {size:g}, outside 1e-100 to 1e100.")
    return values, present


def steps_through(last: int) -> Integers:
    """1 … `last`."""
    if not isinstance(last, Integral) or not 1 <= last <= _MAX_STEPS:
        raise InputError(f"The horizon must be a whole number from 1 to {_MAX_STEPS:,}: {last!r}.")
    return np.arange(1, last + 1)


def by_horizon(values: Floats, name: str, labelled: bool) -> Any:
    """Values for horizons 1, 2, …, as a Series if the user's data had labels."""
    if not labelled:
        return values
    return pd.Series(values, pd.RangeIndex(1, len(values) + 1, name="horizon"), name=name)
