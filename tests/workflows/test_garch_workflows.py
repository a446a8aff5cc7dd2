"""A fit's inference and display, and `volcore garch`."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import volcore
from garch_oracle import arch_twin
from simulate import clustered_returns, dated, prices
from volcore import InputError, fit_garch, rank_garch


@pytest.fixture(scope="module")
def percent():
    return 100 * volcore.load_market("ftse").histories()[0].returns


@pytest.mark.parametrize(
    "choice",
    [
        {"model": "garch", "mean": "ar", "lags": 2},
        {"model": "gjr", "distribution": "skew-t", "mean": "constant"},
        {"model": "gjr", "distribution": "ged"},
        {"model": "egarch", "distribution": "t"},
        {"model": "egarch", "mean": "constant"},
        {"model": "aparch"},
        {"model": "figarch", "distribution": "t"},
    ],
    ids=lambda choice: "-".join(map(str, choice.values())),
)
def test_standard_errors_match_arch(choice):
    percent = 100 * volcore.load_market("stocks", series="JNJ").histories()[0].returns[-2000:]
    fit, twin = fit_garch(percent, **choice), arch_twin(percent, **choice)
    twin.fix(params := fit.params.to_numpy())
    assert fit.is_interior
    for robust in (True, False):
        ours, theirs = fit.covariance(robust), twin.compute_param_cov(params, robust=robust)
        np.testing.assert_allclose(np.diag(ours) ** 0.5, np.diag(theirs) ** 0.5, rtol=0.02)
    in_decimals = fit_garch(percent / 100, **choice).estimates["t_value"].drop("omega")
    np.testing.assert_allclose(in_decimals, fit.estimates["t_value"].drop("omega"), rtol=0.01)


def test_a_mean_on_a_corner_keeps_an_honest_standard_error():
    """The curvature there is infinite, which would make the error nothing."""
    fits = [
        fit_garch(clustered_returns(600, seed), "egarch", mean="constant") for seed in range(60)
    ]
    errors = np.array([fit.standard_errors["mu"] for fit in fits])
    assert any("corner" in fit.stop_reason for fit in fits)
    spread = np.std([fit.params["mu"] for fit in fits])
    assert 0.6 * spread < errors.min() and errors.max() < 1.8 * spread


def test_a_parameter_on_a_bound_has_no_standard_error():
    fit = fit_garch(volcore.load_market("sp500").histories()[0].returns, "gjr")
    assert fit.params["alpha"] == 0 and not fit.is_interior
    assert fit.standard_errors.isna().tolist() == [False, True, False, False]
    assert "at a bound" in fit.summary() and "A constraint binds" in fit.summary()


def test_fixing_some_parameters_fits_the_rest(percent):
    plain, held = (
        fit_garch(percent, "garch", "t"),
        fit_garch(percent, "gjr", "t", fixed={"gamma": 0}),
    )
    pd.testing.assert_frame_equal(
        held.estimates.drop("gamma")[["estimate", "standard_error"]],
        plain.estimates[["estimate", "standard_error"]],
        rtol=2e-3,
    )
    assert held.params["gamma"] == 0 and held.bic == pytest.approx(plain.bic, abs=1e-4)
    assert "fixed" in held.summary()

    from arch.univariate import APARCH, ZeroMean

    theirs = ZeroMean(percent, volatility=APARCH(o=1, delta=1.0)).fit(disp="off")
    ours = fit_garch(percent, "aparch", fixed={"delta": 1})
    assert ours.loglikelihood == pytest.approx(theirs.loglikelihood, abs=1e-3)


@pytest.mark.parametrize("model", ["gjr", "egarch", "aparch", "figarch", "component"])
def test_fixing_any_parameter_at_its_estimate_changes_nothing(percent, model):
    free = fit_garch(percent / 100, model, "t")
    for name, value in free.params.items():
        held = fit_garch(percent / 100, model, "t", fixed={name: value})
        assert held.loglikelihood == pytest.approx(free.loglikelihood, abs=1e-3), name


def test_half_lives(percent):
    assert fit_garch(percent, fixed=[0.1, 0.1, 0.8]).half_life == pytest.approx(6.5788, abs=1e-4)
    assert fit_garch(percent, fixed=[0.1, 0.2, 0.8]).half_life == np.inf
    slow = fit_garch(percent, "component", fixed=[0.01, 0, 0.5, 0.99, 0.05])
    assert slow.half_life == pytest.approx(np.log(0.5) / np.log(0.99), abs=0.01)


def test_the_news_impact_curve_is_the_recursion_at_the_usual_level(percent):
    moves = np.array([-2.0, 0, 3])
    fit = fit_garch(percent, "gjr", periods_per_year=1)
    omega, alpha, gamma, beta = fit.params
    usual = np.append(fit.conditional_volatility, fit.volatility[-1]) ** 2
    expected = omega + (alpha + gamma * (moves < 0)) * moves**2 + beta * usual.mean()
    np.testing.assert_allclose(fit.news_impact(moves) ** 2, expected)

    fit = fit_garch(percent, "egarch", periods_per_year=1)
    omega, alpha, gamma, beta = fit.params
    usual = 2 * np.log(np.append(fit.conditional_volatility, fit.volatility[-1])).mean()
    z = moves / np.exp(usual / 2)
    expected = omega + alpha * (np.abs(z) - np.sqrt(2 / np.pi)) + gamma * z + beta * usual
    np.testing.assert_allclose(2 * np.log(fit.news_impact(moves)), expected)


def test_residual_tests_match_their_formulas(percent):
    fit = fit_garch(percent)
    z, before, tests = fit.standardised_residuals, percent[:-1], fit.diagnostics
    centred, lags, days = z - z.mean(), np.arange(1, 11), len(z)
    correlations = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    box = days * (days + 2) * np.sum(correlations**2 / (days - lags))
    assert list(tests.loc["Ljung-Box"]) == pytest.approx([box, stats.chi2.sf(box, 10)])
    windows = np.lib.stride_tricks.sliding_window_view(z**2, 11)
    earlier, own = np.column_stack([np.ones(days - 10), windows[:, :10]]), windows[:, 10]
    unexplained = np.linalg.lstsq(earlier, own)[1][0] / own.var()
    assert tests.loc["ARCH-LM", "statistic"] == pytest.approx(days - 10 - unexplained)

    x = np.column_stack([before * 0 + 1, before < 0, np.minimum(before, 0), np.maximum(before, 0)])
    slopes, (squares,) = np.linalg.lstsq(x, z[1:] ** 2)[:2]
    errors = np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * squares / (len(x) - 4))
    np.testing.assert_allclose(tests["statistic"].iloc[3:6], (slopes / errors)[1:])


def test_residual_tests_see_what_a_model_misses():
    shocks, returns, variance = np.random.default_rng(0).normal(size=4000), [], 1.0
    for shock in shocks:
        returns.append(np.sqrt(variance) * shock)
        variance = 0.1 + 0.4 * min(returns[-1], 0) ** 2 + 0.7 * variance
    flat, even, right = (
        fit_garch(returns, **choice).diagnostics["p_value"]
        for choice in ({"fixed": [1, 0, 0]}, {}, {"model": "gjr"})
    )
    assert flat["ARCH-LM"] < 1e-6 and even["Joint sign bias"] < 1e-4 and right.min() > 0.01


@pytest.mark.parametrize("move", [None, 0, 0.01])
@pytest.mark.filterwarnings("error")
def test_a_fit_shows_plots_and_pickles(percent, move):
    returns = dated(percent) if move is None else np.full(100, move)
    fit = fit_garch(returns, "egarch", "skew-t")
    for words in ("EGARCH(1,1) with skewed-t", "AIC", "BIC", "half-life", "Search", "ARCH-LM"):
        assert words in fit.summary()
    assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()
    assert len(fit.plot().axes) == 4


def test_the_ranking_finds_the_planted_model_and_is_the_fits_bic():
    closes = prices(3000)
    result = rank_garch(closes)
    table = result.ranking.set_index("model")
    assert len(table) == 24 and table.index[0] == "garch" and table["bic"].is_monotonic_increasing
    alone = fit_garch(volcore.log_returns(closes), "egarch", "ged")
    assert table.loc["egarch-ged", "bic"] == pytest.approx(alone.bic)
    assert result.verdict.startswith("garch has the lowest BIC")
    assert result.best["X"].name == "garch"


def test_models_with_lags_or_inputs_are_ranked_on_the_same_days():
    market, implied = volcore.load_market("sp500"), volcore.load_implied("sp500").main
    result = rank_garch(market, "gjr-t,ar3-garch,realised,figarch", inputs=implied[100:])
    names = {"gjr-t", "gjr-t-x", "ar3-garch", "ar3-garch-x", "realised", "figarch"}
    assert set(result.ranking["model"]) == names and result.ranking["observations"].nunique() == 1
    assert result.ranking["model"][0] == "gjr-t-x"


def test_the_command_writes_its_tables_and_reports_what_failed(cli, tmp_path):
    closes = pd.concat([prices(500, 0, "A"), prices(500, 1, "B"), prices(40, 2, "NEW")], axis=1)
    closes.rename_axis("date").to_csv(file := tmp_path / "prices.csv")
    options = ("--models", "garch,gjr-t,realised", "--mean", "constant", "--out", tmp_path / "out")
    run = cli("garch", file, *options, "--json", status=3)
    facts = json.loads(run.stdout)
    assert "at least 50" in facts["failures"]["NEW"]
    assert {row["model"] for row in facts["ranking"]} == {"constant-garch", "constant-gjr-t"}
    assert [row["model"] for row in facts["failed_fits"]] == ["constant-realised"] * 2
    fitted = pd.read_csv(tmp_path / "out/fitted.csv")
    daily = fitted["residual"] / fitted["standardised_residual"]
    assert len(fitted) == 998 and np.allclose(daily * np.sqrt(252), fitted["volatility"])
    one, two = (cli("garch", file, "--series", "A,B", "--jobs", jobs).stdout for jobs in (1, 2))
    assert one == two and "of 2 series" in one


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "har"}, "no GARCH model"),
        ({"models": []}, "from 1 to 200"),
        ({"models": "garch61"}, "from 1 to 5"),
        ({"models": "gjr-x"}, "needs outside inputs"),
        ({"mean": "arma"}, "zero, constant"),
        ({"models": "figarch", "inputs": prices(300)}, "None of these"),
    ],
)
def test_the_ranking_refuses_bad_choices(options, message):
    with pytest.raises(InputError, match=message):
        rank_garch(prices(300), **options)


def test_names_with_orders_means_and_inputs_work_in_the_other_commands():
    market = volcore.load_market("sp500", start="2014")
    scores = volcore.compare(market, "ar1-egarch21-t,har-pooled,figarch", 5, inputs="vix").scores
    assert {"ar1-egarch21-t-x", "har-pooled-x", "figarch"} < set(scores["model"])
    assert scores["qlike"].max() < 1
    with pytest.raises(InputError, match="takes no outside inputs"):
        volcore.forecast(market, model="figarch-x")
