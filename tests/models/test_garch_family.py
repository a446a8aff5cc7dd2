"""Every recursion, distribution and mean: likelihoods, optima, and what they expect."""

import gzip
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import garch_oracle
from garch_oracle import arch_twin
from simulate import clustered_returns, dated
from volcore import History, Target, fit_garch, load_market
from volcore.models import registry
from volcore.models.garch.forecaster import Garch
from volcore.models.garch.specification import DISTRIBUTIONS, MEMBERS, named

IN_ARCH = ["garch", "gjr", "egarch", "aparch", "figarch"]
OPEN = IN_ARCH[:4]
CHOICES = [
    *({"model": m, "distribution": d} for m, d in product(IN_ARCH, DISTRIBUTIONS)),
    *(
        {"model": m, "distribution": d, "mean": "ar", "lags": 2}
        for m, d in zip(IN_ARCH, ["ged", "skew-t", "t", "normal", "t"], strict=True)
    ),
    *({"model": m, "p": p, "q": q} for m, (p, q) in product(OPEN, [(2, 2), (3, 0), (1, 3)])),
    {"model": "gjr", "mean": "constant", "p": 2},
]
BENCHMARK_DATA = Path("/usr/share/gretl/data/misc/b-g.gdt")  # Debian's gretl-data


def label(choice):
    return "-".join(map(str, choice.values()))


@pytest.fixture(scope="module")
def percent():
    return 100 * load_market("dax").histories()[0].returns[-1200:]


def any_fit(returns, model, *args, unit=1, **options):
    """Realised GARCH gets a noisy measure."""
    if model == "realised":
        noise = np.random.default_rng(0).lognormal(0, 0.5, len(returns))
        measure = pd.Series(returns**2).ewm(alpha=0.3).mean() * noise
        options["inputs"] = (unit**2 * measure).to_frame("realised_variance")
    return fit_garch(unit * returns, model, *args, **options)


@pytest.mark.parametrize("choice", CHOICES, ids=label)
def test_likelihood_optimum_and_variances_match_arch(percent, choice):
    ours, theirs = fit_garch(percent, **choice, periods_per_year=1), arch_twin(percent, **choice)
    at_ours = theirs.fix(ours.params.to_numpy())
    assert ours.converged
    assert ours.loglikelihood == pytest.approx(at_ours.loglikelihood, abs=1e-6)
    assert ours.bic == pytest.approx(at_ours.bic, abs=1e-5)
    assert ours.loglikelihood > theirs.fit(disp="off", show_warning=False).loglikelihood - 0.01
    np.testing.assert_allclose(ours.conditional_volatility, at_ours.conditional_volatility)
    np.testing.assert_allclose(ours.standardised_residuals, at_ours.std_resid, atol=1e-9)

    is_linear = MEMBERS[ours.model].linear and not (ours.name.endswith("gjr-skew-t"))
    expected = at_ours.forecast(horizon=30 if is_linear else 1)
    days = expected.mean.shape[1]
    np.testing.assert_allclose(ours.forecast_variance(days), expected.residual_variance.iloc[-1])
    np.testing.assert_allclose(ours.forecast_mean(days), expected.mean.iloc[-1], atol=1e-12)


