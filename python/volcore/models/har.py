"""The heterogeneous autoregression (Corsi 2009), on log variance, with optional outside inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.log_variance import BiasCorrection, log_averages, log_labels
from volcore.models.outside import OutsideInputs
from volcore.models.protocol import Forecast
from volcore.models.target import Target, TargetKind

SPANS = (1, 5, 22, 66)  # a day, a week, a month and a quarter
_LABELS_PER_WEIGHT = 6


@dataclass(frozen=True)
class Har:
    """One least-squares regression per horizon. `inputs` names fields of the history."""

    inputs: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "har-x" if self.inputs else "har"

    def fit(self, history: History, target: Target) -> _FittedHar:
        kind: TargetKind = "forward" if history.kind == "returns" else "rolling"
        learnt = replace(target, kind=kind)
        outside = OutsideInputs.fit(history, self.inputs)
        x, labels = _predictors(history, outside), log_labels(history, learnt)
        centre = np.nanmean(x, axis=0)
        x -= centre
        weights = np.column_stack([_slopes(x, column) for column in labels.T])
        correction = BiasCorrection.fit(x @ weights, learnt.outcomes(history))
        return _FittedHar(target, outside, centre, weights, correction, history.dates[-1])


@dataclass(frozen=True)
class _FittedHar:
    target: Target
    outside: OutsideInputs
    centre: Floats
    weights: Floats
    correction: BiasCorrection  # also stands for the intercept
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        x = _predictors(history, self.outside) - self.centre
        volatility = self.correction.volatility(x @ self.weights)
        if history.kind == "volatility":
            volatility = self.target.from_rolling(volatility, history.values)
        elif self.target.kind != "forward":
            variance = volatility**2 / history.periods_per_year
            volatility = complete_window(history, self.target, variance)
        return Forecast(volatility[first:])


def _predictors(history: History, outside: OutsideInputs) -> Floats:
    return np.column_stack([log_averages(history, SPANS), *outside.columns(history)])


def _slopes(x: Floats, labels: Floats) -> Floats:
    """Least squares with an intercept. A predictor that never varies gets no weight."""
    known = ~np.isnan(labels + x.sum(axis=1))
    x, labels = x[known], labels[known]
    if len(x) < (least := _LABELS_PER_WEIGHT * (x.shape[1] + 1)):
        raise InputError(f"HAR needs {least} days with a known outcome, and has {len(x)}.")
    x -= x.mean(axis=0)
    return np.linalg.solve(x.T @ x / len(x) + 1e-9 * np.eye(x.shape[1]), x.T @ labels / len(x))
