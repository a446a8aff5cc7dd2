"""Fitting one GARCH model to a user's returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.labels import from_arrow, in_time_order
from volcore.errors import InputError, require_positive
from volcore.models.garch.estimate import MIN_DAYS, maximise_likelihood, parameter_names
from volcore.models.garch.inputs import aligned, as_measure, variance_terms
from volcore.models.garch.process import (
    Observations,
)
from volcore.models.garch.specification import (
    MEMBERS,
    Distribution,
    Mean,
    ModelName,
    Specification,
    StartUp,
    specify,
)
from volcore.models.samples import one_series
from volcore.workflows.garch.result import GarchFit


def fit_garch(
    returns: Any,
    model: ModelName = "garch",
    distribution: Distribution = "normal",
    *,
    p: int = 1,
    q: int = 1,
    mean: Mean = "zero",
    lags: int | None = None,
    inputs: Any = None,
    fixed: Mapping[str, float] | pd.Series | Sequence[float] | None = None,
    start_up: StartUp = "early",
    periods_per_year: float = 252,
) -> GarchFit:
    """Fit a model of the GARCH family to returns, in any units, by maximum likelihood.

    `p` counts the lags of the shock and `q` those of the variance. The mean `ar` has a constant and
    `lags` lags, one by default. Missing returns are passed over.

    `inputs` are outside series such as implied volatility, in any units: a row known at t's close
    enters the next day's variance by its square. A column named `realised_variance` is not squared.
    The model `realised` takes its measure here: one such column, or prices named `high` and `low`.

    `fixed` holds some parameters, by name, or all of them. The variance before the first day is a
    mean of the `early` squared residuals, or with `start_up="mean"` of all.
    """
    specification = specify(model, distribution, p, q, mean, lags, start_up)
    return fit_specified(specification, returns, inputs, fixed, periods_per_year)


def fit_specified(
    specification: Specification, returns: Any, inputs: Any, fixed: Any, periods_per_year: float
) -> GarchFit:
    require_positive("Periods per year", periods_per_year)
    returns, inputs = from_arrow(returns), from_arrow(inputs)
    data = in_time_order(returns)
    if isinstance(inputs, np.ndarray) and data is not returns:
        raise InputError("The returns are not in time order, so the inputs need dates too.")
    values, present = one_series(data)
    if len(values) >= MIN_DAYS and 0 < values.min() < values.max() * (1 - 1e-9):
        raise InputError("Every value is positive. GARCH takes returns: see volcore.log_returns.")
    columns = {name: column[present] for name, column in aligned(inputs, data).items()}
    if specification.model == "realised":
        columns = as_measure(columns)
    elif columns and not MEMBERS[specification.model].open:
        raise InputError(f"{specification.model} takes no outside inputs.")
    terms, held = variance_terms(columns, len(values)), {}
    first, names = len(values) - len(terms), tuple(columns)
    observed = Observations(values[first:], terms)
    if names or fixed is not None:
        parameters = parameter_names(specification, names)
        held = _by_name(fixed, parameters)
    settled = np.array([held.get(name, np.nan) for name in parameters] if held else [])
    optimum = maximise_likelihood(specification, observed, settled)
    rows = present.nonzero()[0][first + specification.lags :]
    return GarchFit(periods_per_year, optimum, observed, names, held, data, rows)


def _by_name(fixed: Any, names: list[str]) -> dict[str, float]:
    if fixed is None:
        return {}
    try:
        pairs = fixed.items() if hasattr(fixed, "items") else zip(names, fixed, strict=True)
        held = {name: float(value) for name, value in pairs}
    except (TypeError, ValueError):
        held = {"": np.nan}
    if not held.keys() <= set(names) or not np.isfinite(list(held.values())).all():
        raise InputError(f"Fix finite numbers by name, or all in order: {', '.join(names)}.")
    return held
