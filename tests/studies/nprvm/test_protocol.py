import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import sparse_oracle
import volcore
from simulate import dated, prices
from volcore.scoring.payoffs import block_test

SMALL = {"train": 100, "validation": 30, "test": 5}


def implied(values):
    return volcore.as_panel(dated(values), kind="volatility", units="decimal")


def wandering_volatility(days, seed):
    """Quoted to a hundredth of a point, so with ties, and with a spread that steps the ladder."""
    rng = np.random.default_rng(seed)
    moves = rng.standard_t(5, days) * np.linspace(0.002, 0.006, days)
    return np.round(0.9 + np.cumsum(moves), 4)


def forecasts_of(study, model):
    rows = study.forecasts[study.forecasts["model"] == model]
    return rows["forecast"].where(rows["status"] == "ok").to_numpy()


@pytest.mark.parametrize(
    ("days", "settings"),
    [
        (300, SMALL),
        (190, {"train": 61, "validation": 20, "test": 1}),  # more windows than one task takes
        (300, {"train": 40, "validation": 20, "test": 50}),  # windows that share nothing
        (220, SMALL | {"test": 7, "dimension": 3, "embedding_delay": 2, "cuts": (2, 0.25, 30)}),
        (143, SMALL),  # a single window
    ],
)
def test_the_protocol_matches_the_oracle(days, settings):
    volatility = wandering_volatility(days, seed=days)
    settings = {"widths": (1.25, 2.5, 10, 40), "cuts": (0.25, 0.5)} | settings
    study = volcore.fit_nprvm(implied(volatility), **settings)
    delay = settings.pop("embedding_delay", 1)
    nprvm, simple, both, sizes = sparse_oracle.study(volatility, delay=delay, **settings)
    assert max(sizes) > 0
    assert list(study.windows["vectors"]) == sizes
    assert_allclose(forecasts_of(study, "nprvm"), nprvm, rtol=1e-6, atol=1e-12)
    assert_array_equal(forecasts_of(study, "simple"), simple)
    assert_array_equal(forecasts_of(study, "nprvm+simple"), both)
    assert_allclose(
        study.payoffs["simple"], 100 * simple[:-1] * np.diff(volatility)[1 - len(simple) :]
    )


