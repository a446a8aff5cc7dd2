"""Returns and volatility from them. Time runs down the rows, and row t uses nothing after t."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from volcore._core import rolling
from volcore.arrays import Floats
from volcore.data.labels import by_column, labelled_like
from volcore.errors import InputError, require_positive

RISKMETRICS_DECAY = 0.94
RANGE_ESTIMATORS = {  # and the prices that each needs
    "parkinson": ("high", "low"),
    "garman-klass": ("open", "high", "low", "close"),
    "rogers-satchell": ("open", "high", "low", "close"),
    "yang-zhang": ("open", "high", "low", "close"),
}


def log_returns(prices: Any) -> Any:
    """ln(Pₜ / Pₜ₋₁), in the shape of `prices`. The first row is NaN."""

    def compute(columns: Floats) -> Floats:
        if np.fmin.reduce(columns, axis=None, initial=1) <= 0:
            raise InputError("Prices must be positive.")
        returns = np.empty_like(columns)
        returns[:1] = np.nan
        np.divide(columns[1:], columns[:-1], out=returns[1:])
        return np.log(returns, out=returns)

    return by_column(prices, compute)


def rolling_volatility(returns: Any, window: int = 21, periods_per_year: float = 252) -> Any:
    """The annualised sample standard deviation of each `window` returns.

    A window that is incomplete or holds a NaN gives NaN; no other window is affected.
    """
    if not isinstance(window, Integral) or window < 2:
        raise InputError(f"The window must be a whole number, at least 2, not {window}.")
    scale = _annualiser(periods_per_year)
    return _filled(returns, lambda values, out: rolling.std(values, window, scale, out))


def ewma_volatility(
    returns: Any, decay: float = RISKMETRICS_DECAY, periods_per_year: float = 252
) -> Any:
    """The annualised root of the exponentially weighted mean of squared returns."""
    scale = _annualiser(periods_per_year)
    return by_column(returns, lambda values: scale * np.sqrt(exponential_mean(values**2, decay)))


def range_volatility(
    bars: Any, estimator: str = "parkinson", window: int = 21, periods_per_year: float = 252
) -> Any:
    """Annualised volatility from each `window` days' open, high, low and close.

    `bars` is a DataFrame with those columns (yfinance's too), a Panel, or a dict of arrays.
    `estimator` is parkinson, garman-klass, rogers-satchell or yang-zhang; only the last includes
    the overnight move. An impossible bar gives a DataWarning, and NaN in the windows that hold it.
    """
    from volcore.data.readers.bars import bar_prices

    if estimator not in RANGE_ESTIMATORS:
        choices = ", ".join(RANGE_ESTIMATORS)
        raise InputError(f"Unknown estimator {estimator!r}. Choose from {choices}.")
    labels, prices = bar_prices(bars, RANGE_ESTIMATORS[estimator])
    base = prices["low"]  # any base will do where only differences within the day count
    if estimator == "yang-zhang":
        base = np.roll(prices["close"], 1, axis=0)
        base[:1] = np.nan
    ratios = [prices[name] / base for name in RANGE_ESTIMATORS[estimator]]
    logs = [np.log(ratio, out=ratio) for ratio in ratios]
    return labelled_like(labels, volatility_of_bars(logs, estimator, window, periods_per_year))


def volatility_of_bars(
    logs: Sequence[Floats], estimator: str, window: int, periods_per_year: float
) -> Floats:
    """`range_volatility` from the logs of the estimator's prices over the previous close."""
    if estimator == "yang-zhang":
        overnight, in_session = (
            rolling_volatility(r, window, 1) for r in (logs[0], logs[3] - logs[0])
        )
        weight = _yang_zhang_weight(window)
        variance = overnight**2 + weight * in_session**2
        variance += (1 - weight) * rolling_mean(rogers_satchell_variance(*logs), window)
    else:
        daily: dict[str, Callable[..., Floats]] = {
            "parkinson": parkinson_variance,
            "garman-klass": garman_klass_variance,
            "rogers-satchell": rogers_satchell_variance,
        }
        variance = rolling_mean(daily[estimator](*logs), window)
    variance *= _annualiser(periods_per_year) ** 2
    return np.sqrt(np.maximum(variance, 0, out=variance), out=variance)


def parkinson_variance(high: Floats, low: Floats) -> Floats:
    """Each day's variance from its range. It misses the overnight move.

    Here and below, every argument is the log of that price over the previous close.
    """
    return (high - low) ** 2 / (4 * math.log(2))


def garman_klass_variance(open_: Floats, high: Floats, low: Floats, close: Floats) -> Floats:
    """Each day's open-to-close variance, assuming no drift."""
    return (high - low) ** 2 / 2 - (2 * math.log(2) - 1) * (close - open_) ** 2


def rogers_satchell_variance(open_: Floats, high: Floats, low: Floats, close: Floats) -> Floats:
    """Each day's open-to-close variance, whatever the drift."""
    return (high - close) * (high - open_) + (low - close) * (low - open_)


def yang_zhang_variance(
    open_: Floats, high: Floats, low: Floats, close: Floats, window: int = 21
) -> Floats:
    """Each day's term of the Yang-Zhang variance over `window` days, with the means taken as 0.

    Unlike the others, it includes the overnight move.
    """
    weight = _yang_zhang_weight(window)
    in_session = rogers_satchell_variance(open_, high, low, close)
    return open_**2 + weight * (close - open_) ** 2 + (1 - weight) * in_session


def _yang_zhang_weight(window: int) -> float:
    return 0.34 / (1.34 + (window + 1) / (window - 1))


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
    require_positive("Periods per year", periods_per_year)
    return math.sqrt(periods_per_year)


def _filled(data: Any, fill: Callable[[Floats, Floats], None]) -> Any:
    def compute(columns: Floats) -> Floats:
        out = np.empty_like(columns)
        if out.size:
            fill(columns, out)
        return out

    if type(data) is np.ndarray and data.dtype == float and data.strides == (data.itemsize,):
        return compute(data[:, None])[:, 0]  # the models' own case, many times in each fit
    return by_column(data, compute)
