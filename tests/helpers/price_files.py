"""Small price files for tests."""

import numpy as np
import pandas as pd

import volcore
from simulate import prices

CLOSE = (15 * prices(60, start="2021-03-01")).round(2).rename("Close").rename_axis("Date")


def bars(close=CLOSE):
    columns = {"Open": close * 1.002, "High": close * 1.01, "Low": close * 0.99, "Close": close}
    return pd.DataFrame(columns).round(2)


def lines(header, row, close=CLOSE):
    """A header, then `row` filled in with each date `d` and close `c`."""
    rows = [row(d, c) if callable(row) else row.format(d=d, c=c) for d, c in close.items()]
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


def continental(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def write(folder, content, name="prices.csv"):
    file = folder / name
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def read(folder, content, name="prices.csv", **settings):
    return volcore.read_prices(write(folder, content, name), **settings)


def assert_holds(panel, expected=CLOSE, name=None):
    found = panel.main[name or panel.names[0]].dropna()
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def traded_bars(days=300, seed=0, daily=0.012):
    """Bars from a random walk through each day, with an overnight move and a noisy volume."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, daily / np.sqrt(40), (days, 40))
    path = 80 * np.exp(steps.cumsum().reshape(days, 40))[:, 7:]
    columns = {"open": path[:, 0], "high": path.max(1), "low": path.min(1), "close": path[:, -1]}
    columns["volume"] = rng.lognormal(14, 0.2, days).round()
    return pd.DataFrame(columns, pd.bdate_range("2019-01-07", periods=days, name="date"))


def scaled(frame, rows, factor, columns=("open", "high", "low", "close")):
    frame = frame.copy()
    frame.loc[frame.index[rows], frame.columns.intersection(columns)] *= factor
    return frame


def history_of(data, **settings):
    [history] = volcore.as_panel(data, **settings).histories()
    return history


def found_in(data, **settings):
    """The kind and action of each finding."""
    findings = volcore.as_panel(data, **settings).findings
    return list(zip(findings["kind"], findings["action"], strict=True))


def marked(history, mark):
    """The rows with `mark`, counted as in the prices, whose first row has no return."""
    return list(np.flatnonzero(history.marks & mark) + 1)
