"""What a fitted GARCH model tells its user."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from volcore._core import garch
from volcore.arrays import Floats, Integers
from volcore.data.labels import labelled_like
from volcore.errors import InputError
from volcore.models.garch import inference, simulation
from volcore.models.garch.diagnostics import residual_tests
from volcore.models.garch.estimate import Optimum, parameter_names
from volcore.models.garch.process import (
    GarchProcess,
    Observations,
    bounded_variances,
    half_life,
    is_explosive,
)
from volcore.models.garch.specification import Specification
from volcore.models.samples import by_horizon, one_series, steps_through
from volcore.report.document import Chart, Document
from volcore.report.garch import estimates_table, fit_charts, tests_table
from volcore.report.text import render_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OF_THE_MEASURE = ["xi", "phi", "tau1", "tau2", "sigma"]  # in realised GARCH
_MOST_SIMULATED = 20_000_000


class Simulation(NamedTuple):
    """Day × path. `volatility` is annualised, and is that of the same row's return."""

    returns: pd.DataFrame
    volatility: pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class GarchFit:
    """A fitted model. Volatilities are annualised, in the units of the returns."""

    periods_per_year: float
    _optimum: Optimum
    _observed: Observations
    _inputs: tuple[str, ...]
    _fixed: Mapping[str, float]
    _data: Any  # as the user gave it, for its labels
    _rows: Integers  # of the data, that the likelihood covers

    @property
    def name(self) -> str:
        """As `compare` and `forecast` know it."""
        return self._specification.name

    @property
    def model(self) -> str:
        return self._specification.model

    @property
    def distribution(self) -> str:
        return self._specification.distribution

    @property
    def observations(self) -> int:
        return len(self._rows)

    @property
    def loglikelihood(self) -> float:
        """Of the returns alone, so that realised GARCH compares with the others."""
        return self._optimum.loglikelihood

    @property
    def converged(self) -> bool:
        return self._optimum.stop.converged

    @property
    def stop_reason(self) -> str:
        return self._optimum.stop.value

    @property
    def is_interior(self) -> bool:
        """Whether there was a search, and it ended with no constraint binding."""
        point, likelihood = self._optimum.point, self._optimum.process.likelihood(self._observed)
        return len(point) > 0 and likelihood.free_directions(point).shape[1] == len(point)

    @property
    def overstates_variance(self) -> bool:
        """Whether the variances are over twice the squared residuals, as where nu is near 2."""
        return bool(self._level and np.mean(self._shocks**2) < 0.5)

    @property
    def params(self) -> pd.Series:
        """The mean's, the variance's, each input's weight, and the distribution's."""
        process = self._optimum.process
        values = process.likelihood(self._observed).to_data_units(process.parameters)
        named = dict(zip(self._names, values, strict=True)) | dict(self._fixed)
        return pd.Series(named, name=self.model, dtype=float)

    def covariance(self, robust: bool = True) -> pd.DataFrame:
        """Of the estimates. The robust one holds even if the shocks have another distribution."""
        is_fixed = np.array([name in self._fixed for name in self._names])
        matrix = inference.covariance(self._optimum, self._observed, is_fixed, robust)
        return pd.DataFrame(matrix, self._names, self._names)

    @cached_property
    def standard_errors(self) -> pd.Series:
        """Robust. NaN for a parameter that is fixed or on a bound."""
        return pd.Series(np.sqrt(np.diag(self.covariance())), self._names, name=self.model)

    @property
    def estimates(self) -> pd.DataFrame:
        """By parameter: `estimate`, `standard_error`, `t_value` and the two-sided `p_value`."""
        from scipy.special import ndtr

        table = pd.DataFrame({"estimate": self.params, "standard_error": self.standard_errors})
        table["t_value"] = table["estimate"] / table["standard_error"]
        return table.assign(p_value=2 * ndtr(-table["t_value"].abs())).rename_axis("parameter")

    @property
    def free_parameters(self) -> int:
        """Those that were estimated, and that `loglikelihood` depends on."""
        others = _OF_THE_MEASURE if self.model == "realised" else []
        return len(set(self._names) - {*self._fixed, *others})

    @property
    def aic(self) -> float:
        return 2 * self.free_parameters - 2 * self.loglikelihood

    @property
    def bic(self) -> float:
        return float(np.log(self.observations)) * self.free_parameters - 2 * self.loglikelihood

    @property
    def persistence(self) -> float:
        """The share of a lasting rise in expected variance that is left a day later."""
        if self.model == "component":
            return self.params["rho"]
        return float(self._future.feedback().sum())

    @property
    def half_life(self) -> float:
        """The days until half of a shock's expected effect has gone."""
        return half_life(self._future)

    @property
    def volatility(self) -> Any:
        """In the shape of the returns: the next day's volatility, as each row's close saw it."""
        return self._like_data(self._annualised(self._filtered[1][1:]))

    @property
    def conditional_volatility(self) -> Any:
        """The same a row later: each day's own volatility, as the close before it saw it."""
        return self._like_data(self._annualised(self._filtered[1][:-1]))

    @property
    def residuals(self) -> Any:
        """The returns less their expected mean."""
        return self._like_data(self._filtered[0])

    @property
    def standardised_residuals(self) -> Any:
        """Each residual over its own day's standard deviation."""
        return self._like_data(self._shocks)

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """Ljung-Box, ARCH-LM and sign-bias tests of the standardised residuals."""
        return residual_tests(self._filtered[0], self._shocks)

    def forecast(self, horizon: int, seed: int = 0) -> Any:
        """The forward volatility over the next 1 … `horizon` days; by horizon for pandas data."""
        return self._by_horizon(self._annualised(self._expected(horizon, 0, seed)), "forecast")

    def forecast_variance(self, horizon: int, seed: int = 0) -> Any:
        """The expected squared residual of each of those days alone, not annualised."""
        return self._by_horizon(self._expected(horizon, 1, seed), "variance")

    def forecast_mean(self, horizon: int) -> Any:
        """The expected return of each of those days."""
        residuals = np.zeros((1, len(steps_through(horizon))))
        return self._by_horizon(self._returns_from(residuals)[0], "mean")

    def quantile(self, probability: float) -> float:
        """Of tomorrow's return, by the fitted distribution."""
        if not 0 < probability < 1:
            raise InputError(f"The probability must lie between 0 and 1, not {probability}.")
        shock = self._future.quantiles(np.array([probability]))
        return float(self._returns_from(np.sqrt(self._filtered[1][-1]) * shock[None])[0, 0])

    def simulate(self, days: int, paths: int = 1, seed: int = 0) -> Simulation:
        """Paths that go on from the last day."""
        index = pd.Index(steps_through(days), name="day")
        if not isinstance(paths, Integral) or not 1 <= paths <= _MOST_SIMULATED // days:
            raise InputError(
                f"Paths × days must be from 1 to {_MOST_SIMULATED:,}, not {paths!r} × {days}."
            )
        shocks, variances = simulation.drawn(self._future, paths, days, _checked_seed(seed))
        variances *= self._level
        parts = self._returns_from(shocks * np.sqrt(variances)), self._annualised(variances)
        return Simulation(
            *(pd.DataFrame(part.T, index).rename_axis(columns="path") for part in parts)
        )

    def news_impact(self, residuals: Any = None) -> pd.Series:
        """Tomorrow's volatility by today's residual, where volatility had been at its usual level.

        By default the residuals span four standard deviations either way.
        """
        unit = np.sqrt(self._level)
        moves = unit * np.linspace(-4, 4, 161) if residuals is None else one_series(residuals)[0]
        variance = self._level * self._future.news_impact(moves / (unit or 1))
        return pd.Series(
            self._annualised(variance), pd.Index(moves, name="residual"), name=self.name
        )

    def document(self) -> Document:
        figures = (
            f"Log likelihood {self.loglikelihood:,.2f}, AIC {self.aic:,.2f}, BIC {self.bic:,.2f}\n"
            f"Persistence {self.persistence:.4f}, half-life {self.half_life:,.1f} periods\n"
            f"Search {self.stop_reason}"
        )
        if len(self._optimum.point) and not self.is_interior:
            figures += "\nA constraint binds, and the standard errors take it as given"
        if self._is_bounded:
            figures += "\nThe persistence is above 1, so forecasts are bounded"
        if self.overstates_variance:
            figures += "\nIts variances are over twice the squared residuals: do not rely on them"
        return Document(
            f"{self._specification.title} on {self.observations:,} returns",
            [figures, estimates_table(self.estimates, self._fixed), tests_table(self.diagnostics)],
            charts=self.charts(),
        )

    def charts(self) -> list[Chart]:
        labels = getattr(self._data, "index", None)
        days = labels[self._rows] if isinstance(labels, pd.DatetimeIndex) else self._rows
        residuals, variances = self._filtered
        columns = {"residual": residuals, "deviation": np.sqrt(variances[:-1])}
        ranks = (np.arange(self.observations) + 0.5) / self.observations
        path = pd.DataFrame(columns | {"shock": self._shocks}, days)
        return fit_charts(path, self._future.quantiles(ranks), self.news_impact())

    def summary(self) -> str:
        return render_text(self.document())

    def plot(self) -> Figure:
        """The fit, its standardised residuals, and the news-impact curve."""
        from volcore.report.figures import draw

        return draw(self.charts())

    def __repr__(self) -> str:
        return self.summary()

    @property
    def _specification(self) -> Specification:
        return self._optimum.process.specification

    @property
    def _level(self) -> float:
        return self._optimum.process.footing.level

    @cached_property
    def _names(self) -> list[str]:
        return parameter_names(self._specification, self._inputs)

    @cached_property
    def _process(self) -> GarchProcess:
        return self._optimum.process.with_line(self._observed)

    @property
    def _future(self) -> garch.Future:
        return self._process.future(self._observed)

    @property
    def _is_bounded(self) -> bool:
        """A model that the user has set in full is taken at its word."""
        return len(self._optimum.point) > 0 and is_explosive(self._future)

    @property
    def _filtered(self) -> tuple[Floats, Floats]:
        return self._optimum.process.filtered(self._observed)

    @property
    def _shocks(self) -> Floats:
        residuals, variances = self._filtered
        return residuals / np.sqrt(variances[:-1]) if self._level else residuals

    def _expected(self, horizon: int, span: int, seed: int) -> Floats:
        request = self.observations - 1, steps_through(horizon), span, _checked_seed(seed)
        future = self._future
        means = (
            bounded_variances(future, *request)
            if self._is_bounded
            else future.mean_variances(*request)
        )
        return self._level * means[0]

    def _returns_from(self, residuals: Floats) -> Floats:
        mean = self.params.to_numpy()[: self._specification.mean_terms]
        return simulation.with_mean(residuals, mean, self._observed.returns)

    def _annualised(self, variance: Floats) -> Floats:
        return np.sqrt(self.periods_per_year * variance)

    def _by_horizon(self, values: Floats, name: str) -> Any:
        return by_horizon(values, name, isinstance(self._data, pd.Series | pd.DataFrame))

    def _like_data(self, values: Floats) -> Any:
        column = np.full((len(self._data), 1), np.nan)
        column[self._rows, 0] = values
        return labelled_like(self._data, column)


def _checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or not 0 <= seed < 2**64:
        raise InputError(f"The seed must be a whole number from 0 to 2⁶⁴ − 1, not {seed!r}.")
    return int(seed)
