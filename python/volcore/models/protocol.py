"""What a model must do to work in every command.

The engine knows one interface, `PanelModel`. The two simpler ones that users write, `Forecaster`
and `PooledForecaster`, are lifted to it by `combine.Lifted`.

A model is its settings. It is small, pickles, and is never changed by a call, so the engine can use
one from many threads or send it to another process.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.models.target import Target


@dataclass(frozen=True)
class Forecast:
    """Origin × horizon arrays. `lower` and `upper` bound the outcome at the target's level.

    `event` is the move that known events within the horizon are expected to add: the root of their
    variance, not annualised, and NaN where there is none.
    """

    value: Floats
    lower: Floats | None = None
    upper: Floats | None = None
    event: Floats | None = None

    def part(self, name: str) -> Floats:
        """NaN if the forecast has none."""
        part = getattr(self, name)
        return np.full(self.value.shape, np.nan) if part is None else part

    def after_gap(self, origins: int) -> Forecast:
        """With that many origins of NaN before its own."""
        gap = np.full((origins, self.value.shape[1]), np.nan)
        given = {name: part for name, part in vars(self).items() if part is not None}
        return Forecast(**{name: np.concatenate([gap, part]) for name, part in given.items()})

    def picked(self, index: Any) -> Forecast:
        """Some of the origins or horizons."""
        given = {name: part[index] for name, part in vars(self).items() if part is not None}
        return Forecast(**given)


class Fitted(Protocol):
    @property
    def trained_until(self) -> np.datetime64:
        """The last date that training saw. The engine marks earlier origins `in-sample`."""

    def forecast(self, history: History, first: int) -> Forecast:
        """Forecasts from row `first` and every later row, each using no row after its own."""


class PanelModel(ABC):
    """The engine takes a model through three steps. A subclass may leave out the first two.

    Those run on the calling machine and return the model for the next step, which travels to the
    workers. So it should hold what it has drawn from the panel, and not the panel itself.
    """

    name: str

    def read_panel(self, universe: Universe) -> PanelModel:
        """Once a run, on all dates. What it keeps for a date may use nothing after that date."""
        return self

    def fit_panel(self, past: Universe, target: Target) -> PanelModel:
        """At each cut-off, on all series as they stood then."""
        return self

    @abstractmethod
    def fit(self, history: History, target: Target) -> Fitted:
        """At each cut-off, on one series as it stood then."""

    def notes(self) -> list[str]:
        """After `read_panel`: what it drew on beside each series' own past, for the user."""
        return []

    def fits_nothing(self, target: Target) -> bool:
        """Then it needs no refit and no training span: it reads each series whole."""
        return trained_until(self) is not None

    @property
    def reads_panel(self) -> bool:
        return type(self).read_panel is not PanelModel.read_panel

    @property
    def is_pooled(self) -> bool:
        """Whether `fit_panel` does anything. Cutting a large panel for nothing takes seconds."""
        return type(self).fit_panel is not PanelModel.fit_panel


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


Model = PanelModel | Forecaster | PooledForecaster


def trained_until(model: object) -> np.datetime64 | None:
    """A model that comes already trained names its last training date in this attribute."""
    return getattr(model, "trained_until", None)


def fixed_target(model: object) -> Target | None:
    """A model that can forecast only one target names it in this attribute."""
    return getattr(model, "fixed_target", None)
