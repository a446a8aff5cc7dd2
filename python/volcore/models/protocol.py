"""What a model must do to work in every command: fit on a span, then forecast without refitting.

A forecaster is its settings. It is small, pickles, and is never changed by fitting, so the engine
can use one from many threads or send it to another process.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from volcore.arrays import Dates, Floats
from volcore.data.history import History
from volcore.models.target import Target

_MIN_LATER_ORIGINS = 250


@dataclass(frozen=True)
class Forecast:
    """Origin × horizon arrays. `lower` and `upper` bound the outcome at the target's level."""

    value: Floats
    lower: Floats | None = None
    upper: Floats | None = None


class Fitted(Protocol):
    @property
    def trained_until(self) -> np.datetime64:
        """The last date that training saw. The engine marks earlier origins `in-sample`."""

    def forecast(self, history: History, first: int) -> Forecast:
        """Forecasts from row `first` and every later row, each using no row after its own."""


class Forecaster(Protocol):
    """A model that learns from one series at a time."""

    @property
    def name(self) -> str: ...

    def fit(self, history: History, target: Target) -> Fitted:
        """`history` ends at the cut-off, so no label in `target.outcomes` reaches past it."""


@runtime_checkable
class PooledForecaster(Protocol):
    """A model that learns from all series at once, each cut at the same calendar date."""

    @property
    def name(self) -> str: ...

    def fit_pooled(self, histories: Sequence[History], target: Target) -> Fitted: ...


Model = Forecaster | PooledForecaster


def trained_until(model: Model) -> np.datetime64 | None:
    """A forecaster that comes already trained names its last training date in this attribute."""
    return getattr(model, "trained_until", None)


def too_recent(name: str, until: np.datetime64, calendars: Iterable[Dates]) -> str:
    """Why a trained model leaves a default set, or nothing if enough dates follow its training."""
    later = max(int(np.sum(dates >= until)) for dates in calendars)
    if later >= _MIN_LATER_ORIGINS:
        return ""
    return (
        f"{name} is left out: it was trained on data to {until}, and there are {later} days "
        f"since, of the {_MIN_LATER_ORIGINS} needed."
    )


@dataclass(frozen=True)
class Prefitted:
    """Enters a model that is already trained into a walk-forward run, as it is."""

    name: str
    fitted: Fitted

    @property
    def trained_until(self) -> np.datetime64:
        return self.fitted.trained_until

    def fit(self, history: History, target: Target) -> Fitted:
        return self.fitted


@dataclass(frozen=True)
class Window:
    """Rows of one series: train on `start` … `cutoff`, then forecast from `first` … `stop` − 1.

    `first` is the cut-off itself, or the next row if the series did not trade on the cut-off date.
    """

    start: int
    cutoff: int
    first: int
    stop: int

    def training(self, history: History) -> History:
        return history[self.start : self.cutoff + 1]

    def forecast(self, fitted: Fitted, history: History) -> Forecast:
        return fitted.forecast(history[self.start : self.stop], self.first - self.start)
