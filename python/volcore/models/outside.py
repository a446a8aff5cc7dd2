"""Outside inputs, such as implied volatility, as predictors of log variance."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.combine import Composite
from volcore.models.protocol import Fitted, Forecast
from volcore.models.target import Target


@dataclass(frozen=True)
class OutsideInput:
    """One that was positive throughout training enters by its log, any other as it is.

    Either way it is standardised, so its units do not matter.
    """

    name: str
    floor: float  # positive where the log is taken
    mean: float
    spread: float

    @classmethod
    def fit(cls, history: History, name: str) -> OutsideInput:
        values = history.fields.get(name)
        if values is None or np.isnan(values).all():
            raise InputError(f"The input {name!r} has no value in the training span.")
        values = values[~np.isnan(values)]
        floor = values.min() / 2
        values = np.log(values) if floor > 0 else values
        return cls(name, floor, values.mean(), values.std() if np.ptp(values) else np.inf)

    def column(self, history: History) -> Floats:
        """NaN where the input has no value."""
        values = history.fields[self.name]
        if self.floor > 0:
            values = np.log(np.maximum(values, self.floor))
        return (values - self.mean) / self.spread


@dataclass(frozen=True)
class WithInputs(Composite):
    """The first member takes `inputs`. Where one of them has no value, the second stands in."""

    inputs: tuple[str, ...]

    def fit(self, history: History, target: Target) -> Fitted:
        plain = partial(self.members[1].fit, history, target)
        return _FittedWithInputs(self.members[0].fit(history, target), plain, self.inputs)


@dataclass(frozen=True)
class _FittedWithInputs:
    fitted: Fitted
    fit_plain: Callable[[], Fitted]  # only if it is needed
    inputs: tuple[str, ...]

    @property
    def trained_until(self) -> np.datetime64:
        return self.fitted.trained_until

    def forecast(self, history: History, first: int) -> Forecast:
        forecast = self.fitted.forecast(history, first)
        lacking = np.isnan(np.sum([history.fields[name][first:] for name in self.inputs], axis=0))
        if not lacking.any():
            return forecast
        plain = self.fit_plain().forecast(history, first)
        return Forecast(np.where(lacking[:, None], plain.value, forecast.value))
