"""Forecasts that learn nothing. A model has skill only if it beats them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.protocol import Forecast
from volcore.models.target import Target
from volcore.volatility import RISKMETRICS_DECAY, exponential_mean, rolling_mean

#: Gives origin × horizon forecasts for every row of a history.
Formula = Callable[[History, Target], Floats]


@dataclass(frozen=True)
class Rule:
    """A forecaster that is a fixed formula."""

    name: str
    formula: Formula

    def fit(self, history: History, target: Target) -> "_AimedRule":
        return _AimedRule(self.formula, target, history.dates[-1])


@dataclass(frozen=True)
class _AimedRule:
    formula: Formula
    target: Target
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        return Forecast(self.formula(history, self.target)[first:])


def _no_change(history: History, target: Target) -> Floats:
    if target.kind == "forward":
        return _held(rolling_mean(_measured(history, target), target.window), target)
    current = target.current(history)
    return target.from_rolling(np.tile(current[:, None], len(target.horizons)), current)


def _ewma(history: History, target: Target) -> Floats:
    if target.kind != "forward":
        return _known_returns(history, target)
    return _held(exponential_mean(_measured(history, target), RISKMETRICS_DECAY), target)


def _measured(history: History, target: Target) -> Floats:
    """The target's own daily variance. The squared return stands in on a day without one."""
    variance = daily_variance(history, target.measure)
    gaps = np.isnan(variance)
    return np.where(gaps, daily_variance(history), variance) if gaps.any() else variance


def _held(variance: Floats, target: Target) -> Floats:
    return np.tile(np.sqrt(variance)[:, None], len(target.horizons))


def complete_window(history: History, target: Target, variance: Floats) -> Floats:
    """Forecast the trailing volatility from the returns that will still be in its window.

    The unknown returns have mean zero and the one-period `variance` (origin × horizon or × 1).
    """
    returns, window = history.returns, target.window
    variance = np.broadcast_to(variance, (len(history), len(target.horizons)))
    later = np.empty(variance.shape)
    for column, horizon in enumerate(target.horizons):
        known = max(window - horizon, 0)
        squares = (window - known) * (1 - 1 / window) * variance[:, column]
        if known:
            total = known * rolling_mean(returns, known)
            squares = squares + known * rolling_mean(returns**2, known) - total**2 / window
        later[:, column] = np.sqrt(np.maximum(squares, 0) * history.periods_per_year / (window - 1))
    return target.from_rolling(later, target.current(history))


def from_daily_variance(history: History, target: Target, variance: Floats) -> Floats:
    """Any target's forecasts, if each row's one-period `variance` holds at every horizon."""
    if target.kind == "forward":
        return _held(history.periods_per_year * variance, target)
    return complete_window(history, target, variance[:, None])


def _known_returns(history: History, target: Target) -> Floats:
    if target.kind == "forward":
        raise InputError("known-returns forecasts the trailing-window target only.")
    variance = exponential_mean(history.returns**2, RISKMETRICS_DECAY)
    return from_daily_variance(history, target, variance)


NO_CHANGE = Rule("no-change", _no_change)
EWMA = Rule("ewma", _ewma)
KNOWN_RETURNS = Rule("known-returns", _known_returns)
