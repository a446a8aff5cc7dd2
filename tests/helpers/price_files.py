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
