"""Many series on one calendar: what every reader returns and every workflow takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volcore.arrays import Dates, Floats, Integers
from volcore.data.history import SPAN, History
from volcore.data.reading import Reading

Kind = Literal["prices", "returns", "volatility"]

MAIN_FIELD = {"prices": "close", "returns": "returns", "volatility": "volatility"}
BAR_PRICES = ("open", "high", "low")
_GAP = 8  # periods


class Annotations(NamedTuple):
    """The few rows of one series that carry a `Mark`, a long step or a corporate action."""

    dates: Dates
    marks: NDArray[np.uint8]
    periods: Floats  # that the row's return spans
    actions: Floats  # the log step of a split, payout or roll, by which earlier prices were scaled


@dataclass(frozen=True)
class Panel:
    """Frames of date × series with one sorted index, NaN where a series has no row.

    The main field is `close` (adjusted), `returns` (log) or `volatility` (annualised decimal), as
    `kind` says. Beside it may stand `open`, `high` and `low` (on the close's scale), `volume` and
    `realised_variance`. Beside returns, a bar is over its own close. `panel[name]` gives a field.
    """

    fields: Mapping[str, pd.DataFrame]
    kind: Kind = "prices"
    periods_per_year: float = 252.0
    source: str = ""  # the bundled market or the files that it came from
    rejected: Mapping[str, str] = field(default_factory=dict)  # series left out, with the reasons
    own_periods: Mapping[str, float] = field(default_factory=dict)  # of series on other calendars
    reading: Reading = field(default_factory=Reading, repr=False)  # how the data was understood
    annotations: Mapping[str, Annotations] = field(default_factory=dict, repr=False)  # by series

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.fields[name]

    @property
    def main(self) -> pd.DataFrame:
        return self.fields[MAIN_FIELD[self.kind]]

    @property
    def names(self) -> list[str]:
        return list(self.main.columns)

    @property
    def findings(self) -> pd.DataFrame:
        """What was repaired, dropped or doubted: `series, date, kind, action, detail`."""
        return self.reading.table()

    def periods_of(self, name: str) -> float:
        """A series' periods per year: a coin among shares trades on more days than they do."""
        return self.own_periods.get(name, self.periods_per_year)

    def as_traded(self, name: str) -> pd.Series:
        """A series' closes, without the adjustments that the repairs made for actions."""
        closes = self.main[name].dropna()
        if (own := self.annotations.get(name)) is None:
            return closes
        later_steps = np.append(np.cumsum(own.actions[::-1])[::-1], 0)
        days = closes.index.to_numpy().astype("datetime64[D]")
        return closes / np.exp(later_steps[np.searchsorted(own.dates, days, side="right")])

    def histories(self) -> list[History]:
        """Each series on its own days. The first price only starts the first return.

        A return spans the days that are missing, and after a long gap it is scaled to one period.
        """
        dates = self.main.index.to_numpy().astype("datetime64[D]")
        arrays = {name: frame.to_numpy(dtype=float) for name, frame in self.fields.items()}
        main = arrays.pop(MAIN_FIELD[self.kind])
        histories = []
        for column, name in enumerate(self.names):
            known = np.flatnonzero(~np.isnan(main[:, column]))
            values = main[known, column]
            rows = _as_slice(known[1:] if self.kind == "prices" else known)
            if self.kind == "prices":
                previous = values[:-1]
                values = np.log(values[1:] / previous)
            elif "high" in arrays:
                previous = np.exp(-values)
            fields = {}
            for label, array in arrays.items():
                own = array[rows, column]
                if not np.isnan(own).all():
                    fields[label] = np.log(own / previous) if label in BAR_PRICES else own
            kind: Literal["returns", "volatility"]
            kind = "volatility" if self.kind == "volatility" else "returns"
            history = History(name, dates[rows], values, kind, self.periods_of(name), fields)
            if name in self.annotations:
                history = _annotated(history, self.annotations[name])
            histories.append(history)
        return histories


def _as_slice(rows: Integers) -> Integers | slice:
    """Rows without a hole are a slice, which copies nothing."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return slice(rows[0], rows[-1] + 1)
    return rows


def _annotated(history: History, annotations: Annotations) -> History:
    """With its marks, and with its long steps scaled.

    The bar after a gap keeps its shape. That of a weekly row may be a week's or a day's, and goes.
    """
    _, rows, own = np.intersect1d(
        history.dates, annotations.dates, assume_unique=True, return_indices=True
    )
    marks, periods = np.zeros(len(history), np.uint8), np.ones(len(history))
    marks[rows], periods[rows] = annotations.marks[own], annotations.periods[own]
    values = history.values / np.sqrt(periods)
    shifts = np.where((periods > 1) & (periods < _GAP), np.nan, values - history.values)
    bars = {name: history.fields[name] + shifts for name in BAR_PRICES if name in history.fields}
    spans = {SPAN: periods} if (periods != 1).any() else {}
    return replace(history, values=values, fields={**history.fields, **bars, **spans}, marks=marks)
