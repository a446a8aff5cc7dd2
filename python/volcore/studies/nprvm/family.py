"""Rival settings of one model, for the study's protocol, where validation picks among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.engine.schedule import Window
from volcore.models.target import Target


@dataclass(frozen=True)
class Candidates:
    """One-day forecasts of the change in volatility, or of its sign.

    `forecasts` is window × candidate × day. Day 0 is the window's cut-off. Days past the window's
    end are NaN, and so is every day of a candidate that could not be fitted.
    `sizes` is window × candidate: vectors or parameters kept, the smaller winning a tie.
    """

    forecasts: Floats
    sizes: Integers

    @classmethod
    def blank(cls, windows: Sequence[Window], candidates: int, days: int) -> "Candidates":
        shape = (len(windows), candidates)
        return cls(np.full((*shape, days), np.nan), np.zeros(shape, dtype=np.int64))


class Family(Protocol):
    """Takes a run of consecutive windows at once, so that it can share work between them."""

    @property
    def labels(self) -> Sequence[str]:
        """One per candidate."""

    def forecast_windows(
        self, history: History, target: Target, windows: Sequence[Window], out: Candidates
    ) -> None:
        """Fill the blank `out`. `history` starts at the series' first row."""
