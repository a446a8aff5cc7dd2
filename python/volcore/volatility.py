"""Returns and volatility from them. Time runs down the rows, and row t uses nothing after t."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from volcore._core import rolling
from volcore.arrays import Floats
from volcore.data.labels import by_column
from volcore.errors import InputError

RISKMETRICS_DECAY = 0.94


def log_returns(prices: Any) -> Any:
    """ln(Pₜ / Pₜ₋₁), in the shape of `prices`. The first row is NaN."""

    def compute(columns: Floats) -> Floats:
        if (columns <= 0).any():
            raise InputError("Prices must be positive.")
        returns = np.full_like(columns, np.nan)
        np.log(columns[1:] / columns[:-1], out=returns[1:])
        return returns

    return by_column(prices, compute)


def rolling_volatility(returns: Any, window: int = 21, periods_per_year: float = 252) -> Any:
    """The annualised sample standard deviation of each `window` returns.

    A window that is incomplete or holds a NaN gives NaN; no other window is affected.
    """
    if window < 2:
        raise InputError(f"The window must be at least 2, not {window}.")
    scale = _annualiser(periods_per_year)
    return _filled(returns, lambda values, out: rolling.std(values, window, scale, out))


def ewma_volatility(
    returns: Any, decay: float = RISKMETRICS_DECAY, periods_per_year: float = 252
) -> Any:
    """The annualised root of the exponentially weighted mean of squared returns."""
    scale = _annualiser(periods_per_year)
    return by_column(returns, lambda values: scale * np.sqrt(exponential_mean(values**2, decay)))


def rolling_mean(values: Any, window: int) -> Any:
    if window < 1:
        raise InputError(f"The window must be at least 1, not {window}.")
    return _filled(values, lambda columns, out: rolling.mean(columns, window, out))


def exponential_mean(values: Any, decay: float) -> Any:
    """The mean of all rows so far, with weights that shrink by `decay` per row."""
    if not 0 < decay < 1:
        raise InputError(f"The decay must lie between 0 and 1, not {decay}.")
    return _filled(values, lambda columns, out: rolling.exponential_mean(columns, decay, out))


def _annualiser(periods_per_year: float) -> float:
    if not 0 < periods_per_year < math.inf:
        raise InputError(f"Periods per year must be positive, not {periods_per_year}.")
    return math.sqrt(periods_per_year)


def _filled(data: Any, fill: Callable[[Floats, Floats], None]) -> Any:
    def compute(columns: Floats) -> Floats:
        out = np.empty_like(columns)
        if out.size:
            fill(columns, out)
        return out

    return by_column(data, compute)
