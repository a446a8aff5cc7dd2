"""Implied volatility against vectorised peers, and a large chain against reading it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from volcore.data.readers.chains import read_chain
from volcore.trading.black import black_price, implied_volatility
from volcore.trading.listed import listed_straddles
from volcore.trading.plan import Plan
from volcore.trading.quotes import Quotes

SOLVE = "Implied volatility of a million quotes"


@pytest.fixture(scope="module")
def quotes():
    """Calls from a week to two years, struck within three deviations of the forward."""
    rng, count = np.random.default_rng(0), 1_000_000
    volatility, years = rng.uniform(0.08, 0.8, count), rng.uniform(7 / 365, 2, count)
    forward = np.full(count, 100.0)
    strike = forward * np.exp(rng.uniform(-3, 3, count) * volatility * np.sqrt(years))
    return volatility, (black_price(volatility, forward, strike, years), forward, strike, years)


def by_volcore():
    return lambda *quotes: implied_volatility(*quotes).value


def by_pyvolr():
    solve = pytest.importorskip("pyvolr.black76").implied_vol
    return lambda price, forward, strike, years: solve(price, "c", forward, strike, years, 0.0)


def by_iv_engine():
    solve = pytest.importorskip("iv_engine").implied_volatilities
    return lambda *quotes: solve(*quotes, parallel=False)


SOLVERS = {"volcore": by_volcore, "pyvolr": by_pyvolr, "iv-engine": by_iv_engine}


@pytest.mark.parametrize("contender", SOLVERS)
def test_implied_volatility(measure, quotes, contender):
    solve, (volatility, terms) = SOLVERS[contender](), quotes
    found = measure(SOLVE, contender, lambda: solve(*terms), target=2)
    np.testing.assert_allclose(found, volatility, rtol=1e-8)


@pytest.fixture(scope="module", params=["csv", "parquet"])
def large_chain(request, tmp_path_factory):
    """2,500 days × 10 expiries × 200 strikes × 2 sides."""
    dates = pd.bdate_range("2010-01-04", periods=2500).to_numpy().astype("datetime64[D]")
    spot = np.round(2000 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, 0.01, 2500))), 2)
    day, month, rung, side = np.indices((2500, 10, 200, 2), np.int16).reshape(4, -1)
    after = dates.astype("datetime64[M]")[day] + (month + 1).astype("timedelta64[M]")
    expiry = after - np.timedelta64(1, "D")
    strike = 5 * (np.round(spot / 5)[day] + rung - 100)
    years = (expiry - dates[day]).astype(float) / 365
    bid = np.round(black_price(0.2, spot[day], strike, years, side == 0), 2)
    table = pa.table(
        {
            "date": dates[day],
            "expiry": expiry,
            "strike": strike,
            "type": pa.array(["call", "put"]).take(side),
            "bid": bid,
            "ask": np.round(bid + 0.1, 2),
            "close": bid,
            "underlying": spot[day],
        }
    )
    file = tmp_path_factory.mktemp("chain") / f"chain.{request.param}"
    (pyarrow.csv.write_csv if request.param == "csv" else pyarrow.parquet.write_table)(table, file)
    yield file
    file.unlink()


@pytest.mark.parametrize("contender", ["volcore", "reading alone", "pandas reading alone"])
def test_a_large_chain(measure, large_chain, contender):
    def reduce():
        quotes = Quotes.of(read_chain(large_chain).quotes)
        straddles, _ = listed_straddles(quotes, None, np.array([], "datetime64[D]"), Plan())
        assert straddles.closed.sum() == 2499

    by_pandas = pd.read_csv if large_chain.suffix == ".csv" else pd.read_parquet
    call, target = {
        "volcore": (reduce, None),
        "reading alone": (lambda: read_chain(large_chain), 0.5),
        "pandas reading alone": (lambda: by_pandas(large_chain), None),
    }[contender]
    job = f"Read 10 million quotes ({large_chain.suffix}) and reduce them to straddles"
    measure(job, contender, call, target=target, rounds=3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_large_chain_fits_in_3_gb(large_chain):
    script = (
        "import sys, volcore; volcore.backtest(options=sys.argv[1], strategies='always-buy'); "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script, large_chain]))
    print(f"Peak memory: {kilobytes * 1024 / 1e9:.2f} GB")
    assert kilobytes * 1024 < 3e9
