"""Fitting a GARCH model to one series of returns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from volcore._core import garch
from volcore.arrays import Floats
from volcore.data.labels import from_arrow, in_time_order, labelled_like
from volcore.errors import InputError, require_positive
from volcore.models.garch.inputs import aligned, variance_terms
from volcore.models.garch.process import Parameters, Reversion
from volcore.models.samples import by_horizon, one_series, steps_through

ModelName = Literal["garch", "gjr"]
Distribution = Literal["normal", "t"]

MIN_DAYS = 50

_HEAVIEST_TAILS = 2.06  # degrees of freedom, just above the search's own bound


def check_choices(model: str, distribution: str) -> None:
    if model not in ("garch", "gjr"):
        raise InputError(f"The model must be 'garch' or 'gjr', not {model!r}.")
    if distribution not in ("normal", "t"):
        raise InputError(f"The distribution must be 'normal' or 't', not {distribution!r}.")


def maximise_likelihood(
    returns: Floats, terms: Floats, model: ModelName, distribution: Distribution
) -> tuple[Parameters, float, bool]:
    """The parameters, their log likelihood, and whether the search converged."""
    if len(returns) < MIN_DAYS:
        needed = "days that have a return and every input" if terms.shape[1] else "returns"
        raise InputError(f"GARCH needs at least {MIN_DAYS} {needed}, not {len(returns)}.")
    values, loglikelihood, converged = garch.fit(
        returns, terms, model == "gjr", distribution == "t"
    )
    parameters = Parameters(*values)
    collapsed = parameters.nu < _HEAVIEST_TAILS and parameters.omega < 1e-6 * np.mean(returns**2)
    if collapsed and not returns.all():
        raise InputError(
            f"{np.mean(returns == 0):.0%} of the returns are zero, and Student's t explains them "
            "by a variance of zero. Use normal shocks, as the model garch does."
        )
    return parameters, loglikelihood, converged


@dataclass(frozen=True, repr=False, eq=False)
class GarchFit:
    """A fitted model. Volatilities are annualised, in the units of the returns."""

    model: ModelName
    distribution: Distribution
    loglikelihood: float
    converged: bool
    periods_per_year: float
    _parameters: Parameters
    _input_names: tuple[str, ...]
    _data: Any  # as the user gave it, for its labels
    _rows: np.ndarray
    _returns: Floats
    _terms: Floats

    @property
    def params(self) -> pd.Series:
        """`omega`, `alpha`, `gamma` (GJR), `beta`, each input's weight and `nu` (Student's t)."""
        p = self._parameters
        values = {"omega": p.omega, "alpha": p.alpha, "gamma": p.gamma, "beta": p.beta}
        values |= dict(zip(self._input_names, p.weights, strict=True))
        if self.model != "gjr":
            del values["gamma"]
        if self.distribution == "t":
            values["nu"] = p.nu
        return pd.Series(values, name=self.model)

    @property
    def persistence(self) -> float:
        """The share of a rise in expected variance that is left a day later."""
        return self._reversion.persistence

    @property
    def aic(self) -> float:
        return 2 * len(self.params) - 2 * self.loglikelihood

    @property
    def volatility(self) -> Any:
        """In the shape of the returns: the next day's volatility, as each row's close saw it."""
        column = np.full((len(self._data), 1), np.nan)
        column[self._rows, 0] = self._annualised(self._next_variances)
        return labelled_like(self._data, column)

    def forecast(self, horizon: int) -> Any:
        """The forward volatility over the next 1 … `horizon` days; by horizon for pandas data."""
        horizons = steps_through(horizon)
        variance = self._reversion.mean_variance(self._next_variances[-1:], horizons)[0]
        labelled = isinstance(self._data, pd.Series | pd.DataFrame)
        return by_horizon(self._annualised(variance), "forecast", labelled)

    def summary(self) -> str:
        shocks = "Student-t" if self.distribution == "t" else "normal"
        return (
            f"{self.model.upper()}(1,1) with {shocks} shocks on {len(self._returns):,} returns\n"
            f"{self.params.to_string(float_format='{:.4g}'.format)}\n"
            f"Log likelihood {self.loglikelihood:,.2f}, persistence {self.persistence:.4f}"
            f"{'' if self.converged else ' (not converged)'}"
        )

    def __repr__(self) -> str:
        return self.summary()

    @property
    def _next_variances(self) -> Floats:
        return self._parameters.next_variances(self._returns, self._terms)

    @property
    def _reversion(self) -> Reversion:
        return Reversion.of(self._parameters, self._returns, self._terms)

    def _annualised(self, variance: Floats) -> Floats:
        return np.sqrt(self.periods_per_year * variance)


def fit_garch(
    returns: Any,
    model: ModelName = "garch",
    distribution: Distribution = "normal",
    *,
    inputs: Any = None,
    periods_per_year: float = 252,
) -> GarchFit:
    """Fit GARCH(1,1) or GJR to zero-mean returns, in any units, by maximum likelihood.

    Missing returns are passed over. `inputs` are outside series such as implied volatility, in any
    units: a row known at t's close adds its square to the next day's variance. A column named
    `realised_variance` is not squared.
    """
    check_choices(model, distribution)
    require_positive("Periods per year", periods_per_year)
    returns, inputs = from_arrow(returns), from_arrow(inputs)
    data = in_time_order(returns)
    if isinstance(inputs, np.ndarray) and data is not returns:
        raise InputError("The returns are not in time order, so the inputs need dates too.")
    values, present = one_series(data)
    if len(values) >= MIN_DAYS and 0 < values.min() < values.max() * (1 - 1e-9):
        raise InputError("Every value is positive. GARCH takes returns: see volcore.log_returns.")
    columns = {name: column[present] for name, column in aligned(inputs, data).items()}
    terms = variance_terms(columns, len(values))
    used = slice(len(values) - len(terms), None)
    parameters, loglikelihood, converged = maximise_likelihood(
        values[used], terms, model, distribution
    )
    return GarchFit(
        model,
        distribution,
        loglikelihood,
        converged,
        periods_per_year,
        parameters,
        tuple(columns),
        data,
        np.flatnonzero(present)[used],
        values[used],
        terms,
    )
