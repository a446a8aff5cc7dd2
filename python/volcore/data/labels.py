"""Arrays in, arrays out; pandas in, pandas out with the labels kept."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.errors import InputError


def in_time_order(data: Any) -> Any:
    """A dated pandas object oldest first, with each date once. Anything else as it is."""
    if not isinstance(data, pd.Series | pd.DataFrame):
        return data
    if not isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        return data
    if not data.index.is_monotonic_increasing:
        data = data.sort_index(kind="stable")
    if data.index.is_unique:
        return data
    by_date = data.groupby(level=0)
    conflicts = pd.DataFrame(by_date.nunique() > 1).any(axis=1)
    if conflicts.any():
        raise InputError(f"{conflicts.idxmax()} appears more than once, with different values.")
    return by_date.first()


def as_columns(data: Any) -> Floats:
    """One series or a panel as a two-dimensional float array, with time down the rows."""
    try:
        if isinstance(data, pd.Series | pd.DataFrame):
            array = data.to_numpy(dtype=float, na_value=np.nan)
        else:
            array = np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected numbers only: {error}.") from error
    if array.ndim not in (1, 2):
        raise InputError(f"Expected one series or a table of them, not {array.ndim} dimensions.")
    array = array[:, None] if array.ndim == 1 else array
    return array if min(array.strides) > 0 else array.copy()


def labelled_like(data: Any, columns: Floats) -> Any:
    """`columns` in the form and with the labels of `data`."""
    if isinstance(data, pd.DataFrame):
        return pd.DataFrame(columns, data.index, data.columns, copy=False)
    if isinstance(data, pd.Series):
        return pd.Series(columns[:, 0], data.index, name=data.name, copy=False)
    return columns if np.ndim(data) == 2 else columns[:, 0]


def by_column(data: Any, compute: Callable[[Floats], Floats]) -> Any:
    """Apply `compute`, which keeps the shape of a two-dimensional array, to `data`."""
    data = in_time_order(data)
    return labelled_like(data, compute(as_columns(data)))
