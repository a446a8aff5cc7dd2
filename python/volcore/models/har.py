"""The heterogeneous autoregression (Corsi 2009), on log variance, with optional outside inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Flags, Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.log_variance import BiasCorrection, Ceiling, log_averages, log_labels
from volcore.models.outside import OutsideInput
from volcore.models.protocol import Forecast
from volcore.models.target import Target, TargetKind

SPANS = (1, 5, 22, 66)  # a day, a week, a month and a quarter
_LABELS_PER_WEIGHT = 6
_USUAL_WEIGHTS = (0.1, 0.2, 0.3, 0.3)


@dataclass(frozen=True)
class Har:
    """One least-squares regression per horizon. `inputs` names fields of the history."""

    inputs: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "har-x" if self.inputs else "har"

    def fit(self, history: History, target: Target) -> _FittedHar:
        direct = history.kind == "volatility" and target.kind != "forward"
        kind: TargetKind = "rolling" if direct else "forward"
        learnt = replace(target, kind=kind)
        outside = [OutsideInput.fit(history, name) for name in self.inputs]
        x, labels = _predictors(history, outside), log_labels(history, learnt).T
        known = ~np.isnan(labels + x.sum(axis=0))
        weights = np.array([_slopes(x, *each) for each in zip(labels, known, strict=True)])
        outcomes = learnt.outcomes(history)
        correction = BiasCorrection.fit((weights @ x).T, outcomes, target.horizons)
        return _FittedHar(
            target, outside, weights, correction, Ceiling.fit(outcomes), history.dates[-1]
        )


@dataclass(frozen=True)
class _FittedHar:
    target: Target
    outside: list[OutsideInput]
    weights: Floats  # horizon × predictor
    correction: BiasCorrection  # also stands for the intercept
    ceiling: Ceiling
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        x, target = _predictors(history, self.outside), self.target
        if target.kind == "forward":
            volatility = self.correction.volatility((self.weights @ x[:, first:]).T)
            return Forecast(self.ceiling.applied(volatility, history))
        volatility = self.correction.volatility((self.weights @ x).T)
        if history.kind == "volatility":
            return Forecast(target.from_rolling(volatility, history.values)[first:])
        variance = self.ceiling.applied(volatility, history) ** 2 / history.periods_per_year
        return Forecast(complete_window(history, target, variance)[first:])


def _predictors(history: History, outside: list[OutsideInput]) -> Floats:
    """Predictor × row."""
    return np.array([*log_averages(history, SPANS).T, *(each.column(history) for each in outside)])


def _slopes(x: Floats, labels: Floats, known: Flags) -> Floats:
    """Least squares with an intercept, and a slight pull toward the usual weights.

    That decides only what the data cannot, as when every training day moved by the same amount.
    A crash in a short span gives the averages large slopes of opposite signs, which would multiply
    it. So no average has a negative slope, and together they have at most 1.
    """
    x, labels = x.compress(known, axis=1), labels[known]
    if len(labels) < (least := _LABELS_PER_WEIGHT * (len(x) + 1)):
        raise InputError(f"HAR needs {least} days with a known outcome, and has {len(labels)}.")
    x -= x.mean(axis=1, keepdims=True)
    moments = x @ (labels - labels.mean())
    moments[: len(SPANS)] += _USUAL_WEIGHTS
    gram = x @ x.T + np.eye(len(x))
    slopes = np.linalg.solve(gram, moments)
    while slopes[worst := slopes[: len(SPANS)].argmin()] < 0:
        gram[worst] = gram[:, worst] = moments[worst] = 0
        gram[worst, worst] = 1
        slopes = np.linalg.solve(gram, moments)
    slopes[: len(SPANS)] /= max(slopes[: len(SPANS)].sum(), 1)
    return slopes
