import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arch import arch_model

from simulate import clustered_returns, dated
from volcore import History, InputError, Target, fit_garch, load_market
from volcore.models.baselines import complete_window
from volcore.models.garch.forecaster import Garch
from volcore.models.garch.specification import specify

VARIANTS = [(model, shocks) for model in ("garch", "gjr") for shocks in ("normal", "t")]
every_variant = pytest.mark.parametrize(("model", "distribution"), VARIANTS)


@pytest.fixture(scope="module")
def percent():
    return 100 * load_market("sp500").histories()[0].returns[-1500:]


def oracle(percent, model, distribution):
    return arch_model(percent, mean="Zero", o=int(model == "gjr"), dist=distribution, rescale=False)


def planted(days, omega, alpha, gamma, beta, nu=None, outside=None, seed=0):
    """Returns, and each next day's true variance. `outside` is added to that variance."""
    random = np.random.default_rng(seed)
    shocks = random.standard_t(nu, days) * np.sqrt(1 - 2 / nu) if nu else random.normal(size=days)
    returns, variances, variance = np.empty(days), np.empty(days), 1.0
    for day, shock in enumerate(shocks):
        returns[day] = move = np.sqrt(variance) * shock
        variance = omega + (alpha + gamma * (move < 0)) * move**2 + beta * variance
        variances[day] = variance = variance + (0 if outside is None else outside[day])
    return returns, variances


def slow_level(days, seed=1):
    """A positive series that wanders as implied volatility does."""
    shocks = pd.Series(np.random.default_rng(seed).normal(size=days))
    return np.exp(3 * shocks.ewm(alpha=0.02, adjust=False).mean().to_numpy())


def history(returns, **fields):
    return History("X", dated(returns).index.to_numpy("datetime64[D]"), returns, fields=fields)


@every_variant
def test_matches_arch(percent, model, distribution):
    ours, theirs = fit_garch(percent, model, distribution), oracle(percent, model, distribution)
    best, at_ours = theirs.fit(disp="off"), theirs.fix(ours.params.to_numpy())
    assert ours.converged
    assert ours.loglikelihood == pytest.approx(at_ours.loglikelihood, abs=1e-7)
    assert ours.loglikelihood > best.loglikelihood - 1e-4
    assert ours.aic == pytest.approx(best.aic, abs=0.01)
    np.testing.assert_allclose(ours.params, best.params, rtol=0.01, atol=1e-4)

    np.testing.assert_allclose(
        ours.volatility[:-1], np.sqrt(252) * at_ours.conditional_volatility[1:]
    )
    daily = at_ours.forecast(horizon=30).variance.to_numpy()[-1]
    np.testing.assert_allclose(ours.forecast(30), np.sqrt(252 * daily.cumsum() / np.arange(1, 31)))


def test_no_worse_than_arch_on_real_stocks(shared):
    prices = pd.read_parquet(shared / "data/stocks/us440_2009_2018.parquet").iloc[:, ::8]
    gains = []
    for number, (_, column) in enumerate(prices.items()):
        returns, variant = np.log(column.dropna()).diff().dropna(), VARIANTS[number % 4]
        theirs = oracle(100 * returns, *variant).fit(disp="off", show_warning=False).loglikelihood
        ours = fit_garch(returns, *variant).loglikelihood - len(returns) * np.log(100)
        gains.append(ours - theirs)
    assert min(gains) > -0.01
    assert max(gains) > 1  # the further starts find optima that arch misses


@pytest.mark.parametrize("nu", [None, 6])
def test_recovers_planted_parameters(nu):
    truth = {"omega": 0.05, "alpha": 0.03, "gamma": 0.12, "beta": 0.86}
    fit = fit_garch(planted(60_000, **truth, nu=nu)[0], "gjr", "t" if nu else "normal")
    assert fit.params.get("nu") == pytest.approx(nu, abs=0.4)
    assert fit.params[:4].to_dict() == pytest.approx(truth, abs=0.012)  # 3 standard errors


@every_variant
@pytest.mark.parametrize("unit", [2.0**-30, 2.0**7])
def test_units_that_round_nothing_give_the_very_same_fit(percent, model, distribution, unit):
    plain, scaled = (fit_garch(each * percent, model, distribution) for each in (1, unit))
    np.testing.assert_array_equal(scaled.params[1:], plain.params[1:])


