"""Outside inputs to a model, such as implied volatility."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.bundled import load_implied
from volcore.data.labels import as_columns, from_arrow, in_time_order
from volcore.data.panel import Panel
from volcore.data.readers.tables import alias_table, match_columns, naming, open_table
from volcore.errors import InputError

_ALIASES = alias_table(date="date", close="adj_close close")


def read_inputs(source: Any) -> pd.DataFrame:
    """Date × input, from dated pandas data, a Panel, a file, or "vix" for the bundled index."""
    if isinstance(source, str | Path):
        source = load_implied("sp500") if source == "vix" else _read(Path(source).expanduser())
    source = from_arrow(source)
    if isinstance(source, Panel):
        source = source.main
    if isinstance(source, pd.Series):
        source = source.to_frame("input" if source.name is None else source.name)
    if not isinstance(source, pd.DataFrame) or not isinstance(source.index, pd.DatetimeIndex):
        raise InputError("Inputs must be a file, or a pandas Series or DataFrame indexed by date.")
    frame = source.set_axis(source.index.tz_localize(None).normalize())
    frame = in_time_order(frame[frame.index.notna()])
    values, names = as_columns(frame), frame.columns.astype(str)
    if frame.empty or not names.is_unique or np.isinf(values).any():
        raise InputError("Inputs need finite values, and a different name each.")
    return pd.DataFrame(values, frame.index, names)


def _read(file: Path) -> pd.DataFrame:
    """Every column of numbers is an input, but a file of bars gives only its close."""
    with naming(file):
        table = open_table(file)
        header = table.header(_ALIASES)
        at = match_columns(header, _ALIASES)
        dated = [i for i in range(len(header)) if table.may_hold_dates(i)]
        date = at.get("date", dated[0] if dated else None)
        numbers = [i for i, kind in enumerate(table.contents) if kind == "number" and i != date]
        if date is None or not numbers:
            raise InputError("Inputs need a column of dates and one or more of numbers.")
        stem = file.name.partition(".")[0]
        names = {i: header[i] or stem for i in numbers}
        if "close" in at:
            names = {at["close"]: stem}
        columns = table.read(dates=[date], numbers=list(names))
        values = np.column_stack([columns[i] for i in names])
        return pd.DataFrame(values, pd.DatetimeIndex(columns[date]), list(names.values()))
