"""All 16 orders up to (3, 1, 3), by exact likelihood, on 1,750 days of 21-day volatility.

The peers are told d. volcore's time includes the KPSS tests that find it.
"""

from itertools import product

import numpy as np
import pytest

import volcore

JOB = "ARIMA grid, 1,750 days"
ORDERS = [(p, 1, q) for p, q in product(range(4), repeat=2)]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def series():
    returns = volcore.load_market("sp500").histories()[0].returns
    return volcore.rolling_volatility(returns)[20:1770]


def test_volcore(measure, series):
    fit = measure(JOB, "volcore", lambda: volcore.select_arima(series), rounds=30)
    assert fit.order in ORDERS
    assert fit.candidates["converged"].all()


def test_statsmodels(measure, series):
    from statsmodels.tsa.arima.model import ARIMA

    def aic(p, q):
        """Its quickest settings. With no coefficient, the scale is all that it can estimate."""
        model = ARIMA(np.diff(series), order=(p, 0, q), trend="n", concentrate_scale=p + q > 0)
        return model.fit(cov_type="none").aic

    def grid():
        return min(aic(p, q) for p, _, q in ORDERS)

    best = measure(JOB, "statsmodels", grid, target=150, rounds=2)
    assert volcore.select_arima(series).aic < best + 0.5


def test_statsforecast(measure, series):
    models = pytest.importorskip("statsforecast.models")
    model = models.AutoARIMA(
        d=1,
        max_p=3,
        max_q=3,
        max_order=6,
        seasonal=False,
        ic="aic",
        stepwise=False,
        approximation=False,
        allowdrift=False,
    )
    fit = measure(JOB, "statsforecast", lambda: model.fit(series), target=10)
    assert np.isfinite(fit.model_["aic"])


def test_pmdarima_rs(measure, series):
    pmdarima = pytest.importorskip("pmdarima_rs")

    def grid():
        return pmdarima.auto_arima(
            series,
            d=1,
            start_p=0,
            start_q=0,
            max_p=3,
            max_q=3,
            max_order=6,
            seasonal=False,
            stepwise=False,
            with_intercept=False,
        )

    assert measure(JOB, "pmdarima-rs", grid, target=10).order in ORDERS


def test_rustima(measure, series):
    rustima = pytest.importorskip("rustima")

    def grid():
        """Its quickest route: the bare grid, on the differences, with the scale concentrated."""
        orders, seasons = [(p, 0, q) for p, _, q in ORDERS], [(0, 0, 0, 0)] * len(ORDERS)
        return rustima.sarimax_grid_search(np.diff(series), orders, seasons, concentrate_scale=True)

    assert sum("aic" in fit for fit in measure(JOB, "rustima", grid, target=10)) >= 15