@every_variant
@pytest.mark.parametrize("unit", [1e-9, 0.01, 100])
def test_units_do_not_matter(percent, model, distribution, unit):
    """These round the returns, so the search stops elsewhere on the likelihood's flat top."""
    plain = fit_garch(percent, model, distribution)
    scaled = fit_garch(unit * percent, model, distribution)
    np.testing.assert_allclose(scaled.params[1:], plain.params[1:], rtol=1e-5, atol=1e-9)
    np.testing.assert_allclose(scaled.forecast(21), unit * plain.forecast(21), rtol=1e-5)
    shift = len(percent) * np.log(unit)
    assert scaled.loglikelihood + shift == pytest.approx(plain.loglikelihood, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_fits_obey_their_constraints_at_any_length(seed):
    random = np.random.default_rng(seed)
    days = random.integers(50, 400)
    returns = random.standard_t(2.5, days) * np.exp(random.normal() * np.linspace(0, 1, days))
    variant = VARIANTS[seed % 4]
    fit = fit_garch(returns, *variant)
    params = fit.params
    assert fit.converged
    assert params["omega"] > 0
    assert min(params["alpha"], params["alpha"] + params.get("gamma", 0), params["beta"]) >= 0
    assert fit.persistence <= 1 + 1e-12
    at_ours = oracle(returns, *variant).fix(params.to_numpy())
    assert fit.loglikelihood == pytest.approx(at_ours.loglikelihood, abs=1e-7)


def test_later_days_revert_to_the_long_run_variance():
    def daily(omega, alpha, beta, last):
        """After moves of size 1, whose variance is 1, and then the `last` one."""
        returns = np.append(np.resize([1.0, -1.0], 500), last)
        return fit_garch(returns, fixed=[omega, alpha, beta]).forecast_variance(10)

    variances = daily(0.1, 0.1, 0.8, np.sqrt(31))
    np.testing.assert_allclose(variances[:3], [4, 3.7, 3.43])
    assert variances.sum() == pytest.approx(29.5396, abs=1e-4)
    np.testing.assert_allclose(np.diff(daily(0.5, 0.2, 0.8, 1)), 0.5)


def test_recovers_an_input_and_forecasts_how_it_fades():
    level = slow_level(40_000)
    returns, variances = planted(len(level), 0.02, 0.05, 0, 0.6, outside=0.3 * level**2)
    fit = fit_garch(returns, inputs=pd.DataFrame({"implied": 20 * level}), periods_per_year=1)
    assert fit.params["implied"] * 20**2 == pytest.approx(0.3, rel=0.2)
    assert np.abs(fit.volatility**2 / variances - 1)[100:].mean() < 0.02
    assert fit.loglikelihood > fit_garch(returns).loglikelihood + 100
    assert 0.96 < fit.persistence < 1  # the input's own memory, not alpha + beta


def test_inputs_align_by_date_and_are_held_over_gaps():
    level = dated(slow_level(1500), "implied")
    returns = dated(planted(1500, 0.02, 0.05, 0, 0.6, outside=0.3 * level.to_numpy() ** 2)[0])
    gappy = level[200:].drop(level.index[500:510])
    fit = fit_garch(returns, inputs=gappy[::-1])
    held = gappy.reindex(level.index[200:]).ffill().to_numpy()
    assert fit.params["implied"] > 0
    np.testing.assert_allclose(fit.params, fit_garch(returns[200:], inputs=held).params)
    assert fit.volatility.first_valid_index() == level.index[200]

    squared = fit_garch(returns, inputs=(gappy**2).rename("realised_variance"))
    np.testing.assert_allclose(squared.params, fit.params)


def test_labels_are_kept_and_order_and_gaps_do_not_matter(percent):
    returns = dated(np.append(np.nan, percent))
    fit, plain = fit_garch(returns[::-1], "gjr", "t"), fit_garch(percent, "gjr", "t")
    assert list(fit.params.index) == ["omega", "alpha", "gamma", "beta", "nu"]
    assert fit.volatility.index.equals(returns.index)
    assert list(fit.forecast(3).index) == [1, 2, 3]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).forecast(3), plain.forecast(3))
    assert "GJR(1,1) with Student-t shocks on 1,500 returns" in repr(fit)


@every_variant
@pytest.mark.parametrize("move", [0, 0.01])
def test_a_constant_series_comes_back(model, distribution, move):
    forecast = fit_garch(np.full(200, move), model, distribution).forecast(5)
    np.testing.assert_allclose(forecast, move * np.sqrt(252))


@pytest.mark.parametrize("model", ["egarch", "aparch", "figarch", "component"])
def test_every_recursion_refuses_a_stale_series_under_skewed_t(percent, model):
    stale = percent * (np.random.default_rng(0).random(len(percent)) < 0.25)
    with pytest.raises(InputError, match="returns are zero"):
        fit_garch(stale, model, "skew-t")