@pytest.mark.skipif(not BENCHMARK_DATA.exists(), reason="needs Debian's gretl-data")
def test_the_fiorentini_calzolari_panattoni_benchmark():
    """Bollerslev and Ghysels's DEM/GBP returns, and the published six digits."""
    text = BENCHMARK_DATA.read_bytes()
    rows = ElementTree.fromstring(gzip.decompress(text) if text[0] == 0x1F else text).iter("obs")
    fit = fit_garch([float(row.text.split()[0]) for row in rows], mean="constant", start_up="mean")
    classic = np.sqrt(np.diag(fit.covariance(robust=False)))
    np.testing.assert_allclose(fit.params, [-0.00619041, 0.0107613, 0.153134, 0.805974], 2e-5)
    np.testing.assert_allclose(classic, [0.00846212, 0.00285271, 0.0265228, 0.0335527], 2e-5)
    np.testing.assert_allclose(
        fit.standard_errors, [0.00918935, 0.00649319, 0.0535317, 0.0724614], 2e-5
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {"mean": "ar"}) for model in ("component", "realised")),
        *((model, {"mean": "constant", "start_up": "mean"}) for model in ("gjr", "figarch")),
        *((model, {"inputs": "range"}) for model in OPEN),
    ],
)
def test_no_neighbour_of_an_optimum_is_better(model, options):
    """For the slopes that arch cannot vouch for. Realised GARCH's errors show its joint optimum."""
    history = load_market("sp500").histories()[0][-1500:]
    if "inputs" in options:
        options = {"inputs": history.fields["high"] - history.fields["low"]}
    fit = any_fit(history.returns, model, "skew-t", **options)
    process, moved = fit._optimum.process, 0
    likelihood = process.likelihood(fit._observed)
    best = sum(map(np.sum, likelihood.by_day(process.parameters)))
    for direction in likelihood.free_directions(fit._optimum.point).T:
        for step in (-1e-4, 1e-4):
            beside = sum(map(np.sum, likelihood.by_day(process.parameters + step * direction)))
            assert beside < best + 1e-7
            moved += beside < best
    assert fit.converged and moved >= 10


def test_component_garch_recovers_planted_parameters():
    truth = {"omega": 0.006, "alpha": 0.1, "beta": 0.7, "rho": 0.994, "phi": 0.03}
    shocks = np.random.default_rng(0).standard_t(8, 40_000) * np.sqrt(6 / 8)
    returns = np.array(garch_oracle.component(shocks, **truth)[0])
    fit = fit_garch(returns, "component", "t", periods_per_year=1)
    assert (np.abs(fit.params - pd.Series(truth | {"nu": 8})) < 3 * fit.standard_errors).all()
    assert (fit.standard_errors < 0.25 * fit.params).all()
    start = garch_oracle.start_variance(returns)
    _, variances = garch_oracle.component([], *fit.params[:5], start, given=returns)
    np.testing.assert_allclose(fit.conditional_volatility**2, variances)


def test_component_garch_forecasts_each_part_fading_at_its_own_rate(percent):
    fixed = {"omega": 0.01, "alpha": 0.1, "beta": 0.7, "rho": 0.99, "phi": 0.03}
    fit = fit_garch(percent, "component", fixed=fixed)
    start = garch_oracle.start_variance(percent)
    _, variances = garch_oracle.component(np.ones(40), **fixed, start=start, given=percent)
    np.testing.assert_allclose(fit.forecast_variance(40), variances[-40:])  # each e² as expected


REALISED = {"omega": 0.1, "beta": 0.55, "gamma": 0.4, "xi": -0.3, "phi": 1.04}
REALISED |= {"tau1": -0.07, "tau2": 0.07, "sigma": 0.4}


def test_realised_garch_recovers_planted_parameters_and_forecasts_their_mean():
    random = np.random.default_rng(0)
    returns, _, measure = garch_oracle.realised(*random.normal(size=(2, 10_000)), **REALISED)
    fit = fit_garch(returns, "realised", inputs=pd.Series(measure, name="realised_variance"))
    assert (np.abs(fit.params - pd.Series(REALISED)) < 3 * fit.standard_errors).all()
    assert fit.standard_errors.max() < 0.025
    deviations = fit.conditional_volatility / np.sqrt(252)
    assert fit.loglikelihood == pytest.approx(stats.norm.logpdf(returns, 0, deviations).sum())
    assert fit.free_parameters == 3

    expected = fit.forecast_variance(15)
    paths = garch_oracle.realised(*random.normal(size=(2, 15, 100_000)), *fit.params, expected[0])
    np.testing.assert_allclose(expected, paths[1].mean(axis=1), rtol=0.007)


