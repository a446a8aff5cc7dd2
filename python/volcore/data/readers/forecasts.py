"""Forecasts made elsewhere, in the columns of the forecast table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.labels import from_arrow
from volcore.data.readers.meaning import ANNUAL_VOLATILITY
from volcore.data.readers.tables import (
    FrameTable,
    RawTable,
    Spelling,
    alias_table,
    match_columns,
    naming,
    open_table,
    plain,
)
from volcore.errors import InputError

# A column named only `date` is not taken: it might be the origin, or the day that is forecast.
_ALIASES = alias_table(
    origin="origin origin_date as_of",
    series="series ticker symbol",
    **{name: name for name in ["model", "target", "status", "horizon", "forecast"]},
    **{name: name for name in ["lower", "upper", "level"]},
)
_LABELS = ["series", "model", "target", "status"]
_NUMBERS = ["horizon", "forecast", "lower", "upper", "level"]
_KEY = ["series", "model", "target", "horizon", "origin"]


def read_forecasts(source: Any, series: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    """The rows of a file or frame that forecast one of `targets`, checked.

    Only `origin` and `forecast` are required. By default `series` is the data's only one (`series`
    lists them), `model` is the file's name, `target` is the first of `targets`, `horizon` is 1 and
    `status` is ok. The result has all of these, and `lower`, `upper` and `level`.
    """
    frame = _opened(source, series, targets)
    _require_one_of(series, frame["series"].isin(series), frame)
    return frame


def read_own_forecasts(source: Any, names: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    """Those of the one series that goes by any of `names`. A lone series may have any name."""
    frame = _opened(source, names[:1], targets)
    found = list(frame["series"].unique())
    own = [each for name in names for each in found if plain(each) == plain(name)]
    is_own = frame["series"].isin(own[:1] if found[1:] else found)
    _require_one_of(names[:1], is_own, frame)
    return frame[is_own]


def _require_one_of(series: Sequence[str], is_known: pd.Series, frame: pd.DataFrame) -> None:
    if not is_known.any():
        known = f"{series[0]!r} or any other" if len(series) > 1 else repr(series[0])
        raise InputError(
            f"The forecasts are for other series than the data: {frame['series'].iloc[0]!r} is "
            f"not {known}."
        )


def _opened(source: Any, series: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    source = from_arrow(source)
    if isinstance(source, pd.DataFrame):
        return _read(FrameTable(source, Spelling()), "supplied", series, targets)
    if not isinstance(source, str | Path):
        raise InputError(f"Forecasts come in a file or a DataFrame, not a {type(source).__name__}.")
    file = Path(source).expanduser()
    with naming(file):
        return _read(open_table(file), file.name.partition(".")[0], series, targets)


def _read(
    table: RawTable, model: str, series: Sequence[str], targets: Sequence[str]
) -> pd.DataFrame:
    found = _columns(table)
    if "series" not in found and len(series) > 1:
        raise InputError(f"The forecasts need a `series` column, since the data has {len(series)}.")
    defaults = {"series": series[0], "model": model, "target": targets[0], "status": "ok"}
    frame = pd.DataFrame(defaults | dict.fromkeys(_NUMBERS, np.nan) | {"horizon": 1} | found)
    frame = frame.astype(dict.fromkeys(_LABELS, str)).dropna(subset="forecast")
    frame = frame[frame["target"].isin(targets)].drop_duplicates(ignore_index=True)
    if frame.empty:
        raise InputError(f"There is no forecast of the target {' or '.join(targets)}.")
    _check_rows(frame)
    return frame.astype({"horizon": np.int64})


def _columns(table: RawTable) -> dict[str, Any]:
    header = table.header(_ALIASES)
    at = match_columns(header, _ALIASES)
    if "origin" not in at or "forecast" not in at:
        raise InputError(
            "Forecasts need the columns `origin` (the last date that each one used) and "
            f"`forecast`, not only {', '.join(filter(None, header[:12])) or 'unnamed ones'}."
        )
    labels, numbers = ([at[name] for name in names if name in at] for names in (_LABELS, _NUMBERS))
    columns = table.read(dates=[at["origin"]], labels=labels, numbers=numbers)
    for position, (_, text) in columns.unreadable.items():
        raise InputError(f"The column {header[position]!r} holds {text!r}, which is not a number.")
    found = {name: columns[position] for name, position in at.items()}
    for name, position in at.items():
        if position in columns.percent:
            found[name] = found[name] / 100
    return found | {"origin": found["origin"].astype("datetime64[D]")}


def _check_rows(frame: pd.DataFrame) -> None:
    horizon, forecast = frame["horizon"], frame["forecast"]
    is_level = frame["target"].isin(["forward", "rolling"])
    faults = {
        "lacks an origin or a model": frame["origin"].isna() | (frame["model"] == ""),
        "needs a whole number of days as its horizon": ~horizon.isin(range(1, 10_000)),
        "is infinite": np.isinf(forecast),
        "is a negative volatility": is_level & (forecast < 0),
        "is given twice, with different values": frame.duplicated(_KEY),
    }
    for fault, rows in faults.items():
        if rows.any():
            row = frame[rows].iloc[0]
            origin = "" if pd.isna(row["origin"]) else f" from {row['origin']:%Y-%m-%d}"
            raise InputError(f"A forecast for {row['series']!r}{origin} {fault}.")
    usual = forecast[is_level].groupby(frame["model"]).median()
    for model, value in usual[usual > ANNUAL_VOLATILITY.percent].items():
        raise InputError(
            f"The forecasts of {model} are typically {value:.3g}, which means {value:.0%}. "
            "Give annualised decimals, such as 0.2, or write them with a % sign."
        )
