"""Checks on what a user hands to `fit_garch` or `select_arima` and to their results."""

from numbers import Integral
from typing import Any

import numpy as np

from volcore.arrays import Flags, Floats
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


def steps_through(last: int) -> np.ndarray:
    """1 … `last`."""
    if not isinstance(last, Integral) or not 1 <= last <= _MAX_STEPS:
        raise InputError(f"The horizon must be a whole number from 1 to {_MAX_STEPS:,}: {last!r}.")
    return np.arange(1, last + 1)
