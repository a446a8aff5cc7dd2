"""Arrays in, arrays out; pandas in, pandas out with the labels kept.

A Polars or Arrow object goes in as the pandas one that holds the same.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from volcore.arrays import Floats
from volcore.errors import InputError


class ArrowData(Protocol):
    """A Polars frame or series, an Arrow table, or whatever else speaks Arrow's interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def from_arrow(data: Any) -> Any:
    """Arrow data as pandas, indexed by its dates if one column holds them. The rest as it is."""
    if isinstance(data, pd.Series | pd.DataFrame) or not hasattr(data, "__arrow_c_stream__"):
        return data
    column = pa.chunked_array(data)
    if not pa.types.is_struct(column.type):
        return column.to_pandas().rename(getattr(data, "name", None))
    frame = pa.table(data).to_pandas(date_as_object=False)
    dates = [name for name, kind in frame.dtypes.items() if kind.kind == "M"]
    return frame.set_index(dates[0]) if len(dates) == 1 and frame.index.dtype.kind != "M" else frame


def in_time_order(data: Any) -> Any:
    """Dated data oldest first, with each date once. Anything else as it is."""
    data = from_arrow(data)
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
    data = from_arrow(data)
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
