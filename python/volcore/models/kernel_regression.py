"""The sparse kernel regressors, `NPRVM` and `RVM`, as forecasters of any target.

They learn a move away from the recent level, never the level itself. So far from their training
inputs, where a Gaussian kernel sees nothing, the forecast stays near that level.
"""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.embedding import delay_embed
from volcore.errors import InputError
from volcore.models.log_variance import BiasCorrection, Ceiling, log_averages, log_labels
from volcore.models.protocol import Fitted, Forecast
from volcore.models.sparse import NPRVM, RVM
from volcore.models.target import Target

_SPANS = (1, 5, 22, 66, 252)
_DIMENSION = 10
_MIN_POINTS = 30


@dataclass(frozen=True)
class KernelRegression:
    """One regressor per horizon.

    A fit is cubic in its points, so it takes at most `max_points`, spread over the training span.
    """

    name: Literal["nprvm", "rvm"] = "nprvm"
    max_points: int = 400

    def fit(self, history: History, target: Target) -> Fitted:
        if target.kind == "forward":
            x, level = _relative_averages(history)
            regressors = self._regressors(x, log_labels(history, target) - level)
            predicted = level + np.column_stack([each.predict(x) for each in regressors])
            outcomes = target.outcomes(history)
            correction = BiasCorrection.fit(predicted, outcomes, target.horizons)
            return _OnLogVariance(regressors, correction, Ceiling.fit(outcomes), history.dates[-1])
        changes = Target("change", target.horizons, target.window).outcomes(history)
        regressors = self._regressors(_recent_changes(history, target), changes)
        return _OnChanges(regressors, target, history.dates[-1])

    def _regressors(self, x: Floats, labels: Floats) -> list[Any]:
        regressors = []
        for y in labels.T:
            rows = np.flatnonzero(~np.isnan(y + x.sum(axis=1)))
            if len(rows) < _MIN_POINTS:
                raise InputError(
                    f"{self.name} needs {_MIN_POINTS} days with a known outcome, not {len(rows)}."
                )
            rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), self.max_points), dtype=int)]
            regressors.append({"nprvm": NPRVM, "rvm": RVM}[self.name]().fit(x[rows], y[rows]))
        return regressors


@dataclass(frozen=True)
class _OnLogVariance:
    regressors: list[Any]
    correction: BiasCorrection
    ceiling: Ceiling
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        x, level = _relative_averages(history)
        moves = np.column_stack([each.predict(x[first:]) for each in self.regressors])
        volatility = self.correction.volatility(level[first:] + moves)
        return Forecast(self.ceiling.applied(volatility, history))


@dataclass(frozen=True)
class _OnChanges:
    regressors: list[Any]
    target: Target
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        x = np.nan_to_num(_recent_changes(history, self.target)[first:])
        move, spread = np.stack([each.predict(x, return_std=True) for each in self.regressors], -1)
        current = self.target.current(history)[first:]
        margin = NormalDist().inv_cdf((1 + self.target.level) / 2) * spread
        value, lower, upper = (
            self.target.from_rolling(np.maximum(current[:, None] + change, 0), current)
            for change in (move, move - margin, move + margin)
        )
        return Forecast(value) if self.target.kind == "direction" else Forecast(value, lower, upper)


def _relative_averages(history: History) -> tuple[Floats, Floats]:
    """The log averages of variance less their mean, and that mean as a column."""
    averages = log_averages(history, _SPANS)
    level = averages[:, 1:].mean(axis=1, keepdims=True)
    return averages - level, level


def _recent_changes(history: History, target: Target) -> Floats:
    changes = np.concatenate([np.full(_DIMENSION - 1, np.nan), target.changes(history)])
    return delay_embed(changes, _DIMENSION)
