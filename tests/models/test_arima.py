import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from simulate import clustered_returns, dated
from volcore import History, InputError, Target, load_market, rolling_volatility, select_arima
from volcore.models.arima import Arima
from volcore.models.arima.process import Process
from volcore.models.arima.selection import best_of, candidate_table, fit_candidates

quiet_oracle = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def volatility():
    return rolling_volatility(load_market("ftse").histories()[0].returns)[20:620]


def planted(days, ar=(), ma=(), d=0, seed=0):
    series = lfilter([1, *ma], [1, *-np.array(ar)], np.random.default_rng(seed).normal(size=days))
    for _ in range(d):
        series = series.cumsum()
    return series


def oracle(series, process):
    """statsmodels' model of the differences, and our parameters in its order."""
    p, d, q = process.order
    model = ARIMA(np.diff(series, d), order=(p, 0, q), trend="n" if d else "c")
    model.ssm.tolerance = 0  # or it stops updating its gain early, by a rule that depends on units
    return model, np.r_[[] if d else process.mean, process.ar, process.ma, process.variance]


def history(values, kind="returns"):
    return History("X", dated(values).index.to_numpy("datetime64[D]"), values, kind)


@pytest.mark.parametrize(("d", "days", "order"), [(0, 600, 3), (1, 600, 3), (2, 99, 3), (0, 61, 5)])
def test_statsmodels_gives_the_same_likelihood_for_every_order(volatility, d, days, order):
    series = volatility[:days]
    candidates = fit_candidates(series, order, order, d)
    assert len(candidates) == (order + 1) ** 2
    for process in candidates:
        model, params = oracle(series, process)
        assert process.loglikelihood == pytest.approx(model.loglike(params), abs=1e-4)
        assert process.aic == pytest.approx(2 * len(params) - 2 * process.loglikelihood)


@quiet_oracle
@pytest.mark.parametrize(("d", "days"), [(0, 45), (0, 300), (1, 130)])
def test_statsmodels_cannot_improve_on_our_parameters(d, days):
    series = planted(days, [0.6, -0.3], [0.4], d)
    for process in fit_candidates(series, 3, 3, d)[1::2]:
        model, params = oracle(series, process)
        assert model.fit(params, cov_type="none").llf < process.loglikelihood + 1e-3


@quiet_oracle
@pytest.mark.parametrize("stock", ["BAC", "KMB"])
def test_no_worse_than_statsmodels_best_on_real_stocks(shared, stock):
    prices = pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet", columns=[stock])
    series = rolling_volatility(np.log(prices[stock]).diff()).dropna().to_numpy()[:1750]
    ours = select_arima(series)
    d = ours.order[1]
    theirs = [
        ARIMA(np.diff(series, d), order=(p, 0, q), trend="n" if d else "c", concentrate_scale=True)
        for p, q in [(1, 1), (2, 2), (3, 2), (3, 3)]
    ]
    assert ours.aic < min(model.fit(cov_type="none").aic for model in theirs) + 0.5