def test_t_refuses_to_explain_a_stale_series_by_zero_variance(percent):
    stale = percent * (np.random.default_rng(0).random(len(percent)) < 0.25)
    with pytest.raises(InputError, match="returns are zero"):
        fit_garch(stale, "gjr", "t")
    assert fit_garch(stale, "gjr").forecast(250)[-1] > 0.5 * np.sqrt(252) * stale.std()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: fit_garch(r, "tarch"), "one of garch, gjr, egarch"),
        (lambda r: fit_garch(r, distribution="cauchy"), "one of normal, t, skew-t, ged"),
        (lambda r: fit_garch(r, mean="arma"), "one of zero, constant, ar"),
        (lambda r: fit_garch(r, p=6), "p must be a whole number from 1 to 5"),
        (lambda r: fit_garch(r, q=1.5), "q must be a whole number from 0 to 5"),
        (lambda r: fit_garch(r, mean="ar", lags=11), "lags must be a whole number from 1 to 10"),
        (lambda r: fit_garch(r, lags=2), "belong to the mean 'ar'"),
        (lambda r: fit_garch(r, "figarch", p=2), "no orders"),
        (lambda r: fit_garch(r, "component", inputs=r), "no outside inputs"),
        (lambda r: fit_garch(r, "realised"), "needs one measure"),
        (lambda r: fit_garch(r, "realised", inputs=pd.DataFrame({"high": r, "low": r})), "A low"),
        (lambda r: fit_garch(np.full(99, 0.01), mean="constant"), "leaves nothing"),
        (lambda r: fit_garch(r, fixed={"nu": 5}), "omega, alpha, beta"),
        (lambda r: fit_garch(r, fixed=[1, 0]), "omega, alpha, beta"),
        (lambda r: fit_garch(r, fixed=[-5, 0.1, 0.1]), "no positive variance"),
        (lambda r: fit_garch(r, fixed={"alpha": 0.6, "beta": 0.6}), "within the constraints"),
        (lambda r: fit_garch(r).simulate(1000, 10**6), "Paths × days"),
        (lambda r: fit_garch(r).simulate(5, seed=-1), "seed"),
        (lambda r: fit_garch(r).quantile(1), "between 0 and 1"),
        (lambda r: fit_garch(r[:49]), "at least 50 returns"),
        (lambda r: fit_garch([]), "at least 50 returns"),
        (lambda r: fit_garch(np.append(r, np.inf)), "largest value is inf"),
        (lambda r: fit_garch(np.column_stack([r, r])), "one series"),
        (lambda r: fit_garch(np.exp(np.cumsum(r) / 100)), "takes returns"),
        (lambda r: fit_garch(r, periods_per_year=0), "must be positive"),
        (lambda r: fit_garch(r).forecast(0), "whole number"),
        (lambda r: fit_garch(r, inputs=r[1:]), "1499 rows of inputs"),
        (lambda r: fit_garch(r, inputs=np.tile(r, (9, 1)).T), "at most 8 inputs"),
        (lambda r: fit_garch(r, inputs=pd.DataFrame({"beta": r})), "distinct names"),
        (lambda r: fit_garch(r, inputs=pd.DataFrame({"realised_variance": r})), "negative"),
        (lambda r: fit_garch(dated(r), inputs=dated(r, start="1980")), "every input, not 0"),
        (lambda r: fit_garch(dated(r)[::-1], inputs=r), "need dates"),
        (
            lambda r: Garch(specify(), inputs=("vix",)).fit(history(r), Target()),
            "no input named 'vix'",
        ),
    ],
)
def test_refuses_bad_input(percent, call, message):
    with pytest.raises(InputError, match=message):
        call(percent)


@every_variant
def test_forecaster_agrees_with_the_fit(model, distribution):
    past = history(clustered_returns(900))
    fitted = Garch(specify(model, distribution)).fit(past, Target("forward", (1, 5, 21)))
    expected = fit_garch(past.returns, model, distribution).forecast(21)[[0, 4, 20]]
    np.testing.assert_allclose(fitted.forecast(past, len(past) - 1).value, [expected])
    assert fitted.trained_until == past.dates[-1]


@pytest.mark.parametrize("kind", ["forward", "rolling", "change", "direction"])
def test_forecasts_use_no_later_row(kind):
    """Training is shorter than the 75 days behind the start-up variance."""
    returns, level = clustered_returns(200), slow_level(200)
    level[:5] = level[90] = np.nan
    whole = history(returns, implied=level)
    fitted = Garch(specify("gjr"), inputs=("implied",)).fit(whole[:60], Target(kind, (1, 5, 30)))
    forecasts = fitted.forecast(whole, 59).value
    assert np.isfinite(forecasts).all()
    for origin in (59, 70, 90, 199):
        alone = fitted.forecast(whole[: origin + 1], origin).value
        np.testing.assert_allclose(alone[0], forecasts[origin - 59], atol=1e-12)


def test_a_crash_moves_the_next_forecast_and_not_its_own():
    calm = history(clustered_returns(700))
    crashed = replace(calm, values=np.where(np.arange(700) == 650, -0.1, calm.returns))
    fitted = Garch(specify()).fit(calm[:600], Target())
    before, after = (fitted.forecast(each, 649).value[:2, 0] for each in (calm, crashed))
    assert after[0] == before[0]
    assert after[1] > 2 * before[1]


def test_the_trailing_target_takes_the_variance_of_the_days_in_its_window(percent):
    past, target = history(percent / 100), Target("rolling", (3, 25), window=10)
    total = fit_garch(past.returns).forecast(25) ** 2 / 252 * np.arange(1, 26)
    variance = np.array([total[2] / 3, (total[24] - total[14]) / 10])
    forecast = Garch(specify()).fit(past, target).forecast(past, len(past) - 1).value
    np.testing.assert_allclose(forecast, complete_window(past, target, variance)[-1:])