def test_realised_garch_takes_the_range_from_bars():
    market = load_market("sp500")
    bars = pd.DataFrame({"High": market["high"].iloc[:, 0], "Low": market["low"].iloc[:, 0]})
    returns = np.log(market["close"].iloc[:, 0]).diff()
    fit = fit_garch(returns, "realised", inputs=bars)
    parkinson = np.log(bars["High"] / bars["Low"]) ** 2 / np.log(16)
    same = fit_garch(returns, "realised", inputs=parkinson.rename("realised_variance"))
    np.testing.assert_allclose(fit.params, same.params, atol=1e-5)
    assert fit.loglikelihood > fit_garch(returns).loglikelihood + 50


@pytest.mark.parametrize(("model", "weight"), [("egarch", 0.3), ("aparch", 0.2)])
def test_an_input_is_recovered_in_logs_and_in_powers(model, weight):
    random = np.random.default_rng(0)
    level = np.exp(3 * pd.Series(random.normal(size=20_000)).ewm(alpha=0.02).mean().to_numpy())
    returns, deviation = np.empty(len(level)), 1.0
    for day, z in enumerate(random.normal(size=len(level))):
        returns[day] = move = deviation * z
        if model == "egarch":
            news = 0.1 * (abs(z) - np.sqrt(2 / np.pi)) - 0.05 * z
            deviation = np.exp(news / 2) * deviation**0.7 * level[day] ** weight
        else:
            deviation = (
                0.02 + 0.08 * (abs(move) - 0.4 * move) + 0.7 * deviation + weight * level[day]
            )
    fit = fit_garch(returns, model, inputs=level)
    assert abs(fit.params["x1"] - weight) < 3 * fit.standard_errors["x1"] < 0.4 * weight
    assert 0.95 < fit.persistence <= 1  # the input's own memory
    rescaled = fit_garch(returns, model, inputs=1e3 * level)
    np.testing.assert_allclose(rescaled.forecast(21), fit.forecast(21), rtol=1e-5)
    refixed = fit_garch(returns, model, inputs=1e3 * level, fixed=rescaled.params)
    assert refixed.loglikelihood == pytest.approx(fit.loglikelihood, abs=1e-5)


@pytest.mark.parametrize(
    "choice",
    [
        {"model": "egarch"},
        {"model": "egarch", "distribution": "ged", "p": 2, "q": 2},
        {"model": "egarch", "distribution": "t"},
        {"model": "aparch", "distribution": "t"},
        {"model": "aparch", "fixed": {"delta": 0.8}},
        {"model": "aparch", "p": 2, "q": 2, "fixed": {"delta": 3}},
        {"model": "gjr", "distribution": "skew-t", "fixed": {"lambda": -0.4}},
    ],
    ids=label,
)
def test_later_variances_match_archs_simulation(percent, choice):
    fit = fit_garch(percent, **choice)
    twin = arch_twin(percent, **{key: choice[key] for key in choice.keys() - {"fixed"}})
    twin.distribution = type(twin.distribution)(seed=0)
    paths = twin.fix(fit.params.to_numpy()).forecast(
        horizon=20, method="simulation", simulations=60_000
    )
    np.testing.assert_allclose(fit.forecast_variance(20), paths.variance.iloc[-1], rtol=0.01)


def test_egarch_forecasts_are_exact_under_normal_shocks(percent):
    fit = fit_garch(percent, "egarch")
    omega, alpha, gamma, beta = fit.params
    expected, factor = fit.forecast_variance(30), 0

    def log_mean(weight):
        rise, fall = weight * (alpha + gamma), weight * (alpha - gamma)
        sides = sum(np.exp(side**2 / 2) * stats.norm.cdf(side) for side in (rise, fall))
        return np.log(sides) + weight * (omega - alpha * np.sqrt(2 / np.pi))

    for day in range(1, 30):
        factor += log_mean(beta ** (day - 1))
        assert expected[day] == pytest.approx(expected[0] ** beta**day * np.exp(factor), rel=1e-9)


