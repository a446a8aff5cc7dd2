"""GJR with normal shocks and zero mean, on percent returns, which the peers need."""

import numpy as np
import pandas as pd
import pytest

import volcore
from volcore.data.universe import Universe
from volcore.engine.run import run_once
from volcore.engine.schedule import Schedule
from volcore.engine.table import forecast_table
from volcore.models.garch import Garch

FIT = "GJR fit, 1,750 days"
WALK = "GJR, 100 stocks × 10 years, monthly refits"
TARGET = volcore.Target("forward", (1, 5, 21))


@pytest.fixture(scope="module")
def returns():
    return 100 * volcore.load_market("sp500").histories()[0].returns[-1750:]


@pytest.fixture(scope="module")
def walk(shared):
    """An expanding window from the end of the second year."""
    prices = pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet")
    histories = volcore.as_panel(prices.iloc[:, :400:4]).histories()
    return histories, Schedule(histories[0].dates[503::21])


def arch_gjr(returns):
    from arch import arch_model

    return arch_model(returns, mean="Zero", o=1, rescale=False)


def test_fit_volcore(measure, returns):
    fit = measure(FIT, "volcore", lambda: volcore.fit_garch(returns, "gjr"), rounds=200)
    assert fit.loglikelihood > arch_gjr(returns).fit(disp="off").loglikelihood - 0.01


def test_fit_arch(measure, returns):
    fit = measure(FIT, "arch", lambda: arch_gjr(returns).fit(disp="off"), target=15, rounds=50)
    assert fit.convergence_flag == 0


def test_fit_scivol(measure, returns):
    scivol = pytest.importorskip("scivol")
    model = scivol.GJRGARCH(1, 1) + scivol.Normal()
    fit = measure(FIT, "scivol", lambda: model.fit(returns), target=3, rounds=50)
    assert np.isfinite(fit.log_likelihood)


def test_walk_volcore(measure, walk):
    histories, schedule = walk

    def run():
        blocks, _ = run_once([Garch("gjr")], Universe(histories), TARGET, schedule, jobs=1)
        return forecast_table(blocks)

    assert (measure(WALK, "volcore", run, rounds=3)["status"] == "ok").all()


@pytest.mark.filterwarnings("ignore")
def test_walk_arch(measure, walk):
    histories, schedule = walk
    horizons = np.array(TARGET.horizons)

    def forecast(history, window):
        model = arch_gjr(100 * history.returns[: window.stop])
        fit = model.fit(last_obs=window.cutoff + 1, disp="off", show_warning=False)
        paths = fit.forecast(horizon=max(TARGET.horizons), start=window.first).variance.to_numpy()
        return np.sqrt(252 * paths.cumsum(axis=1)[:, horizons - 1] / horizons) / 100

    def run():
        return [forecast(h, window) for h in histories for window in schedule.windows(h).values()]

    assert np.isfinite(np.vstack(measure(WALK, "arch", run, target=20, rounds=1))).all()
