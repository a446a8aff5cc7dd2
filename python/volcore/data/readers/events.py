"""Dates that are announced ahead: a company's reports, or a central bank's meetings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.labels import from_arrow
from volcore.data.readers.tables import (
    FrameTable,
    RawTable,
    Spelling,
    alias_table,
    look_up,
    match_columns,
    naming,
    open_table,
    plain,
)
from volcore.data.readers.tables.numbers import BLANKS
from volcore.errors import InputError

_ALIASES = alias_table(
    date="report_date reported_date earnings_date announcement_date event_date rdq anndats date",
    series="series ticker symbol tic code stock",
    timing="timing report_time time_of_day earnings_call_time when session time hour",
)
_TIMINGS = alias_table(
    before="before before_open before_market before_market_open bmo pre pre_market time_pre_market",
    during="during during_market during_market_hours dmh intraday",
    after="after after_close after_market after_market_close amc post post_market after_hours "
    "time_after_hours",
    unknown="unknown unspecified tbd tns tas time_not_supplied",
)
_TIMING_NAMES = {"before": "before open", "during": "during", "after": "after close", "unknown": ""}
_CLOCK = re.compile(r"\d\d?:\d\d")  # a time of day, which says little without the market's hours


def read_events(source: Any, series: Sequence[str]) -> pd.DataFrame:
    """The `events` of a `Universe` of these series, from a file, a frame or a list of dates."""
    source = from_arrow(source)
    if isinstance(source, str | Path):
        with naming(file := Path(source).expanduser()):
            return _read(open_table(file, Spelling(needs_numbers=False)), series)
    if not isinstance(source, pd.DataFrame):
        source = pd.DataFrame({"date": list(source)})
    return _read(FrameTable(source, Spelling()), series)


def _read(table: RawTable, series: Sequence[str]) -> pd.DataFrame:
    header = table.header(_ALIASES)
    at = match_columns(header, _ALIASES)
    dated = [column for column in range(len(header)) if table.may_hold_dates(column)]
    if "date" not in at and len(dated) != 1:
        raise InputError("Events need a column named `date`.")
    date = at.pop("date") if "date" in at else dated[0]
    if "series" not in at:
        _refuse_unnamed_series(table, header, series)
    columns = table.read(dates=[date], labels=list(at.values()))
    cells = {"series": "", "timing": ""} | {role: columns[column] for role, column in at.items()}
    events = pd.DataFrame({"date": columns[date].astype("datetime64[D]"), **cells})
    events = events.dropna(subset="date").astype({"series": str, "timing": str})
    events["timing"] = events["timing"].map({t: _timing(t) for t in events["timing"].unique()})
    events["series"] = events["series"].map(_owners(events["series"].unique().tolist(), series))
    if events["series"].isna().all():
        raise InputError(f"No event is for a series of the data, such as {series[0]!r}.")
    events = events.dropna().sort_values(
        ["series", "date", "timing"], ascending=[True, True, False]
    )
    events = events.drop_duplicates(["series", "date"], ignore_index=True)
    return events[["series", "date", "timing"]]


def _refuse_unnamed_series(table: RawTable, header: list[str], series: Sequence[str]) -> None:
    """Without a series column every date is for all series, which would be wrong for reports."""
    for name, cells in zip(header, table.sample, strict=True):
        if np.isin(cells, series).any():
            raise InputError(f"The column {name!r} seems to hold series. Name it `series`.")


def _timing(text: str) -> str:
    if text in BLANKS or _CLOCK.match(text):
        return ""
    if not (found := look_up(text, _TIMINGS)):
        raise InputError(f"The timing {text!r} is none of before open, during and after close.")
    return _TIMING_NAMES[found[0]]


def _owners(names: list[str], series: Sequence[str]) -> dict[str, str | None]:
    """The series of each name. A lone one that is no ticker, such as `prices`, owns a lone name."""
    known = {plain(name): name for name in series} | {"": ""}
    named = list(filter(None, names))
    if len(series) == len(named) == 1 and (not series[0].isupper() or series[0] in named[0]):
        known[plain(named[0])] = series[0]
    exact = set(series) & set(names)
    return {name: known.get(plain(name)) for name in names} | {name: name for name in exact}
