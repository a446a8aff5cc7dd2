"""pandas objects as panels, by the same roles and checks as files."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from volcore.data.labels import ArrowData, from_arrow
from volcore.data.panel import Panel
from volcore.data.readers.assembly import assemble
from volcore.data.readers.extraction import read_batches
from volcore.data.readers.records import Batch
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import FrameTable
from volcore.data.reading import Reading
from volcore.errors import InputError

#: What a function of `data` takes.
Data = Panel | pd.Series | pd.DataFrame | ArrowData
DataOrFile = Data | str | Path


def as_panel(
    data: Data,
    kind: str | None = None,
    units: str | None = None,
    periods_per_year: float | None = None,
    **settings: Any,
) -> Panel:
    """A dated Series, or a wide, long, OHLCV or yfinance DataFrame, as a Panel.

    A Polars frame or an Arrow table does as well, and a Panel passes through unchanged. The
    keywords and the warnings are those of `read_prices`.
    """
    if isinstance(data, Panel):
        return data
    data = from_arrow(data)
    if not isinstance(data, pd.Series | pd.DataFrame):
        raise InputError(
            f"Expected a pandas Series or DataFrame with dates, not {type(data).__name__}. "
            "For an array, use pandas.Series(values, dates); for a file, volcore.read_prices(path)."
        )
    chosen = Settings(kind=kind, units=units, periods_per_year=periods_per_year, **settings)
    log = Reading()
    panel = assemble(frame_batches(data, "series", chosen, log), "", chosen, log)
    log.warn()
    return panel


def frame_batches(
    data: pd.Series | pd.DataFrame, name: str, settings: Settings, log: Reading
) -> list[Batch]:
    """The rows of `data`. A series that it does not name is called `name`."""
    if data.empty:
        raise InputError("The data is empty.")
    if isinstance(data, pd.Series):
        name = name if data.name is None else str(data.name)
        data = data.to_frame(name)
    try:
        return read_batches(FrameTable(data, settings.spelling), "the data", name, settings, log)
    except pa.ArrowException as error:
        raise InputError(f"A column is not of dates, names or numbers: {error}") from error
