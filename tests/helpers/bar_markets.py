"""Seeded histories with an open, a range and volume."""

import numpy as np
import pandas as pd

from simulate import clustered_returns
from volcore.data.history import History


def closes(returns, name="X", frequency="B", periods_per_year=252.0):
    dates = pd.date_range("2020-01-06", periods=len(returns), freq=frequency)
    return History(name, dates.to_numpy("datetime64[D]"), returns, "returns", periods_per_year)


def bars(days, seed=0, reports_every=None):
    """A random walk through each day. A report brings a large gap on three times the volume."""
    rng = np.random.default_rng(seed)
    daily = 1.5 * np.sqrt(pd.Series(clustered_returns(days, seed) ** 2).ewm(span=30).mean())
    steps = rng.standard_normal((days, 40)) * daily.to_numpy()[:, None] / np.sqrt(40)
    volume = rng.lognormal(14, 0.25, days)
    if reports_every:
        reports = slice(20, None, reports_every)
        steps[reports, 0] += rng.choice([-1, 1], len(volume[reports])) * 0.07
        volume[reports] *= 3
    path = steps.cumsum(axis=1)[:, 7:]
    fields = {"open": path[:, 0], "high": path.max(1), "low": path.min(1), "volume": volume}
    history = closes(path[:, -1], f"S{seed}")
    return History(history.name, history.dates, history.values, fields=fields)
