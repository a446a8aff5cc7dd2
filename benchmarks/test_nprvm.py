import numpy as np
import numpy_study
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import volcore

SQUARED_WIDTHS = (2.5, 10, 40)


def closes(market):
    return volcore.load_market(market)["close"].iloc[:, 0]


def delay_problem(points, start=0):
    """Standardised changes in the FTSE's volatility: delay vectors, and the change after each."""
    changes = volcore.rolling_volatility(volcore.log_returns(closes("ftse"))).diff().dropna()
    changes = changes.to_numpy()[start : start + points + 10]
    changes = changes / changes[10:].std()
    return volcore.delay_embed(changes[:-1]), changes[10:]


@pytest.mark.parametrize("contender", ["volcore", "NumPy and SciPy"])
@pytest.mark.parametrize("market", ["ftse", "dax"])
def test_protocol(measure, market, contender):
    prices, job = closes(market), f"NPRVM protocol, {market}"
    if contender == "volcore":
        measure(job, contender, lambda: volcore.fit_nprvm(prices, jobs=1), rounds=5)
        return
    theirs = measure(
        job, contender, lambda: numpy_study.forecasts_on_test_days(prices), target=6, rounds=2
    )
    ours = volcore.fit_nprvm(prices).forecasts.query("model == 'nprvm'")["forecast"]
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize(("contender", "jobs"), [("volcore", 2), ("one thread", 1)])
def test_two_threads(measure, contender, jobs):
    prices = closes("ftse")
    job = "NPRVM protocol, ftse, two threads"
    measure(job, contender, lambda: volcore.fit_nprvm(prices, jobs=jobs), target=1.7)


@pytest.mark.parametrize("contender", ["volcore", "fastrvm"])
@pytest.mark.parametrize("widths", [*[(s2,) for s2 in SQUARED_WIDTHS], SQUARED_WIDTHS], ids=str)
@pytest.mark.parametrize(("name", "target"), [("NPRVM", 3), ("RVM", 2)])
def test_fits(measure, name, target, widths, contender):
    problems = [delay_problem(500, start) for start in range(0, 1251, 250)]
    if contender == "volcore":
        models = [getattr(volcore, name)(width=s2**0.5) for s2 in widths]
    else:
        models = [pytest.importorskip("fastrvm").RVR(gamma=0.5 / s2) for s2 in widths]
    measure(
        f"{name}, six 500-point fits, s² = {' + '.join(map(str, widths))}",
        contender,
        lambda: [model.fit(x, y) for model in models for x, y in problems],
        target=target if len(widths) > 1 else None,
        rounds=3,
    )


@pytest.mark.parametrize("contender", ["volcore", "bottleneck"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_rolling(measure, shared, order, contender):
    prices = pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet")
    returns = np.asarray(volcore.log_returns(prices), order=order)
    job = f"Rolling volatility, 440 stocks, {order} order"
    if contender == "volcore":
        measure(job, contender, lambda: volcore.rolling_volatility(returns), rounds=50)
    else:
        move_std = pytest.importorskip("bottleneck").move_std
        measure(job, contender, lambda: move_std(returns, 21, axis=0, ddof=1), target=2, rounds=50)


@pytest.mark.parametrize("contender", ["volcore", "scikit-learn"])
def test_kernel(measure, contender):
    x, _ = delay_problem(1000)
    calls = {
        "volcore": lambda: volcore.gaussian_kernel(x, width=3.0),
        "scikit-learn": lambda: rbf_kernel(x, gamma=1 / 18),
    }
    measure("Gaussian kernel, 1,000 points", contender, calls[contender], target=3, rounds=50)
