"""Choosing the order: KPSS tests for d, then AIC for p and q."""

import threading
import warnings
from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from volcore._core import arma
from volcore.arrays import Floats
from volcore.errors import InputError
from volcore.models.arima.process import Process

MIN_VALUES, MAX_VALUES = 30, 200_000
MAX_D = 2

_ROUNDING = 1e-12  # variation this small, beside the values themselves, is arithmetic noise
_KPSS_5_PERCENT = 0.463
_warning_filters = threading.Lock()  # they are global, and threads must restore them in order


def check_orders(max_p: int, max_q: int, d: int | None) -> None:
    limits = {"max_p": (max_p, arma.MAX_ORDER), "max_q": (max_q, arma.MAX_ORDER)}
    for name, (order, limit) in {**limits, "d": (0 if d is None else d, MAX_D)}.items():
        if not isinstance(order, Integral) or not 0 <= order <= limit:
            raise InputError(f"{name} must be a whole number from 0 to {limit}, not {order!r}.")


def fit_candidates(series: Floats, max_p: int, max_q: int, d: int | None) -> list[Process]:
    """Every (p, q) at one d, so that all likelihoods are of the same data."""
    if not MIN_VALUES <= len(series) <= MAX_VALUES:
        raise InputError(f"ARIMA takes {MIN_VALUES} to {MAX_VALUES:,} values, not {len(series):,}.")
    noise = _ROUNDING * np.abs(series).max()
    if d is None:
        d = next((d for d in range(MAX_D) if _is_stationary(series, d, noise)), MAX_D)
    differences = np.diff(series, d)
    mean = 0.0 if d else float(series[0])
    if np.abs(differences - mean).max() <= noise:  # nothing is left to explain
        return [Process(d, np.empty(0), np.empty(0), mean, 0.0, np.inf, True)]
    return [Process(d, *fit) for fit in arma.fit_grid(differences, max_p, max_q, d == 0)]


def best_of(candidates: Sequence[Process]) -> Process:
    """The lowest AIC among those that converged. Order (0, 0) has no search, so it always does."""
    return min((process for process in candidates if process.converged), key=lambda p: p.aic)


def candidate_table(candidates: Sequence[Process]) -> pd.DataFrame:
    """One row for each, lowest AIC first."""
    best = best_of(candidates)
    rows = [(*c.order, c.loglikelihood, c.aic, c.converged, c is best) for c in candidates]
    table = pd.DataFrame(
        rows, columns=["p", "d", "q", "loglikelihood", "aic", "converged", "chosen"]
    )
    return table.sort_values("aic", kind="stable", ignore_index=True)


def _is_stationary(series: Floats, d: int, noise: float) -> bool:
    differences = np.diff(series, d)
    if np.ptp(differences) <= noise:
        return d == 0  # a straight line needs a second difference, since only d = 0 has a mean
    from statsmodels.tsa.stattools import kpss

    # On an over-differenced series the automatic lags grow without limit, and the statistic then
    # tends to 0.5, which would call for yet another difference.
    scaled, most_lags = differences / np.ptp(differences), len(differences) // 4
    with _warning_filters, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they concern the p-value, which is not used
        try:
            statistic, _, lags, *_ = kpss(scaled)
        except OverflowError:
            lags = np.inf
        if lags > most_lags:
            statistic, *_ = kpss(scaled, nlags=most_lags)
    return bool(statistic <= _KPSS_5_PERCENT)