def test_a_simulated_forecast_follows_its_seed(percent):
    fit = fit_garch(percent, "aparch", "t")
    np.testing.assert_array_equal(fit.forecast(21, seed=1), fit.forecast(40, seed=1)[:21])
    assert 0 < np.abs(fit.forecast(21, seed=1) / fit.forecast(21, seed=2) - 1).max() < 0.003


@pytest.mark.parametrize("model", MEMBERS)
def test_simulated_paths_average_to_the_forecast_and_refilter_to_themselves(percent, model):
    options = {"mean": "ar"} | ({"p": 2, "q": 2} if model in OPEN else {})
    fit = any_fit(percent, model, "skew-t", **options, periods_per_year=1)
    returns, volatility = fit.simulate(10, paths=20_000, seed=1)
    np.testing.assert_allclose((volatility**2).mean(axis=1), fit.forecast_variance(10), rtol=0.02)
    np.testing.assert_allclose(returns.mean(axis=1), fit.forecast_mean(10), atol=0.05)
    assert fit.simulate(3, seed=2).returns.equals(fit.simulate(3, seed=2).returns)
    if model != "realised":
        longer = np.append(percent, returns[0])
        again = fit_garch(longer, model, "skew-t", **options, fixed=fit.params, periods_per_year=1)
        np.testing.assert_allclose(again.conditional_volatility[-10:], volatility[0], rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "shape"), [("normal", []), ("t", [3.5]), ("skew-t", [5, -0.3]), ("ged", [1.2])]
)
def test_quantiles_are_those_of_archs_distributions(percent, name, shape):
    fit = fit_garch(percent, distribution=name, fixed=[1, 0, 0, *shape])
    levels, theirs = (
        [1e-4, 0.01, 0.3, 0.5, 0.95],
        arch_twin(percent, distribution=name).distribution,
    )
    expected = theirs.ppf(levels, shape or None)
    np.testing.assert_allclose([*map(fit.quantile, levels)], expected, rtol=1e-3, atol=1e-4)


def test_a_skew_changes_how_much_of_the_variance_comes_from_falls(percent):
    fit = fit_garch(percent, "gjr", "skew-t", fixed=[0.1, 0, 0.2, 0.8, 6, -0.4])
    theirs = arch_twin(percent, distribution="skew-t").distribution

    def part(z):
        return z**2 * np.exp(theirs.loglikelihood([6, -0.4], np.array([z]), np.ones(1)))

    assert fit.persistence == pytest.approx(0.8 + 0.2 * integrate.quad(part, -np.inf, 0)[0])


@pytest.mark.parametrize("model", MEMBERS)
@pytest.mark.parametrize("unit", [1e-6, 100])
def test_units_do_not_matter(percent, model, unit):
    plain, scaled = (any_fit(percent, model, "t", mean="constant", unit=u) for u in (1, unit))
    np.testing.assert_allclose(scaled.forecast(21), unit * plain.forecast(21), rtol=1e-4)
    shift = len(percent) * np.log(unit)
    assert scaled.loglikelihood + shift == pytest.approx(plain.loglikelihood, abs=1e-4)
    refixed = any_fit(percent, model, "t", mean="constant", unit=unit, fixed=scaled.params)
    assert refixed.loglikelihood == pytest.approx(scaled.loglikelihood, abs=1e-6)


@pytest.mark.parametrize("seed", range(42))
def test_short_wild_series_give_finite_fits(seed):
    random = np.random.default_rng(seed)
    days, model = random.integers(60, 400), list(MEMBERS)[seed % 7]
    returns = random.standard_t(3, days) * np.exp(random.normal() * np.linspace(0, 1, days))
    orders = {"p": random.integers(1, 6), "q": random.integers(6)} if model in OPEN else {}
    mean = ["zero", "constant", "ar"][seed % 3]
    fit = any_fit(returns, model, list(DISTRIBUTIONS)[seed % 4], mean=mean, **orders)
    flat = stats.norm.logpdf(returns[-fit.observations :], 0, returns.std()).sum()
    assert flat - 5 < fit.loglikelihood < flat + days
    assert np.isfinite(fit.forecast(5)).all() and (fit.forecast(5) > 0).all()


