"""DCC with GARCH(1,1) margins and normal shocks, and a book's nightly run."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import volcore

pytestmark = pytest.mark.filterwarnings("ignore")
FITS = {30: "DCC fit, 30 stocks × 10 years", 100: "Composite DCC fit, 100 stocks × 10 years"}
NIGHT = "`volcore risk`, 495 stocks, with its pack"
STOCKS = "data/stocks/us_ohlcv_2000_2019.parquet"


@pytest.fixture(scope="module")
def returns(shared):
    prices = pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet").dropna(axis=1)
    return 100 * np.log(prices).diff().dropna().to_numpy()


def our_fit(returns):
    return volcore.fit_dcc(returns, "garch", "normal").dynamics


@pytest.mark.parametrize("series", FITS)
def test_dcc_volcore(measure, returns, series):
    assert measure(FITS[series], "volcore", lambda: our_fit(returns[:, :series])).converged


@pytest.mark.parametrize(("series", "target"), [(30, 5), (100, 20)])
def test_dcc_multiarch(measure, returns, series, target):
    """On the same pairs, and without its standard errors."""
    multiarch = pytest.importorskip("multiarch")
    options = {"estimator": "composite", "pairs": "adjacent"} if series > 50 else {}

    def fit():
        return multiarch.DCC(returns[:, :series], mean="zero", **options).fit(se=None)

    theirs = measure(FITS[series], "multiarch", fit, target=target, rounds=3).corr_params
    ours = our_fit(returns[:, :series])
    assert [ours.a, ours.b] == pytest.approx(theirs[:2], abs=0.005)


def test_dcc_scivol(measure, returns):
    """It has no composite likelihood."""
    scivol = pytest.importorskip("scivol")

    def fit():
        return scivol.DCC(1, 1).fit(returns[:, :30], n_jobs=1, compute_se=False)

    assert measure(FITS[30], "scivol", fit, target=5, rounds=3) is not None


def command(*arguments):
    main = [sys.executable, "-c", "from volcore.cli import main; main()"]
    return subprocess.run([*main, *map(str, arguments), "--jobs", "1"], capture_output=True)


def test_night_volcore(measure, shared, tmp_path):
    names = pd.read_parquet(shared / STOCKS, columns=["ticker"])["ticker"].unique()
    values = np.random.default_rng(0).normal(5e5, 1e6, len(names))
    pd.DataFrame({"series": names, "value": values}).to_csv(tmp_path / "book.csv", index=False)
    options = ["--positions", tmp_path / "book.csv", "--out", tmp_path / "out"]
    run = measure(NIGHT, "volcore", lambda: command("risk", shared / STOCKS, *options), rounds=1)
    assert run.returncode == 0


def test_night_forecast(measure, shared):
    def run():
        return command("forecast", shared / STOCKS, "--risk")

    assert measure(NIGHT, "`volcore forecast --risk`", run, target=0.2, rounds=1).returncode == 0
