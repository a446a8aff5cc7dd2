"""The GARCH family, on percent returns, which the peers need."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import volcore
from garch_oracle import arch_twin
from volcore.data.universe import Universe
from volcore.engine.run import run_once
from volcore.engine.schedule import Schedule
from volcore.engine.table import forecast_table
from volcore.models.garch.forecaster import Garch
from volcore.models.garch.specification import DISTRIBUTIONS, specify

WALK = "GJR, 100 stocks × 10 years, monthly refits"
TARGET = volcore.Target("forward", (1, 5, 21))

#: By the arguments of `fit_garch`: model, distribution, p, q and mean.
ARCH_TARGETS = {
    ("gjr", "normal", 1, 1, "zero"): 15,
    ("gjr", "t", 1, 1, "zero"): None,
    ("gjr", "skew-t", 1, 1, "zero"): 25,
    ("egarch", "normal", 1, 1, "zero"): 10,
    ("aparch", "normal", 1, 1, "zero"): 15,
    ("figarch", "normal", 1, 1, "zero"): 5,
}
IN_SCIVOL = [
    *product(["garch", "gjr", "egarch"], DISTRIBUTIONS, [1], [1], ["zero"]),
    *product(["garch", "gjr", "egarch"], ["normal"], [2], [2], ["zero"]),
    *product(["garch", "gjr", "egarch"], ["normal"], [1], [1], ["ar"]),
]


def name_of(choice):
    return specify(*choice).name


def job_of(choice):
    return f"`{name_of(choice)}` fit, 1,750 days"


def keywords(choice):
    return dict(zip(("model", "distribution", "p", "q", "mean"), choice, strict=True))


@pytest.fixture(scope="module")
def returns():
    return 100 * volcore.load_market("sp500").histories()[0].returns[-1750:]


@pytest.fixture(scope="module")
def walk(shared):
    """An expanding window from the end of the second year."""
    prices = pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet")
    histories = volcore.as_panel(prices.iloc[:, :400:4]).histories()
    return histories, Schedule(histories[0].dates[503::21])


@pytest.mark.parametrize("choice", dict.fromkeys([*ARCH_TARGETS, *IN_SCIVOL]), ids=name_of)
def test_fit_volcore(measure, returns, choice):
    given = keywords(choice)
    fit = measure(
        job_of(choice), "volcore", lambda: volcore.fit_garch(returns, **given), rounds=200
    )
    assert fit.loglikelihood > arch_twin(returns, **given).fit(disp="off").loglikelihood - 0.01


@pytest.mark.parametrize("choice", ARCH_TARGETS, ids=name_of)
def test_fit_arch(measure, returns, choice):
    def run():
        return arch_twin(returns, *choice).fit(disp="off")

    fit = measure(job_of(choice), "arch", run, target=ARCH_TARGETS[choice], rounds=30)
    assert fit.convergence_flag == 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("choice", IN_SCIVOL, ids=name_of)
def test_fit_scivol(measure, returns, choice):
    scivol = pytest.importorskip("scivol")
    name, distribution, p, q, mean = choice
    recursion = {"garch": scivol.GARCH, "gjr": scivol.GJRGARCH, "egarch": scivol.EGARCH}[name](p, q)
    shocks = {"normal": "Normal", "t": "StudentT", "skew-t": "SkewT", "ged": "GED"}[distribution]
    model = (scivol.ARMA(1, 0) + recursion if mean == "ar" else recursion) + getattr(
        scivol, shocks
    )()
    fit = measure(job_of(choice), "scivol", lambda: model.fit(returns), target=4, rounds=30)
    assert np.isfinite(fit.log_likelihood)


def test_walk_volcore(measure, walk):
    histories, schedule = walk

    def run():
        blocks, _ = run_once([Garch(specify("gjr"))], Universe(histories), TARGET, schedule, jobs=1)
        return forecast_table(blocks)

    assert (measure(WALK, "volcore", run, rounds=3)["status"] != "fallback").all()


@pytest.mark.filterwarnings("ignore")
def test_walk_arch(measure, walk):
    histories, schedule = walk
    horizons = np.array(TARGET.horizons)

    def forecast(history, window):
        model = arch_twin(100 * history.returns[: window.stop], "gjr")
        fit = model.fit(last_obs=window.cutoff + 1, disp="off", show_warning=False)
        paths = fit.forecast(horizon=max(TARGET.horizons), start=window.first).variance.to_numpy()
        return np.sqrt(252 * paths.cumsum(axis=1)[:, horizons - 1] / horizons) / 100

    def run():
        return [forecast(h, window) for h in histories for window in schedule.windows(h).values()]

    assert np.isfinite(np.vstack(measure(WALK, "arch", run, target=20, rounds=1))).all()
