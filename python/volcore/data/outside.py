"""Outside inputs to a model, such as implied volatility."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.labels import as_columns, in_time_order
from volcore.data.markets import load_implied
from volcore.data.panel import Panel
from volcore.data.read import read_prices
from volcore.errors import InputError


def read_inputs(source: Any) -> pd.DataFrame:
    """Date × input, from dated pandas data, a Panel, a file of volatilities, or "vix"."""
    if isinstance(source, str | Path):
        bundled = source == "vix"
        source = load_implied("sp500") if bundled else read_prices(source, kind="volatility")
    if isinstance(source, Panel):
        source = source.main
    if isinstance(source, pd.Series):
        source = source.to_frame("input" if source.name is None else source.name)
    if not isinstance(source, pd.DataFrame) or not isinstance(source.index, pd.DatetimeIndex):
        raise InputError("Inputs must be a file, or a pandas Series or DataFrame indexed by date.")
    frame = in_time_order(source.set_axis(source.index.tz_localize(None).normalize()))
    values, names = as_columns(frame), frame.columns.astype(str)
    if frame.empty or not names.is_unique or np.isinf(values).any():
        raise InputError("Inputs need finite values, and a different name each.")
    return pd.DataFrame(values, frame.index, names)