def test_the_full_size_protocol_matches_the_oracle_on_the_ftse():
    closes = volcore.load_market("ftse")["close"].iloc[:680, 0]
    volatility = (np.log(closes).diff().rolling(21).std() * np.sqrt(252)).dropna().to_numpy()
    nprvm, *_, sizes = sparse_oracle.study(
        volatility, 500, 125, 5, (1.25, 2.5, 10, 40), (0.25, 0.5)
    )
    study = volcore.fit_nprvm(closes)
    assert list(study.windows["vectors"]) == sizes
    assert_allclose(forecasts_of(study, "nprvm"), nprvm, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("last", [170, 203, 288])
def test_later_rows_change_no_earlier_forecast(last):
    closes = prices(400)
    noisy = closes.copy()
    noisy.iloc[last + 1 :] *= np.exp(np.random.default_rng(1).normal(0, 0.03, 399 - last))

    def earlier(series):
        table = volcore.fit_nprvm(series, **SMALL).forecasts
        return table.loc[table["origin"] <= closes.index[last], "forecast"].to_numpy()

    assert_array_equal(earlier(noisy), earlier(closes))
    assert_array_equal(earlier(closes[: last + 1]), earlier(closes))


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
def test_units_change_no_decision():
    volatility = wandering_volatility(350, seed=0)
    studies = [volcore.fit_nprvm(implied(volatility * unit), **SMALL) for unit in (1, 0.01, 3.7)]
    for study, unit in zip(studies[1:], (0.01, 3.7), strict=True):
        assert study.windows.equals(studies[0].windows)
        assert_allclose(study.payoffs, unit * studies[0].payoffs, atol=1e-9)


def test_jobs_change_nothing():
    one, three = (volcore.fit_nprvm(prices(600), **SMALL, jobs=jobs) for jobs in (1, 3))
    assert one.forecasts.equals(three.forecasts)
    assert one.to_json() == three.to_json()


def test_a_planted_signal_is_called_skill():
    rng = np.random.default_rng(0)
    moves = rng.normal(0, 1, 900)
    for day in range(2, len(moves)):
        moves[day] = 0.5 * moves[day] - 0.8 * moves[day - 2]
    study = volcore.fit_nprvm(implied(0.5 + 0.01 * np.cumsum(moves)), train=200, dimension=2)
    assert study.verdict.startswith("Skill")
    assert study.scores.loc["nprvm", "accuracy"] > 0.7


def test_overlap_is_not_called_skill():
    returns = np.random.default_rng(0).normal(0, 0.01, 900)
    study = volcore.fit_nprvm(dated(100 * np.exp(np.cumsum(returns))), **SMALL)
    assert study.verdict.startswith("No skill")
    assert study.scores.loc["known-returns", "accuracy"] > 0.65


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
def test_a_constant_series_has_no_model_and_says_so():
    study = volcore.fit_nprvm(implied(np.full(300, 0.2)), **SMALL)
    assert set(study.forecasts.query("model == 'nprvm'")["status"]) == {"fallback"}
    assert (study.payoffs == 0).all(axis=None)
    assert "none in any window" in study.summary()
    assert json.loads(study.to_json())["tomorrow"]["change"] is None


def test_block_tests_match_scipy():
    daily = np.random.default_rng(0).standard_t(3, 1000) + 0.05
    means = daily.reshape(25, 40).mean(axis=1)
    test, expected = block_test(daily, 40), stats.ttest_1samp(means, 0, alternative="greater")
    assert (test.t_statistic, test.p_value) == pytest.approx(tuple(expected))
    assert test.jarque_bera_p == pytest.approx(stats.jarque_bera(means).pvalue)
    assert block_test(daily * 1e-8, 40).p_value == pytest.approx(test.p_value)
    assert block_test(daily - daily, 40).p_value == 1


def test_a_short_series_is_told_the_length_that_works():
    with pytest.raises(volcore.InputError, match="has 300 days, and the protocol needs 658"):
        volcore.fit_nprvm(prices(300))
    assert volcore.fit_nprvm(prices(658)).verdict.startswith("No verdict")


def test_the_command_writes_its_tables(cli, tmp_path):
    output = cli("fit-nprvm", "--market", "dax", "--train", 60, "--json", "--out", tmp_path).stdout
    summary = json.loads(output)
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    assert summary["settings"]["block"] == 60
    names = [row["strategy"] for row in summary["strategies"]]
    assert names == ["nprvm", "simple", "nprvm+simple", "known-returns"]
    table = pd.read_csv(tmp_path / "forecasts.csv").query("model == 'nprvm'")
    assert list(table["origin"][1:]) == list(table["target_date"][:-1])
    assert table[["target_date", "actual"]].iloc[-1].isna().all()
    assert (tmp_path / "report.html").read_text().count("<img") == 2


def test_the_command_reads_implied_volatility(cli, shared):
    vdax = shared / "data/indices/vdax.csv"
    output = cli("fit-nprvm", vdax, "--kind", "volatility", "--end", "2002-06-30").stdout
    assert "nprvm+simple" in output
    assert "known-returns" not in output


def test_several_series_are_refused(cli):
    assert "--series" in cli("fit-nprvm", "--market", "stocks", status=2).stderr


def test_the_study_loads_no_heavy_library():
    script = (
        "import sys, volcore; volcore.fit_nprvm(volcore.load_market('ftse'), train=30).summary(); "
        "print(*{'torch', 'sklearn', 'statsmodels', 'matplotlib', 'scipy.stats'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
