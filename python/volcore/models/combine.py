"""Forecasters made from other forecasters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.protocol import Fitted, Forecast, Forecaster, trained_until
from volcore.models.target import Target


@dataclass(frozen=True)
class Average:
    """Equal weights: on the `forward` target, the mean of the members' variances."""

    name: str
    members: Sequence[Forecaster]

    @property
    def trained_until(self) -> np.datetime64 | None:
        dates = [trained_until(member) for member in self.members]
        return max((date for date in dates if date is not None), default=None)

    def fit(self, history: History, target: Target) -> "_FittedAverage":
        return _FittedAverage([member.fit(history, target) for member in self.members], target)


@dataclass(frozen=True)
class _FittedAverage:
    members: Sequence[Fitted]
    target: Target

    @property
    def trained_until(self) -> np.datetime64:
        return max(member.trained_until for member in self.members)

    def forecast(self, history: History, first: int) -> Forecast:
        values = [member.forecast(history, first).value for member in self.members]
        return Forecast(mean_forecast(values, self.target))


def mean_forecast(values: Sequence[Floats], target: Target) -> Floats:
    if target.kind == "forward":
        return np.sqrt(np.mean(np.square(values), axis=0))
    mean = np.mean(values, axis=0)
    return np.where(mean > 0, 1.0, -1.0) if target.kind == "direction" else mean


@dataclass(frozen=True)
class Adapted:
    """A model of close-to-close variance under a name of its own, for any measure of variance.

    Its forecasts are scaled by the ratio of the measure to squared returns on the training span.
    """

    name: str
    model: Forecaster

    @property
    def trained_until(self) -> np.datetime64 | None:
        return trained_until(self.model)

    def fit(self, history: History, target: Target) -> Fitted:
        if target.measure == "returns":
            return self.model.fit(history, target)
        measured = daily_variance(history, target.measure)
        known = ~np.isnan(measured)
        if not known.any():
            raise InputError(f"The training span has no day with the {target.measure} measure.")
        ratio = measured[known].sum() / (daily_variance(history)[known].sum() or 1.0)
        return _Scaled(self.model.fit(history, replace(target, measure="returns")), ratio**0.5)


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
