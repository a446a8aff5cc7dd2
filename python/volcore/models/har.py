"""The heterogeneous autoregression (Corsi 2009), on log variance, with optional outside inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.log_variance import (
    BiasCorrection,
    Ceiling,
    log_averages,
    log_labels,
    trailing_means,
)
from volcore.models.measures import best_variance
from volcore.models.outside import OutsideInput
from volcore.models.protocol import Forecast
from volcore.models.target import Target, TargetKind

SPANS = (1, 5, 22, 66)  # a day, a week, a month and a quarter
SIGNED_SPANS = SPANS[:3]
_LABELS_PER_WEIGHT = 6
_USUAL_WEIGHTS = (0.1, 0.2, 0.3, 0.3)
_DEEPEST_FALL = 4  # in standard deviations

Variant = Literal["plain", "leverage", "semivariance"]


@dataclass(frozen=True)
class Har:
    """One least-squares regression per horizon. `inputs` names fields of the history."""

    inputs: tuple[str, ...] = ()
    variant: Variant = "plain"

    @property
    def name(self) -> str:
        variant = "" if self.variant == "plain" else f"-{self.variant}"
        return f"har{variant}{'-x' if self.inputs else ''}"

    def fit(self, history: History, target: Target) -> FittedHar:
        regression = Regression(self, history, target)
        return regression.fitted(slopes(regression.products()))


@dataclass(frozen=True)
class Regression:
    """One series' predictors and labels."""

    model: Har
    history: History
    target: Target

    def products(self) -> Floats:
        """Horizon × predictor × (predictor, then label): sums of products about the means."""
        products, least = [], _LABELS_PER_WEIGHT * (len(self._x) + 1)
        for labels in log_labels(self.history, self._learnt).T:
            known = ~np.isnan(labels + self._x.sum(axis=0))
            x, labels = self._x.compress(known, axis=1), labels[known]
            if len(labels) < least:
                raise InputError(
                    f"HAR needs {least} days with a known outcome, and has {len(labels)}."
                )
            x -= x.mean(axis=1, keepdims=True)
            products.append(np.column_stack([x @ x.T, x @ (labels - labels.mean())]))
        return np.array(products)

    def fitted(self, weights: Floats) -> FittedHar:
        """With these horizon × predictor slopes, and the series' own level."""
        outcomes, target = self._learnt.outcomes(self.history), self.target
        correction = BiasCorrection.fit((weights @ self._x).T, outcomes, target.horizons)
        ceiling, until = Ceiling.fit(outcomes), self.history.dates[-1]
        return FittedHar(
            target, self.model.variant, self._outside, weights, correction, ceiling, until
        )

    @property
    def _learnt(self) -> Target:
        direct = self.history.kind == "volatility" and self.target.kind != "forward"
        kind: TargetKind = "rolling" if direct else "forward"
        return replace(self.target, kind=kind)

    @cached_property
    def _outside(self) -> list[OutsideInput]:
        return [OutsideInput.fit(self.history, name) for name in self.model.inputs]

    @cached_property
    def _x(self) -> Floats:
        return predictors(self.history, self.model.variant, self._outside)


@dataclass(frozen=True)
class FittedHar:
    target: Target
    variant: Variant
    outside: list[OutsideInput]
    weights: Floats  # horizon × predictor
    correction: BiasCorrection  # also stands for the intercept
    ceiling: Ceiling
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        x, target = predictors(history, self.variant, self.outside), self.target
        if target.kind == "forward":
            volatility = self.correction.volatility((self.weights @ x[:, first:]).T)
            return Forecast(self.ceiling.applied(volatility, history))
        volatility = self.correction.volatility((self.weights @ x).T)
        if history.kind == "volatility":
            return Forecast(target.from_rolling(volatility, history.values)[first:])
        variance = self.ceiling.applied(volatility, history) ** 2 / history.periods_per_year
        return Forecast(complete_window(history, target, variance)[first:])


def predictors(history: History, variant: Variant, outside: list[OutsideInput]) -> Floats:
    """Predictor × row: the averages, the variant's signed terms, and the outside inputs."""
    averages, signed = log_averages(history, SPANS).T, np.empty((0, len(history)))
    if variant == "leverage":
        signed = _falls(history, np.exp(averages[SPANS.index(22)]))
    elif variant == "semivariance":
        signed = _downside_shares(history, np.exp(averages[: len(SIGNED_SPANS)]))
    return np.array([*averages, *signed, *(each.column(history) for each in outside)])


def _falls(history: History, variance: Floats) -> Floats:
    """Corsi and Renò's (2012) leverage: each span's return where it is negative, here in standard
    deviations by the annualised `variance`."""
    periods = np.array(SIGNED_SPANS)[:, None] * history.periods_per_year
    moves = trailing_means(history.returns, SIGNED_SPANS) * np.sqrt(periods / variance)
    return np.clip(-moves, 0, _DEEPEST_FALL)


def _downside_shares(history: History, variances: Floats) -> Floats:
    """Patton and Sheppard's (2015) split, for a model in logs: the variance of each span's falling
    days less that of its rising days, over the span's whole variance."""
    signed = -np.sign(history.returns) * best_variance(history)
    return trailing_means(signed, SIGNED_SPANS) / variances


def slopes(products: Floats) -> Floats:
    """Horizon × predictor, from a regression's `products` or the sum of several series'."""
    return np.array([_bounded_slopes(each[:, :-1], each[:, -1].copy()) for each in products])


def _bounded_slopes(gram: Floats, moments: Floats) -> Floats:
    """Least squares, with a slight pull toward the usual weights.

    That decides only what the data cannot, as when every training day moved by the same amount.
    A crash in a short span gives the averages large slopes of opposite signs, which would multiply
    it. So no average has a negative slope, and together they have at most 1.
    """
    moments[: len(SPANS)] += _USUAL_WEIGHTS
    gram = gram + np.eye(len(gram))
    weights = np.linalg.solve(gram, moments)
    while weights[worst := weights[: len(SPANS)].argmin()] < 0:
        gram[worst] = gram[:, worst] = moments[worst] = 0
        gram[worst, worst] = 1
        weights = np.linalg.solve(gram, moments)
    weights[: len(SPANS)] /= max(weights[: len(SPANS)].sum(), 1)
    return np.asarray(weights, float)
