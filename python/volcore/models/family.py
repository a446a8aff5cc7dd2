"""Rival settings of one model, for the study's protocol, where validation picks among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.models.protocol import Forecaster, Window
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


@dataclass(frozen=True)
class Alternatives:
    """Any forecasters as a family, simplest first. Each is fitted afresh in every window."""

    forecasters: Sequence[Forecaster]

    @property
    def labels(self) -> list[str]:
        return [forecaster.name for forecaster in self.forecasters]

    def forecast_windows(
        self, history: History, target: Target, windows: Sequence[Window], out: Candidates
    ) -> None:
        for row, window in enumerate(windows):
            training = window.training(history)
            for column, forecaster in enumerate(self.forecasters):
                values = window.forecast(forecaster.fit(training, target), history).value[:, 0]
                out.forecasts[row, column, : len(values)] = values
