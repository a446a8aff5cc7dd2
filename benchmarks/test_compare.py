"""The contest's statistics, and the latest forecasts. test_garch.py has the refitting loop."""

import numpy as np
import pandas as pd
import pytest

import volcore
from volcore.scoring.significance import confidence_set

SET = "Model confidence set, 8 models × 2,500 dates"
LATEST = "GJR-t forecasts with intervals, 440 stocks"


@pytest.fixture(scope="module")
def losses():
    return np.random.default_rng(0).standard_normal((2500, 8)) + np.linspace(0, 0.3, 8)


@pytest.fixture(scope="module")
def stocks(shared):
    return pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet")


def test_confidence_set_volcore(measure, losses):
    assert measure(SET, "volcore", lambda: confidence_set(losses, 1))[-1] < 0.1


def test_confidence_set_arch(measure, losses):
    bootstrap = pytest.importorskip("arch.bootstrap")

    def run():
        test = bootstrap.MCS(losses, 0.1, seed=0)
        test.compute()
        return test.excluded

    assert 7 in measure(SET, "arch", run, target=2)


def test_latest_volcore(measure, stocks):
    table = measure(
        LATEST, "volcore", lambda: volcore.forecast(stocks, model="gjr-t", jobs=1), rounds=3
    )
    assert len(table) == 3 * stocks.shape[1]


@pytest.mark.filterwarnings("ignore")
def test_latest_arch(measure, stocks):
    """It gives no interval."""
    arch = pytest.importorskip("arch")

    def forecast(prices):
        returns = 100 * np.log(prices.dropna()).diff().to_numpy()[1:][-2500:]
        model = arch.arch_model(returns, mean="Zero", o=1, dist="t", rescale=False)
        return model.fit(disp="off", show_warning=False).forecast(horizon=21).variance.to_numpy()

    def run():
        return [forecast(prices) for _, prices in stocks.items()]

    assert np.isfinite(measure(LATEST, "arch", run, target=2, rounds=1)).all()
