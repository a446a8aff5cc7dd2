"""pandas objects as panels."""

from typing import Any

import numpy as np
import pandas as pd

from volcore.data.labels import in_time_order
from volcore.data.panel import Kind, Panel
from volcore.errors import InputError

_FIELDS = ["open", "high", "low", "close", "volume", "realised_variance"]


def as_panel(
    data: Any,
    kind: Kind | None = None,
    units: str | None = None,
    periods_per_year: float | None = None,
) -> Panel:
    """A Series, or a wide, long or OHLCV DataFrame, as a Panel. A Panel passes through."""
    if isinstance(data, Panel):
        return data
    if isinstance(data, pd.Series):
        data = data.to_frame(data.name or "series")
    if isinstance(data, pd.DataFrame) and "ticker" in data:
        data = data.pivot(index="date", columns="ticker")
        fields = {name: data[name].astype(float) for name in _FIELDS if name in data}
        if "adj_close" in data:
            factor = data["adj_close"] / fields["close"] if fields else 1
            fields |= {name: fields[name] * factor for name in _FIELDS[:3] if name in fields}
            fields["close"] = data["adj_close"].astype(float)
    elif isinstance(data, pd.DataFrame) and isinstance(data.index, pd.DatetimeIndex):
        data = in_time_order(data).astype(float)
        bars = data.rename(columns=lambda name: str(name).lower())
        fields = {name: bars[name].to_frame("series") for name in _FIELDS if name in bars}
        fields = fields if "close" in fields else {"close": data.rename(columns=str)}
    else:
        raise InputError("Expected a pandas Series or DataFrame with dates.")
    close = fields["close"]
    if kind == "volatility":
        percent = units == "percent" or (units is None and close.stack().median() > 3)
        fields = {"volatility": close / (100 if percent else 1)}
    elif kind == "returns":
        fields = {"returns": np.log1p(close / (100 if units == "percent" else 1))}
    return Panel(fields, kind or "prices", periods_per_year or 252.0)
