import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import dated, prices
from volcore.risk.breaches import christoffersen, exact_p_values, kupiec, traffic_light


def breaches_on(days, count=250):
    return np.isin(np.arange(count), days)


def returns_panel(returns):
    return volcore.Panel({"returns": dated(returns).to_frame()}, "returns")


@dataclass(frozen=True)
class Steady:
    trained_until: np.datetime64 | None = None
    horizons: int = 1
    name = "steady"

    def fit(self, history, target):
        return Steady(history.dates[-1], len(target.horizons))

    def forecast(self, history, first):
        return volcore.Forecast(np.full((len(history) - first, self.horizons), 0.2))


def test_kupiec_is_the_binomial_likelihood_ratio():
    from scipy.stats import binom

    ratio = 2 * (binom.logpmf(8, 250, 8 / 250) - binom.logpmf(8, 250, 0.01))
    assert kupiec(250, 8, 0.01) == pytest.approx(ratio)
    assert kupiec(250, 0, 0.01) == pytest.approx(-500 * math.log(0.99))


def test_christoffersen_is_the_g_test_of_consecutive_pairs():
    from scipy.stats import chi2_contingency

    pairs = [[240, 3], [3, 3]]
    expected = chi2_contingency(pairs, correction=False, lambda_="log-likelihood").statistic
    assert christoffersen(250, 6, 3) == pytest.approx(expected)
    assert christoffersen(250, 0, 0) == 0


def test_p_values_are_those_of_counting_every_sequence():
    sequences = np.array(list(itertools.product([False, True], repeat=10)))
    hits, repeats = sequences.sum(axis=1), (sequences[:, 1:] & sequences[:, :-1]).sum(axis=1)
    chances = 0.2**hits * 0.8 ** (10 - hits)
    rate, dependence = kupiec(10, hits, 0.2), christoffersen(10, hits, repeats)
    for at in range(0, 1024, 37):
        expected = [
            chances[rate > rate[at] - 1e-9].sum(),
            np.mean((dependence > dependence[at] - 1e-9)[hits == hits[at]]),
            chances[rate + dependence > rate[at] + dependence[at] - 1e-9].sum(),
        ]
        assert exact_p_values(sequences[at], 0.2) == pytest.approx(expected)


def test_on_a_year_the_tests_keep_their_size_and_find_a_cluster():
    years = np.random.default_rng(0).random((2000, 252)) < 0.01
    rejected = np.mean([np.less(exact_p_values(year, 0.01), 0.05) for year in years], axis=0)
    assert (rejected < 0.055).all() and (rejected > 0.005).all()
    assert exact_p_values(breaches_on([10, 11, 12]), 0.01)[1] < 0.001
    assert exact_p_values(breaches_on(range(0, 250, 2)), 0.01)[0] < 1e-50


def test_the_traffic_light_has_basels_edges():
    zones = [traffic_light(breaches_on(range(count)), 0.01) for count in (0, 4, 5, 9, 10)]
    assert zones == ["green", "green", "yellow", "yellow", "red"]
    assert traffic_light(breaches_on(range(20), 500), 0.01) == "green"  # only the last 250 count


def test_normal_returns_give_the_textbook_figures_as_positive_losses():
    returns = np.random.default_rng(0).normal(0, 0.02, 6000)
    result = volcore.compare(returns_panel(returns), [Steady()], 1, risk=True, risk_level=0.95)
    figures = result.risk.groupby("horizon")[["var", "es"]].mean()
    normal = -np.expm1(-0.02 * np.outer(np.sqrt([1, 10]), [1.645, 2.063]))
    assert figures.to_numpy() == pytest.approx(normal, rel=0.1)
    assert result.scores["horizon"].tolist() == [1]


def test_the_tail_is_that_of_the_record_mixed_with_students_t():
    from scipy.optimize import brentq
    from scipy.stats import t

    daily = 0.2 / np.sqrt(252)
    shocks = np.random.default_rng(1).standard_t(6, 1065) / np.sqrt(1.5)
    table = volcore.forecast(returns_panel(daily * shocks), 1, Steady(), risk=True)
    record = shocks[16:]  # it starts after a warm-up

    def share_below(shock):
        return (np.sum(record <= shock) + 400 * t.cdf(shock * np.sqrt(2), 4)) / (len(record) + 400)

    quantile = brentq(lambda shock: share_below(shock) - 0.01, -9, 0)
    assert table["var_1"].item() == pytest.approx(-np.expm1(daily * quantile), rel=0.005)


