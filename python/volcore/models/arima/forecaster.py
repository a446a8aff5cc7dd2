"""ARIMA as a forecaster for the walk-forward engine."""

from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.models.arima.process import Process
from volcore.models.arima.selection import best_of, check_orders, fit_candidates
from volcore.models.log_variance import BiasCorrection, Ceiling, log_variance
from volcore.models.protocol import Forecast
from volcore.models.target import Target

_SETTLING_DAYS = 20  # forecasts from so few rows would distort the bias correction


@dataclass(frozen=True)
class Arima:
    """Selects its order at every fit, as `select_arima` does.

    It models the trailing volatility or, for the `forward` target, the daily log variance.
    """

    max_p: int = 3
    max_q: int = 3
    d: int | None = None
    name: str = "arima"

    def __post_init__(self) -> None:
        check_orders(self.max_p, self.max_q, self.d)

    def fit(self, history: History, target: Target) -> "FittedArima":
        series = _modelled(history, target)
        candidates = fit_candidates(series, self.max_p, self.max_q, self.d)
        chosen, correction, ceiling = best_of(candidates), None, None
        if target.kind == "forward":
            logs = chosen.predict(series, _SETTLING_DAYS, np.array(target.horizons), averaged=True)
            outcomes = target.outcomes(history)[_SETTLING_DAYS:]
            correction = BiasCorrection.fit(logs, outcomes, target.horizons)
            ceiling = Ceiling.fit(outcomes)
        return FittedArima(chosen, candidates, correction, ceiling, target, history.dates[-1])


@dataclass(frozen=True)
class FittedArima:
    chosen: Process
    candidates: list[Process]
    correction: BiasCorrection | None
    ceiling: Ceiling | None
    target: Target
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        target, horizons = self.target, np.array(self.target.horizons)
        series = _modelled(history, target)
        if self.correction and self.ceiling:
            logs = self.chosen.predict(series, first, horizons, averaged=True)
            return Forecast(self.ceiling.applied(self.correction.volatility(logs), history))

        first -= len(history) - len(series)
        expected = self.chosen.predict(series, max(first, 0), horizons)

        def in_target_terms(later: Floats) -> Floats:
            known = target.from_rolling(np.maximum(later, 0), series[max(first, 0) :])
            return np.vstack([np.full((max(-first, 0), len(horizons)), np.nan), known])

        if target.kind == "direction":
            return Forecast(in_target_terms(expected))
        half = self.chosen.half_widths(horizons, target.level)
        return Forecast(*map(in_target_terms, (expected, expected - half, expected + half)))


def _modelled(history: History, target: Target) -> Floats:
    if target.kind == "forward":
        return log_variance(history)
    return target.current(history)[target.warm_up(history) :]
