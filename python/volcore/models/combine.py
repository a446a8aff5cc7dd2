"""Models made from other models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.baselines import Rule
from volcore.models.measures import daily_variance
from volcore.models.protocol import (
    Fitted,
    Forecast,
    Model,
    PanelModel,
    PooledForecaster,
    fixed_target,
    trained_until,
)
from volcore.models.target import Target


def as_panel_model(model: Model) -> PanelModel:
    if isinstance(model, PanelModel):
        return model
    if not hasattr(model, "name") or not (hasattr(model, "fit") or hasattr(model, "fit_pooled")):
        raise InputError(f"{model!r} is no model: it needs a `name`, and `fit` or `fit_pooled`.")
    return Lifted(model.name, model)


@dataclass(frozen=True)
class Lifted(PanelModel):
    """A `Forecaster` or a `PooledForecaster`. A `ready` fit, as the latter's, serves as it is."""

    name: str
    model: Model
    ready: Fitted | None = None

    @property
    def is_pooled(self) -> bool:
        return isinstance(self.model, PooledForecaster)

    @property
    def trained_until(self) -> np.datetime64 | None:
        return trained_until(self.model)

    @property
    def fixed_target(self) -> Target | None:
        return fixed_target(self.model)

    def fits_nothing(self, target: Target) -> bool:
        return isinstance(self.model, Rule) or self.trained_until is not None

    def fit_panel(self, past: Universe, target: Target) -> Lifted:
        if not isinstance(self.model, PooledForecaster):
            return self
        return replace(self, ready=self.model.fit_pooled(past.histories, target))

    def fit(self, history: History, target: Target) -> Fitted:
        if self.ready is not None:
            return self.ready
        return self.model.fit(history, target)  # type: ignore[union-attr]


@dataclass(frozen=True)
class Composite(PanelModel):
    """Takes all its members through each step."""

    name: str
    members: Sequence[PanelModel]

    @property
    def reads_panel(self) -> bool:
        return any(member.reads_panel for member in self.members)

    @property
    def is_pooled(self) -> bool:
        return any(member.is_pooled for member in self.members)

    @property
    def trained_until(self) -> np.datetime64 | None:
        return max(filter(None, map(trained_until, self.members)), default=None)

    @property
    def fixed_target(self) -> Target | None:
        return next(filter(None, map(fixed_target, self.members)), None)

    def fits_nothing(self, target: Target) -> bool:
        return all(member.fits_nothing(target) for member in self.members)

    def notes(self) -> list[str]:
        return [note for member in self.members for note in member.notes()]

    def read_panel(self, universe: Universe) -> PanelModel:
        return replace(self, members=[member.read_panel(universe) for member in self.members])

    def fit_panel(self, past: Universe, target: Target) -> PanelModel:
        return replace(self, members=[member.fit_panel(past, target) for member in self.members])


class Average(Composite):
    """Equal weights: on the `forward` target, the mean of the members' variances."""

    def fit(self, history: History, target: Target) -> Fitted:
        return _FittedAverage([member.fit(history, target) for member in self.members], target)

    def reusing(self, fits: Mapping[str, Fitted]) -> Average:
        """For one series and cut-off, at which the members named in `fits` have been fitted."""
        members = [
            Lifted(member.name, member, fits[member.name]) if member.name in fits else member
            for member in self.members
        ]
        return replace(self, members=members)


@dataclass(frozen=True)
class _FittedAverage:
    members: Sequence[Fitted]
    target: Target

    @property
    def trained_until(self) -> np.datetime64:
        return max(member.trained_until for member in self.members)

    def forecast(self, history: History, first: int) -> Forecast:
        values = [member.forecast(history, first).value for member in self.members]
        return Forecast(_mean_forecast(values, self.target))


def _mean_forecast(values: Sequence[Floats], target: Target) -> Floats:
    if target.kind == "forward":
        return np.sqrt(np.mean(np.square(values), axis=0))
    mean = np.mean(values, axis=0)
    return np.where(mean > 0, 1.0, -1.0) if target.kind == "direction" else mean


class CloseToClose(Composite):
    """Its one member forecasts close-to-close variance, and so gains every other measure.

    Forecasts are scaled by the ratio of the measure to squared returns on the training span.
    """

    def fits_nothing(self, target: Target) -> bool:
        return target.measure == "returns" and super().fits_nothing(target)

    def fit(self, history: History, target: Target) -> Fitted:
        fitted = self.members[0].fit(history, replace(target, measure="returns"))
        if target.measure == "returns":
            return fitted
        measured = daily_variance(history, target.measure)
        known = ~np.isnan(measured)
        if not known.any():
            raise InputError(f"The training span has no day with the {target.measure} measure.")
        ratio = measured[known].sum() / (daily_variance(history)[known].sum() or 1.0)
        return _Scaled(fitted, ratio**0.5)


@dataclass(frozen=True)
class _Scaled:
    """It gives no interval, since the model's own is for a noisier outcome."""

    fitted: Fitted
    factor: float

    @property
    def trained_until(self) -> np.datetime64:
        return self.fitted.trained_until

    def forecast(self, history: History, first: int) -> Forecast:
        return Forecast(self.factor * self.fitted.forecast(history, first).value)
