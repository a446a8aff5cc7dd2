"""One series on its own trading days, in the form that models take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntFlag
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from volcore.arrays import Dates, Floats
from volcore.errors import InputError

_PERIODS: dict[float, str] = {52: "week", 26: "fortnight", 12: "month", 4: "quarter", 1: "year"}


DAILY = 150  # periods per year, from which a row is a day
SPAN = "periods spanned"  # a field that only series with a gap have


class Mark(IntFlag):
    """What the repair stage says about a row."""

    DOUBTED = 1  # its return stays, but the file cannot settle it
    HINDSIGHT = 2  # as an origin, it lies between a repaired row and the evidence against that
    HALTED = 4  # the price is frozen


@dataclass(frozen=True)
class History:
    """Row t holds what became known on `dates[t]`, free of price units.

    `values` is finite throughout: log returns, or an annualised decimal volatility. `fields` holds
    whichever of these the data has, NaN on days without one:

    - `open`, `high`, `low`: the log of that price over the previous close;
    - `volume`;
    - `realised_variance`: one period's, not annualised;
    - any outside input, under its own name.

    `marks` holds each row's `Mark` flags. Left out, it is all zeros and takes no memory.
    """

    name: str
    dates: Dates
    values: Floats
    kind: Literal["returns", "volatility"] = "returns"
    periods_per_year: float = 252.0
    fields: Mapping[str, Floats] = field(default_factory=dict)
    marks: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))

    def __post_init__(self) -> None:
        if len(self.marks) != len(self.dates) and not self.marks.any():
            object.__setattr__(self, "marks", np.broadcast_to(np.uint8(0), len(self.dates)))

    @property
    def returns(self) -> Floats:
        if self.kind != "returns":
            raise InputError(f"{self.name} is a volatility series; this needs prices or returns.")
        return self.values

    @property
    def moves(self) -> Floats:
        """The log returns as a holder had them. In `returns`, one over a gap is scaled down."""
        return self.returns * np.sqrt(self.fields[SPAN]) if SPAN in self.fields else self.returns

    @property
    def period(self) -> str:
        """What one row is called."""
        return (
            "day" if self.periods_per_year >= DAILY else _PERIODS.get(self.periods_per_year, "row")
        )

    def __len__(self) -> int:
        return len(self.dates)

    def __getitem__(self, rows: slice) -> History:
        fields = {name: column[rows] for name, column in self.fields.items()}
        dates, values, marks = self.dates[rows], self.values[rows], self.marks[rows]
        return History(self.name, dates, values, self.kind, self.periods_per_year, fields, marks)

    def rows_through(self, date: np.datetime64) -> int:
        """How many rows are dated `date` or earlier."""
        return int(np.searchsorted(self.dates, date, side="right"))