@pytest.mark.parametrize("days", [400, 1500])
def test_one_episode_does_not_set_the_ten_day_figures(days):
    returns = np.diff(np.log(prices(days)))
    crashed = returns.copy()
    crashed[150:160] -= 0.08
    usual, after = (
        volcore.forecast(returns_panel(r), 1, "ewma", risk=True).iloc[0] for r in (returns, crashed)
    )
    assert after["var_10"] < 1.25 * usual["var_10"] and after["es_10"] < 1.5 * usual["es_10"]


def test_a_young_series_gets_the_shared_shape():
    row = volcore.forecast(prices(60), 10, risk=True).iloc[0]
    assert row["var_10"] == pytest.approx(-np.expm1(-2.65 * row["forecast"] / 25.2**0.5), rel=0.01)


def test_var_is_breached_at_its_rate_and_an_unfiltered_one_in_clusters():
    data = pd.concat([prices(3000, seed, f"S{seed}") for seed in range(12)], axis=1)
    result = volcore.compare(data, ["garch", Steady()], 1, risk=True, refit_every=750)
    summary = result.risk_summary.set_index(["model", "horizon"])
    assert summary.loc["garch", "breach_rate"].to_numpy() == pytest.approx(0.01, abs=0.004)
    # The shared shape's tail is fatter than these normal shocks', by 5% at its weight.
    assert summary.loc[("garch", 1), "shortfall_ratio"] == pytest.approx(0.95, abs=0.02)
    assert summary.loc["garch", "periods"].tolist() == [12 * 1499, 12 * 149]
    tests = result.risk_backtests.query("horizon == 1").groupby("model")["conditional_coverage_p"]
    assert tests.median()["steady"] < tests.median()["garch"]


@pytest.mark.parametrize("model", ["ewma", "no-change", "har", "garch"])
def test_a_crash_after_steady_moves_is_the_only_breach(model):
    returns = np.resize([0.01, -0.01], 320)
    returns[300] = np.log(0.9)
    data = returns_panel(returns)
    result = volcore.compare(data, [model], 1, test_start=data.main.index[280], risk=True)
    risk = result.risk.query("horizon == 1").set_index("origin")
    eve = risk.loc[data.main.index[299]]
    assert 0.02 < eve["var"] < 0.0265 and eve["loss"] == pytest.approx(0.1)
    assert result.risk_backtests.query("horizon == 1")["breaches"].item() == 1


def test_var_is_of_close_to_close_returns_whatever_the_measure():
    returns = dated(np.random.default_rng(2).normal(0, 0.01, 1500)).to_frame()
    data = volcore.Panel({"returns": returns, "realised_variance": returns**2 / 4}, "returns")
    plain, halved = (
        volcore.forecast(data, 1, "garch", risk=True, measure=measure).iloc[0]
        for measure in ("returns", "realised")
    )
    assert halved["forecast"] == pytest.approx(plain["forecast"] / 2)
    assert halved["var_10"] == pytest.approx(plain["var_10"])


@pytest.mark.parametrize("days", [250, 500, 2000])
def test_shortfall_lies_well_beyond_var_on_short_histories_too(days):
    data = pd.concat([prices(days, seed, f"S{seed}") for seed in range(40)], axis=1)
    table = volcore.forecast(data, 1, "garch", risk=True)
    for horizon in (1, 10):
        ratios = table[f"es_{horizon}"] / table[f"var_{horizon}"]
        assert ratios.min() > 1.1 and 1.15 < ratios.median() < 1.39  # the normal's, and the shape's


@pytest.mark.parametrize("model", ["gjr-t", "garch", "ewma", "pretrained"])
@pytest.mark.parametrize("since", [0, 340])
def test_a_halt_leaves_the_risk_figures_sane(model, since):
    returns = np.diff(np.log(prices(1500)))
    halted = returns.copy()
    halted[-since - 60 : -since or None] = 0
    halted[-since] = -0.05 if since else halted[0]
    usual, after = (
        volcore.forecast(returns_panel(r), 1, model, risk=True).iloc[0] for r in (returns, halted)
    )
    least = 0.5 if since or model.startswith("g") else 0.05
    ratios = after[["forecast", "var_1", "es_10"]] / usual[["forecast", "var_1", "es_10"]]
    assert ratios.between(least, 2, inclusive="left").all()


def test_too_few_periods_get_no_test_and_no_zone():
    result = volcore.compare(prices(800), ["garch"], 1, risk=True)
    tests = result.risk_backtests.set_index("horizon")[["kupiec_p", "zone"]]
    assert tests["kupiec_p"].isna().tolist() == (tests["zone"] == "untested").tolist() == [0, 1]
