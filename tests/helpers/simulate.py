"""Seeded markets for tests."""

import numpy as np
import pandas as pd


def clustered_returns(days, seed=0):
    """Daily log returns from a GARCH(1,1) with 16% long-run volatility."""
    shocks = np.random.default_rng(seed).standard_normal(days)
    returns, variance = np.empty(days), 1e-4
    for day, shock in enumerate(shocks):
        returns[day] = np.sqrt(variance) * shock
        variance = 2e-6 + 0.08 * returns[day] ** 2 + 0.9 * variance
    return returns


def dated(values, name="X", start="2001-01-01"):
    return pd.Series(values, pd.bdate_range(start, periods=len(values)), name=name)


def prices(days, seed=0, name="X", start="2001-01-01"):
    return dated(100 * np.exp(np.cumsum(clustered_returns(days, seed))), name, start)


def factor_returns(days, series, seed=0, correlation=0.4):
    """Normal daily log returns of 1%, with the same correlation between every two series."""
    random = np.random.default_rng(seed)
    market, own = random.standard_normal((days, 1)), random.standard_normal((days, series))
    values = 0.01 * (np.sqrt(correlation) * market + np.sqrt(1 - correlation) * own)
    names = [f"S{number}" for number in range(series)]
    return pd.DataFrame(values, pd.bdate_range("2010-01-04", periods=days), names)


def as_prices(returns):
    return 100 * np.exp(returns.cumsum())
