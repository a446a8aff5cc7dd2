"""Delay vectors."""

from typing import Any

import pandas as pd

from volcore._core import kernel
from volcore.data.labels import as_columns, in_time_order
from volcore.errors import InputError


def delay_embed(series: Any, dimension: int = 10, delay: int = 1) -> Any:
    """One row (xₜ₋₍d₋₁₎τ, …, xₜ₋τ, xₜ) for each t that has a whole one; the newest is last.

    A pandas input gives a frame whose rows are labelled t, and whose columns are named by lag.
    """
    if dimension < 1 or delay < 1:
        raise InputError(f"Dimension and delay must be at least 1, not {dimension} and {delay}.")
    series = in_time_order(series)
    values = as_columns(series)
    if values.shape[1] != 1:
        raise InputError(f"delay_embed takes one series, not {values.shape[1]}.")
    reach = (dimension - 1) * delay
    if len(values) <= reach:
        raise InputError(f"One delay vector needs {reach + 1} values, and there are {len(values)}.")
    vectors = kernel.delay_embed(values[:, 0], dimension, delay)
    if not isinstance(series, pd.Series | pd.DataFrame):
        return vectors
    lags = [f"lag_{lag}" for lag in range(reach, -1, -delay)]
    return pd.DataFrame(vectors, series.index[reach:], lags, copy=False)