@pytest.mark.parametrize(
    "name", [*MEMBERS, "ar2-gjr22-t", "constant-egarch21-skew-t", "aparch12-ged", "garch30"]
)
def test_a_forecast_depends_on_neither_the_first_origin_nor_later_rows(name):
    returns = clustered_returns(500)
    returns[420:430] = 0
    whole = History("X", dated(returns).index.to_numpy("datetime64[D]"), returns)
    assert named(name).name == registry.build(name).name == name
    fitted = registry.build(name).fit(whole[:400], Target(horizons=(1, 5, 30)))
    forecasts = fitted.forecast(whole, 50).value
    for origin in (51, 399, 427, 499):
        np.testing.assert_array_equal(
            fitted.forecast(whole, origin).value, forecasts[origin - 50 :]
        )
        alone = fitted.forecast(whole[: origin + 1], origin).value
        np.testing.assert_allclose(alone[0], forecasts[origin - 50], rtol=1e-12)


@pytest.mark.parametrize("name", ["egarch", "egarch-t", "aparch", "realised-t", "gjr-skew-t"])
def test_a_rally_and_a_crash_beyond_all_training_data_leave_forecasts_sane(name):
    """On an index a rise lowers EGARCH's variance, which makes the next rise a larger shock."""
    past = load_market("sp500").histories()[0].returns[-1500:]
    returns = np.concatenate([past, np.full(60, 0.03), [-0.05], past[:20]])
    whole = History("X", dated(returns).index.to_numpy("datetime64[D]"), returns)
    fitted = registry.build(name).fit(whole[:1500], Target(horizons=(1, 1000)))
    forecasts = fitted.forecast(whole, 1499).value
    assert 0.01 < forecasts.min() < forecasts.max() < 1.5


def test_egarch_does_not_settle_on_a_spike_of_an_uninvertible_filter():
    """Short calm samples have them, at a negative alpha, and they would win every ranking."""
    for seed in range(30):
        fit = fit_garch(np.random.default_rng(seed).normal(size=300), "egarch")
        z, (_, alpha, gamma, beta) = fit.standardised_residuals, fit.params
        gains = beta - (alpha * np.abs(z) + gamma * z) / 2
        assert alpha >= 0 or np.log(np.abs(gains)).sum() <= 0


def test_an_explosive_estimate_gives_bounded_forecasts_unless_the_user_set_it(percent):
    fixed = {"alpha": 0.3, "beta": 0.7, "delta": 4}
    fit = fit_garch(percent, "aparch", fixed=fixed, periods_per_year=1)
    assert fit.persistence > 1.5 and "forecasts are bounded" in fit.summary()
    usual = max(fit.forecast(1)[0], np.sqrt(np.mean(percent**2)))
    assert fit.forecast(200)[-1] == pytest.approx(2 * usual)
    assert fit_garch(percent, fixed=[0.1, 0.3, 0.8]).forecast_variance(200)[-1] > 1e6


def test_a_skew_does_not_make_gjrs_forecasts_grow_without_end():
    history = load_market("sp500").histories()[0]
    assert fit_garch(history.returns, "gjr", "skew-t").persistence > 1
    calm = history[: int(np.searchsorted(history.dates, np.datetime64("2018-01-01")))]
    skewed, symmetric = (
        Garch(named(name)).fit(history, Target("forward", (126,))).forecast(calm, len(calm) - 1)
        for name in ("gjr-skew-t", "gjr-t")
    )
    assert skewed.value == pytest.approx(symmetric.value, rel=0.01)
