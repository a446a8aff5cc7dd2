"""Many series on one calendar: what every reader returns and every workflow takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from volcore.data.history import History

Kind = Literal["prices", "returns", "volatility"]

_MAIN_FIELD = {"prices": "close", "returns": "returns", "volatility": "volatility"}
_BAR_PRICES = ("open", "high", "low")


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

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.fields[name]

    @property
    def main(self) -> pd.DataFrame:
        return self.fields[_MAIN_FIELD[self.kind]]

    @property
    def names(self) -> list[str]:
        return list(self.main.columns)

    def histories(self) -> list[History]:
        """Each series on its own days. A return spans a gap, and the first price only starts it."""
        dates = self.main.index.to_numpy().astype("datetime64[D]")
        arrays = {name: frame.to_numpy(dtype=float) for name, frame in self.fields.items()}
        main = arrays.pop(_MAIN_FIELD[self.kind])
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
                    fields[label] = np.log(own / previous) if label in _BAR_PRICES else own
            histories.append(
                History(
                    name,
                    dates[rows],
                    values,
                    "volatility" if self.kind == "volatility" else "returns",
                    self.periods_per_year,
                    fields,
                )
            )
        return histories
