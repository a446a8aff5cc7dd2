"""How a model that is not positive by construction forecasts the `forward` target.

It reads `log_variance`, learns `log_labels` (or the mean of the series' next values), and hands its
predictions to a `BiasCorrection`:

    correction = BiasCorrection.fit(predicted_on_training_rows, target.outcomes(training), horizons)
    volatility = correction.volatility(predicted)

A change of units adds one constant to the series and the labels, so a model that centres its data
does not depend on units.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.measures import best_variance
from volcore.models.target import Target
from volcore.volatility import exponential_mean, rolling_mean

_SLOW_DECAY = 0.995
_HEADROOM = 1.5
_RECENT_DECAYS = (0.7, 0.94)  # a week and a month
_CRISIS, _HUGE_DAY = 10, 100  # multiples of the typical variance
# Shares of the slow level. They keep the log of a quiet day finite, and its noise small.
_FLOORS = {"returns": 0.1, "volatility": 0.001}


def log_variance(history: History) -> Floats:
    """Each row's log annualised variance, by the best measure that it has. Finite throughout."""
    variance = best_variance(history)
    return np.log(variance + _floor(history, variance))


def log_averages(history: History, spans: Sequence[int]) -> Floats:
    """Row × span: `log_variance` for the mean of that many days, or of all the days so far."""
    variance = best_variance(history)
    return np.log(trailing_means(variance, spans) + _floor(history, variance)).T


def trailing_means(values: Floats, spans: Sequence[int]) -> Floats:
    """Span × row: the mean of that many days, or of all the days so far."""
    means = np.array([rolling_mean(values, span) for span in spans])
    start = values[: max(spans)]
    so_far = start.cumsum() / np.arange(1, len(start) + 1)
    for mean, span in zip(means, spans, strict=True):
        mean[: span - 1] = so_far[: span - 1]
    return means


def log_labels(history: History, target: Target) -> Floats:
    """Origin × horizon: the outcomes on the scale of `log_variance`, NaN past the last row."""
    return np.log(target.outcomes(history) ** 2 + _floor(history, best_variance(history))[:, None])


@dataclass(frozen=True)
class BiasCorrection:
    """The factor per horizon from exp(prediction) to expected variance that minimises QLIKE."""

    factors: Floats

    @classmethod
    def fit(cls, predicted: Floats, outcomes: Floats, horizons: Sequence[int]) -> BiasCorrection:
        """From origin × horizon log variances and realised volatilities. NaNs are passed over.

        No miss counts for more than a crisis with one huge day in it, or it would set the factor.
        """
        ratios = outcomes**2 / np.exp(predicted)
        known = ~np.isnan(ratios)
        if not (counts := known.sum(axis=0)).all():
            raise InputError("The training span is too short for the longest horizon.")
        typical = (np.sqrt(ratios).sum(axis=0, where=known) / counts) ** 2
        largest = typical * (_CRISIS + _HUGE_DAY / np.array(horizons))
        return cls(np.minimum(ratios, largest).sum(axis=0, where=known) / counts)

    def volatility(self, predicted: Floats) -> Floats:
        return np.sqrt(self.factors * np.exp(predicted))


@dataclass(frozen=True)
class Ceiling:
    """No forecast is above the recent level and also far above that of the training span.

    A model that has seen one crash goes beyond both when its inputs look like those of the eve.
    """

    long_run: float

    @classmethod
    def fit(cls, outcomes: Floats) -> Ceiling:
        return cls(_HEADROOM * np.sqrt(np.nanmean(outcomes[:, 0] ** 2)))

    def applied(self, volatility: Floats, history: History) -> Floats:
        """To origin × horizon forecasts from the last rows of `history`."""
        if volatility.max() <= self.long_run:
            return volatility
        variance = best_variance(history)
        means = [exponential_mean(variance, decay)[-len(volatility) :] for decay in _RECENT_DECAYS]
        recent = np.sqrt(np.maximum(*means))[:, None]
        return np.minimum(volatility, np.maximum(recent, self.long_run))


def _floor(history: History, variance: Floats) -> Floats:
    """Positive. Rows before the first move, which have no level yet, take that move's."""
    level = exponential_mean(variance, _SLOW_DECAY)
    moved = level > 0
    return _FLOORS[history.kind] * np.where(moved, level, level[moved.argmax()] or 1.0)
