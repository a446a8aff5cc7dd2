"""Selecting and fitting an ARIMA model for one series."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from volcore.arrays import Floats
from volcore.data.labels import in_time_order
from volcore.errors import InputError
from volcore.models.arima.process import Process
from volcore.models.arima.selection import best_of, candidate_table, check_orders, fit_candidates
from volcore.models.samples import by_horizon, one_series, steps_through


@dataclass(frozen=True, repr=False, eq=False)
class ArimaFit:
    """The chosen model. Forecasts are arrays, or Series by horizon if the data was pandas."""

    _chosen: Process
    _candidates: list[Process]
    _series: Floats
    _labelled: bool

    @property
    def order(self) -> tuple[int, int, int]:
        """(p, d, q)."""
        return self._chosen.order

    @property
    def aic(self) -> float:
        return self._chosen.aic

    @property
    def loglikelihood(self) -> float:
        """Of the differenced series."""
        return self._chosen.loglikelihood

    @property
    def params(self) -> pd.Series:
        """`mean` (when d is 0), `ar1` …, `ma1` … and `variance`, as statsmodels has them."""
        chosen = self._chosen
        values = {} if chosen.d else {"mean": chosen.mean}
        values |= {f"ar{lag}": value for lag, value in enumerate(chosen.ar, 1)}
        values |= {f"ma{lag}": value for lag, value in enumerate(chosen.ma, 1)}
        return pd.Series(values | {"variance": chosen.variance}, name="arima")

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """Every order tried, with its likelihood, AIC and convergence, lowest AIC first."""
        return candidate_table(self._candidates)

    def forecast(self, steps: int) -> Any:
        """The expected values 1 … `steps` after the last."""
        return by_horizon(self._expected(steps), "forecast", self._labelled)

    def interval(self, steps: int, level: float = 0.9) -> tuple[Any, Any]:
        """The lower and upper bounds of normal intervals around `forecast(steps)`."""
        if not 0 < level < 1:
            raise InputError(f"The interval level must lie between 0 and 1, not {level}.")
        expected = self._expected(steps)
        half = self._chosen.half_widths(steps_through(steps), level)
        return (
            by_horizon(expected - half, "lower", self._labelled),
            by_horizon(expected + half, "upper", self._labelled),
        )

    def summary(self) -> str:
        return (
            f"ARIMA{self.order} on {len(self._series):,} values\n"
            f"{self.params.to_string(float_format='{:.4g}'.format)}\n"
            f"Log likelihood {self.loglikelihood:,.2f}, AIC {self.aic:,.2f}"
        )

    def __repr__(self) -> str:
        return self.summary()

    def _expected(self, steps: int) -> Floats:
        return self._chosen.predict(self._series, len(self._series) - 1, steps_through(steps))[0]


def select_arima(series: Any, max_p: int = 3, max_q: int = 3, d: int | None = None) -> ArimaFit:
    """The ARIMA model with the lowest AIC, by exact Gaussian likelihood.

    Unless `d` is given, the series is differenced, at most twice, until a KPSS test at 5% accepts
    it as stationary. The model has a mean only when d is 0. Missing values are left out.
    """
    check_orders(max_p, max_q, d)
    series = in_time_order(series)
    values, _ = one_series(series)
    candidates = fit_candidates(values, max_p, max_q, d)
    labelled = isinstance(series, pd.Series | pd.DataFrame)
    return ArimaFit(best_of(candidates), candidates, values, labelled)
