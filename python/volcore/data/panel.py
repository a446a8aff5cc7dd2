"""Many series on one calendar: what every reader returns and every workflow takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.reading import Reading

Kind = Literal["prices", "returns", "volatility"]

MAIN_FIELD = {"prices": "close", "returns": "returns", "volatility": "volatility"}
BAR_PRICES = ("open", "high", "low")


@dataclass(frozen=True)
class Panel:
    """Frames of date × series with one sorted index, NaN where a series has no row.

    The main field is `close` (adjusted), `returns` (log) or `volatility` (annualised decimal), as
    `kind` says. Beside it may stand `open`, `high` and `low` (on the close's scale), `volume` and
    `realised_variance`. `panel["close"]` gives a field.
    """

    fields: Mapping[str, pd.DataFrame]
    kind: Kind = "prices"
    periods_per_year: float = 252.0
    source: str = ""  # the bundled market or the files that it came from
    rejected: Mapping[str, str] = field(default_factory=dict)  # series left out, with the reasons
    own_periods: Mapping[str, float] = field(default_factory=dict)  # of series on other calendars
    reading: Reading = field(default_factory=Reading, repr=False)  # how the data was understood

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.fields[name]

    @property
    def main(self) -> pd.DataFrame:
        return self.fields[MAIN_FIELD[self.kind]]

    @property
    def names(self) -> list[str]:
        return list(self.main.columns)

    def periods_of(self, name: str) -> float:
        """A series' periods per year: a coin among shares trades on more days than they do."""
        return self.own_periods.get(name, self.periods_per_year)

    def histories(self) -> list[History]:
        """Each series on its own days. A return spans a gap, and the first price only starts it."""
        dates = self.main.index.to_numpy().astype("datetime64[D]")
        arrays = {name: frame.to_numpy(dtype=float) for name, frame in self.fields.items()}
        main = arrays.pop(MAIN_FIELD[self.kind])
        histories = []
        for column, name in enumerate(self.names):
            rows = np.flatnonzero(~np.isnan(main[:, column]))
            values = main[rows, column]
            if self.kind == "prices":
                rows, previous = rows[1:], values[:-1]
                values = np.log(values[1:] / previous)
            fields = {}
            for label, array in arrays.items():
                own = array[rows, column]
                if not np.isnan(own).all():
                    fields[label] = np.log(own / previous) if label in BAR_PRICES else own
            histories.append(
                History(
                    name,
                    dates[rows],
                    values,
                    "volatility" if self.kind == "volatility" else "returns",
                    self.periods_of(name),
                    fields,
                )
            )
        return histories