@pytest.mark.parametrize(
    ("ar", "ma", "d"), [([0.7], [], 0), ([], [-0.6], 1), ([0.5, -0.4], [0.3], 0), ([0.4], [0.5], 2)]
)
def test_recovers_a_planted_model(ar, ma, d):
    fit = select_arima(5 + planted(20_000, ar, ma, d, seed=1), len(ar), len(ma))
    assert fit.order == (len(ar), d, len(ma))
    expected = [*([] if d else [5]), *ar, *ma, 1]
    np.testing.assert_allclose(fit.params, expected, atol=0.03, rtol=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_no_order_is_worse_than_one_that_it_holds(seed):
    table = select_arima(planted(200, [0.9], [-0.5], seed=seed)).candidates
    grid = table.pivot(index="p", columns="q", values="loglikelihood").to_numpy()
    assert table["d"].nunique() == 1
    assert grid.shape == (4, 4)
    assert min(np.diff(grid, axis=0).min(), np.diff(grid, axis=1).min()) > -1e-6


def test_an_unconverged_fit_is_listed_and_cannot_win():
    plain = Process(1, np.empty(0), np.empty(0), 0, 1, -100, True)
    runaway = plain._replace(ar=np.ones(1), loglikelihood=0, converged=False)
    assert best_of([runaway, plain]) is plain
    table = candidate_table([plain, runaway])
    assert table[["p", "converged", "chosen"]].to_numpy().tolist() == [[1, 0, 0], [0, 1, 1]]


def test_noise_that_is_differenced_by_chance_is_not_differenced_twice():
    orders = [select_arima(planted(50, seed=seed), 0, 0).order[1] for seed in range(200)]
    assert set(orders) == {0, 1}
    assert np.mean(orders) < 0.1


@pytest.mark.parametrize("unit", [1e-9, 0.01, 100])
def test_units_do_not_matter(volatility, unit):
    plain, scaled = select_arima(volatility), select_arima(unit * volatility)
    assert scaled.order == plain.order
    np.testing.assert_allclose(scaled.forecast(21), unit * plain.forecast(21), rtol=1e-4)


@pytest.mark.parametrize("d", [0, 1, 2])
def test_forecasts_match_statsmodels_from_every_origin(volatility, d):
    steps = np.arange(1, 31)
    for process in fit_candidates(volatility[:300], 3, 3, d)[::3]:
        ours = process.predict(volatility, 0, steps)
        for origin in (5, 299, 599):
            model, params = oracle(volatility[: origin + 1], process)
            expected = model.filter(params, cov_type="none").forecast(30)
            for level in reversed(range(d)):
                expected = np.diff(volatility[: origin + 1], level)[-1] + expected.cumsum()
            np.testing.assert_allclose(ours[origin], expected, atol=1e-6)
        averaged = process.predict(volatility, 10, steps, averaged=True)
        np.testing.assert_allclose(averaged, ours[10:].cumsum(axis=1) / steps, atol=1e-9)


@pytest.mark.parametrize("d", [0, 1, 2])
def test_intervals_match_statsmodels(d):
    series = planted(800, [0.5, -0.4], [0.3], d)
    fit = select_arima(series, 2, 1, d)
    theirs = ARIMA(series, order=fit.order).filter(fit.params.to_numpy(), cov_type="none")
    expected = theirs.get_forecast(15).conf_int(alpha=0.05)
    np.testing.assert_allclose(np.column_stack(fit.interval(15, 0.95)), expected, atol=1e-5)


@pytest.mark.parametrize(
    "curve",
    [
        lambda t: 0 * t,
        lambda t: 0.2 + 0 * t,
        lambda t: 3 + 0.1 * t,
        lambda t: t**3,
        lambda t: np.exp(t / 30),
        lambda t: np.sin(t / 5),
        lambda t: t + (t == 100),
    ],
)
def test_a_curve_without_noise_is_continued(curve):
    days = np.arange(403.0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        forecast = select_arima(curve(days[:400])).forecast(3)
    np.testing.assert_allclose(forecast, curve(days[400:]), rtol=1e-3)


def test_labels_order_and_gaps(volatility):
    fit = select_arima(dated(np.append(np.nan, volatility))[::-1])
    assert list(fit.forecast(2).index) == list(fit.interval(2)[0].index) == [1, 2]
    copy = pickle.loads(pickle.dumps(fit))
    np.testing.assert_array_equal(copy.forecast(5), select_arima(volatility).forecast(5))
    assert f"ARIMA{fit.order} on 600 values" in repr(fit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: select_arima(x[:29]), "30 to 200,000 values, not 29"),
        (lambda x: select_arima(np.resize(x, 200_001)), "not 200,001"),
        (lambda x: select_arima(["a"] * 50), "numbers only"),
        (lambda x: select_arima(x, max_p=6), "max_p must be"),
        (lambda x: select_arima(x, max_q=1.5), "max_q must be"),
        (lambda x: Arima(d=3), "d must be"),
        (lambda x: select_arima(x).forecast(10**9), "whole number"),
        (lambda x: select_arima(x).interval(1, 95), "between 0 and 1"),
    ],
)
def test_refuses_bad_input(volatility, call, message):
    with pytest.raises(InputError, match=message):
        call(volatility)


@pytest.mark.parametrize("kind", ["forward", "rolling", "change", "direction"])
def test_forecasts_use_no_later_row(kind):
    whole = history(clustered_returns(500))
    fitted = Arima().fit(whole[:300], Target(kind, (1, 5, 30)))
    forecasts = fitted.forecast(whole, 0)
    assert np.isfinite(forecasts.value[20:]).all()
    assert (forecasts.lower is not None) == (kind in ("rolling", "change"))
    for origin in (299, 350, 499):
        alone = fitted.forecast(whole[: origin + 1], origin).value
        np.testing.assert_allclose(alone[0], forecasts.value[origin], atol=1e-12)


@pytest.mark.parametrize("kind", ["rolling", "change"])
def test_intervals_cover_as_often_as_they_say(kind):
    whole = history(0.3 + 0.01 * planted(12_000, [0.9], [0.3]), "volatility")
    target = Target(kind, (1, 5), level=0.8)
    forecast = Arima().fit(whole[:3000], target).forecast(whole, 3000)
    actual = target.outcomes(whole)[3000:]
    inside = (forecast.lower < actual) & (actual < forecast.upper)
    np.testing.assert_allclose(inside.mean(axis=0), 0.8, atol=0.03)


def test_forward_variance_is_unbiased_and_beats_a_constant():
    whole, target = history(clustered_returns(9000)), Target("forward", (1, 21))
    forecast = Arima().fit(whole[:3000], target).forecast(whole, 3000).value[:-21] ** 2
    actual = target.outcomes(whole)[3000:-21] ** 2

    def qlike(variance):
        return np.mean(actual / variance + np.log(variance), axis=0)

    np.testing.assert_allclose((actual / forecast).mean(axis=0), 1, atol=0.07)
    assert (qlike(forecast) < qlike(actual.mean(axis=0))).all()
