"""Reading: beside pandas, what the repairs add, and how the cost grows with the rows."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

import volcore

DAYS = 2500
ROWS = 2_000_000
COLUMNS = {"close": ["close"], "ohlcv": ["open", "high", "low", "close", "volume"]}
PEAK_GROWTH = """
import re, sys, volcore.data.readers.prices
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
volcore.read_prices(sys.argv[1])
print(peak() - before)
"""


def write_long(folder, rows, columns, order="ticker"):
    tickers = [f"T{number:04}" for number in range(rows // DAYS)]
    moves = np.random.default_rng(0).normal(0, 0.01, (len(tickers), DAYS))
    close = 100 * np.exp(moves.cumsum(axis=1)).ravel()
    frame = pd.DataFrame(
        {
            "date": np.tile(pd.bdate_range("2010-01-01", periods=DAYS).astype(str), len(tickers)),
            "ticker": np.repeat(tickers, DAYS),
            "open": close * 1.002,
            "high": close * 1.01,
            "low": close * 0.99,
            "close": close,
            "volume": (close * 1e4).astype(int),
        }
    )
    frame = frame[["date", "ticker", *columns]].round(4).sort_values(order, kind="stable")
    file = folder / f"{rows}.csv"
    table = pa.Table.from_pandas(frame, preserve_index=False)
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style="none"))
    return file


@pytest.fixture(
    scope="module",
    params=[("close", "ticker"), ("close", "date"), ("ohlcv", "ticker")],
    ids="-".join,
)
def long_file(request, tmp_path_factory):
    columns, order = request.param
    file = write_long(tmp_path_factory.mktemp("long"), ROWS, COLUMNS[columns], order)
    return f"Read 2 million rows ({columns}, by {order})", file


def test_volcore(measure, long_file):
    job, file = long_file
    assert measure(job, "volcore", lambda: volcore.read_prices(file), rounds=5).main.size == ROWS


def test_pandas(measure, long_file):
    job, file = long_file

    def read():
        return pd.read_csv(file, engine="pyarrow").pivot(index="date", columns="ticker")

    wide = measure(job, "pandas with pyarrow, and a pivot", read, target=1 / 1.5, rounds=5)
    assert wide["close"].size == ROWS


def write_wide(folder, series=5000, days=5000):
    """With the heavy tails and rounded prices of real shares, which give the rules work."""
    moves = 0.014 * np.random.default_rng(0).standard_t(4, (days, series))
    dates = pd.bdate_range("2000-01-03", periods=days, name="date")
    frame = pd.DataFrame(100 * np.exp(moves.cumsum(axis=0)), dates).add_prefix("S")
    frame.round(2).clip(lower=0.01).to_parquet(file := folder / "wide.parquet")
    return file


def write_folder(folder, files=200):
    file = write_long(folder, files * DAYS, COLUMNS["ohlcv"])
    for ticker, rows in pd.read_csv(file).groupby("ticker"):
        rows.drop(columns="ticker").to_csv(folder / f"{ticker}.csv", index=False)
    file.unlink()
    return folder


SOURCES = {
    "2 million long rows": lambda folder: write_long(folder, ROWS, COLUMNS["ohlcv"]),
    "5,000 series of 5,000 days": write_wide,
    "a folder of 200 files": write_folder,
    "one small file": lambda folder: write_long(folder, DAYS, COLUMNS["ohlcv"]),
}


@pytest.fixture(scope="module", params=SOURCES)
def source(request, tmp_path_factory):
    return request.param, SOURCES[request.param](tmp_path_factory.mktemp("source"))


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
@pytest.mark.parametrize(("contender", "target"), [("volcore", None), ("raw=True", 1 / 1.3)])
def test_what_repairs_add(measure, source, contender, target):
    name, path = source

    def read():
        return volcore.read_prices(path, raw=contender != "volcore")

    assert measure(f"Read and repair {name}", contender, read, target=target, rounds=5).names


@pytest.mark.parametrize(
    ("rows", "contender", "target"),
    [(ROWS, "volcore", None), (ROWS // 10, "a tenth of the rows", 1 / 12)],
)
def test_time_grows_with_the_rows(measure, tmp_path, rows, contender, target):
    file = write_long(tmp_path, rows, ["close"])
    panel = measure(
        "Read 2 million rows (scaling)", contender, lambda: volcore.read_prices(file), target=target
    )
    assert panel.main.size == rows


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_grows_with_the_rows(tmp_path):
    small, large = (
        int(subprocess.check_output([sys.executable, "-c", PEAK_GROWTH, file]))
        for file in (write_long(tmp_path, rows, ["close"]) for rows in (ROWS // 10, ROWS))
    )
    print(f"Peak memory grows by {small / 1024:.0f} MB and {large / 1024:.0f} MB.")
    assert large <= 12 * small
