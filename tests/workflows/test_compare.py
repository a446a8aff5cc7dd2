import json
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import dated, prices
from volcore import DataWarning, InputError
from volcore.models import registry


@pytest.fixture(scope="module")
def data():
    """Ragged: one series starts late and one ends early."""
    series = [prices(1200, 0, "A"), prices(1200, 1, "B")[500:], prices(1000, 2, "C")]
    return pd.concat(series, axis=1, sort=True)


@pytest.fixture(scope="module")
def result(data):
    return volcore.compare(data, ["garch", "ewma", "no-change"])


@dataclass(frozen=True)
class Flat:
    """A user's model. With `trained_until` it comes trained."""

    volatility: float = 0.16
    trained_until: np.datetime64 | None = None
    name: str = "flat"
    horizons: int = 0

    def fit(self, history, target):
        until = self.trained_until or history.dates[-1]
        return Flat(self.volatility, until, self.name, len(target.horizons))

    def forecast(self, history, first):
        return volcore.Forecast(np.full((len(history) - first, self.horizons), self.volatility))


def test_outcomes_and_ewma_match_pandas(data, result):
    squares = 252 * np.log(data["A"]).diff() ** 2
    rows = result.forecasts.query("series == 'A' and model == 'ewma' and horizon == 5")
    actual = squares.rolling(5).mean().shift(-5)[rows["origin"]] ** 0.5
    np.testing.assert_allclose(rows["actual"], actual)
    np.testing.assert_allclose(
        rows["forecast"], squares.ewm(alpha=0.06).mean()[rows["origin"]] ** 0.5
    )
    assert rows["target_date"].iloc[0] == data.index[data.index.get_loc(rows["origin"].iloc[0]) + 5]
    assert rows["target_date"].iloc[-5:].isna().all()


def test_scores_are_the_forecast_tables_means_over_days_then_series(result):
    table = result.forecasts.dropna(subset="actual")
    ratio = (table["actual"] / table["forecast"]) ** 2
    daily = table.assign(
        qlike=ratio - np.log(ratio) - 1,
        mse=(table["actual"] ** 2 - table["forecast"] ** 2) ** 2,
        coverage=table["actual"].between(table["lower"], table["upper"]),
    )
    figures = ["qlike", "mse", "coverage"]
    by_series = daily.groupby(["horizon", "model", "series"], observed=True)[figures].mean()
    expected = by_series.groupby(["horizon", "model"], observed=True).mean()
    scores = result.scores.set_index(["horizon", "model"])
    np.testing.assert_allclose(scores[figures], expected.loc[scores.index])
    assert scores.loc[(5, "ewma"), "qlike_ratio"] == pytest.approx(
        expected["qlike"][5, "ewma"] / expected["qlike"][5, "garch"]
    )


def test_an_average_is_the_same_with_or_without_its_members():
    data = pd.concat([prices(700, 0, "A"), prices(600, 1, "B")], axis=1, sort=True)
    alone, beside = (
        volcore.compare(data, [*members, "garch+har"], risk=True)
        for members in ([], ["garch", "har"])
    )
    for table, figures in {"forecasts": ["forecast", "upper"], "risk": ["var", "es"]}.items():
        one, other = (getattr(r, table).query("model == 'garch+har'") for r in (alone, beside))
        np.testing.assert_array_equal(one[figures], other[figures])


def test_the_true_model_wins_and_equals_do_not():
    data = pd.concat([prices(3000, seed, f"S{seed}") for seed in range(6)], axis=1)
    clear = volcore.compare(data, ["no-change", "garch", Flat()], 5, refit_every=500)
    assert clear.winners == {5: "garch"} and clear.standings == {5: "clear"}
    assert clear.verdict.startswith("Use garch: it is clearly the best.")
    gain = 1 - clear.scores["qlike_ratio"][0]
    assert f"{gain:.1%} below that of no-change, and it wins 6 of 6 series" in clear.verdict
    tie = volcore.compare(data, [Flat(), Flat(name="twin")], (1, 5))
    assert tie.winners == {1: None, 5: None} and tie.standings == {1: "open", 5: "open"}
    assert tie.verdict.startswith("Use flat, though it is not proven the best.")
    assert "cannot tell it from twin (loss +0.0%): p = 1.000" in tie.verdict


def test_an_erratic_model_is_reported_with_its_days_and_is_no_contender(data, result, monkeypatch):
    monkeypatch.setattr("volcore.engine.run.SERIES_PER_CHUNK", 2)
    mine = result.forecasts.query("model == 'garch' and horizon == 5").assign(model="wild")
    days = data.index[[800, 801, 802, 950]]
    mine.loc[(mine["series"] == "C") & mine["origin"].isin(days), "forecast"] = [0.004] * 3 + [0.01]
    contest = volcore.compare(data, ["garch", Flat(0.5)], forecasts=mine)
    scores = contest.scores.set_index("model")
    assert scores["in_mcs"]["wild"] and scores.index[scores["erratic"]].tolist() == ["wild"]
    found = contest.erratic_days
    assert found["origin"].tolist() == list(days) and found["episode"].tolist() == [1, 1, 1, 2]
    assert set(found["series"]) == {"C"} and found["forecast"].tolist() == [0.004] * 3 + [0.01]
    assert contest.choice == "garch" and "Every steady rival is ruled out" in contest.verdict
    assert "wild is erratic" in contest.verdict
    assert f"{days[0]:%Y-%m-%d} to {days[2]:%Y-%m-%d}" in contest.verdict


def test_the_page_shows_every_year():
    page = volcore.compare(
        prices(4000), ["ewma", "no-change"], 1, test_start="2001-12-20"
    ).summary()
    assert re.findall(r"^(\d{4}) ", page, re.M) == list(map(str, range(2001, 2017)))


def test_known_returns_is_beaten_on_noise_and_the_verdict_says_so():
    noise = pd.concat(
        [dated(np.random.default_rng(n).normal(0, 0.01, 3000), f"S{n}") for n in range(4)], axis=1
    )
    contest = volcore.compare(np.exp(noise.cumsum()), ["garch"], (1, 21, 30), target="rolling")
    assert contest.winners[21] == "garch" and "no proof of skill" in contest.verdict
    assert contest.scores["overlap"].unique() == pytest.approx([20 / 21, 0])
    assert "Overlap: 95% of the window is known" in contest.summary()


def test_each_model_has_its_own_refit_interval_and_each_row_its_fits_date(data):
    contest = volcore.compare(data, ["garch", "har", "ewma"], 1, refit_every="250,har=20")
    table = contest.forecasts.query("series == 'A'")
    for model, days in {"garch": 250, "har": 20}.items():
        rows = table[table["model"] == model]
        assert (
            rows["fit_date"].tolist() == rows["origin"][::days].repeat(days)[: len(rows)].tolist()
        )
    assert table.query("model == 'ewma'")["fit_date"].isna().all()
    named = volcore.compare(data["A"], ["garch", "har"], 1, refit_every={"har": 300})
    assert named.runs["refit_every"].tolist() == [63, 300]


def test_parquet_holds_the_very_tables_and_can_be_entered_again(data, tmp_path, monkeypatch):
    monkeypatch.setattr("volcore.engine.run.SERIES_PER_CHUNK", 2)
    data = data.rename(columns={"A": "=A"})
    contest = volcore.compare(data, ["garch", "ewma"], 5, risk=True)
    contest.save(tmp_path, format="parquet")
    for name in ("forecasts", "risk", "scores"):
        written, held = pd.read_parquet(tmp_path / f"{name}.parquet"), getattr(contest, name)
        pd.testing.assert_frame_equal(written.astype(held.dtypes), held, check_exact=True)
    again = volcore.compare(data, ["garch"], forecasts=tmp_path / "forecasts.parquet")
    assert again.scores.set_index("model")["qlike_ratio"]["garch (supplied)"] == 1
    contest.save(tmp_path)
    assert not list(tmp_path.glob("*.parquet"))


def test_copies_of_a_series_add_no_evidence(data):
    copies = volcore.Panel({"close": pd.DataFrame({f"A{i}": data["A"] for i in range(10)})})
    one, ten = (volcore.compare(d, ["ewma", Flat()], 5).scores for d in (data["A"], copies))
    np.testing.assert_allclose(one[["qlike_p", "mcs_p"]], ten[["qlike_p", "mcs_p"]])


def test_a_forecast_of_zero_loses_by_a_finite_amount(data):
    scores = volcore.compare(data, ["ewma", Flat(0.0)], 5).scores.set_index("model")
    assert 100 < scores.loc["flat", "qlike"] < np.inf


def test_windows_roll_or_expand(data):
    class Counting(Flat):
        def fit(self, history, target):
            sizes.append(len(history))
            return super().fit(history, target)

    for train_days, expected in [(300, [300, 300]), (None, [600, 900])]:
        sizes = []
        volcore.compare(data["A"], [Counting()], 1, refit_every=300, train_days=train_days)
        assert sizes == expected


def test_processes_give_the_same_result(data, result):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        spawned = volcore.compare(data, ["garch", "ewma", "no-change"], jobs=pool)
    pd.testing.assert_frame_equal(spawned.forecasts, result.forecasts)


def test_a_models_own_intervals_are_kept_and_its_missing_ones_filled(data):
    class Sometimes(Flat):
        def fit(self, history, target):
            return Sometimes(trained_until=history.dates[-1], horizons=1)

        def forecast(self, history, first):
            value = super().forecast(history, first).value
            return volcore.Forecast(value, *([value / 2, value * 2] if first >= 899 else []))

    table = volcore.compare(data["A"], [Sometimes()], 1, refit_every=15).forecasts
    assert (table["upper"][300:] == 0.32).all() and table["upper"][:300].between(0.2, 0.4).all()
    assert table["upper"][:300].nunique() > 1


def test_an_average_is_of_variances(data):
    table = volcore.compare(data["A"], "ewma,har,ewma+har", 5).forecasts
    variance = table.pivot(index="origin", columns="model", values="forecast") ** 2
    np.testing.assert_allclose(variance["ewma+har"], (variance["ewma"] + variance["har"]) / 2)


class TestTrainedModels:
    @pytest.fixture
    def register(self, monkeypatch, data):
        def until(row):
            monkeypatch.setattr("volcore.models.baselines.Flat", Flat, raising=False)
            settings = {"trained_until": np.datetime64(data.index[row], "D")}
            entry = registry.Entry("baselines:Flat", settings, close_to_close=True, default=True)
            monkeypatch.setattr(
                registry, "MODELS", {"ewma": registry.MODELS["ewma"], "flat": entry}
            )
            monkeypatch.setattr(registry, "AVERAGES", {})

        return until

    def test_earlier_origins_are_in_sample_and_count_for_no_model(self, data, register):
        register(-250)
        result = volcore.compare(data["A"], horizons=1, risk=True)
        own = result.forecasts.query("model == 'flat'")
        assert ((own["status"] == "in-sample") == (own["origin"] < data.index[-250])).all()
        assert result.by_series["days"].tolist() == [249, 249]
        assert result.risk_backtests.query("horizon == 1")["periods"].tolist() == [249, 249]

    def test_too_few_later_origins_drop_it_from_the_default_set(self, data, register):
        register(-249)
        result = volcore.compare(data["A"], horizons=1)
        assert result.scores["model"].tolist() == ["ewma"] and result.scores["dates"].item() > 500
        assert "flat is left out" in result.summary()

    def test_named_and_wholly_in_sample_it_is_listed_but_not_scored(self, data, register):
        register(-1)
        result = volcore.compare(data["A"][:-1], ["flat", "ewma"], 1)
        assert result.scores["model"].tolist() == ["ewma"]
        assert set(result.forecasts.query("model == 'flat'")["status"]) == {"in-sample"}
        assert "flat is not scored" in result.summary()


class TestSuppliedForecasts:
    def test_a_written_table_ties_with_the_model_that_wrote_it(self, data, result, tmp_path):
        result.save(tmp_path)
        again = volcore.compare(data, ["ewma"], forecasts=tmp_path / "forecasts.csv")
        scores = again.scores.set_index(["model", "horizon"]).sort_index()
        original = result.scores.set_index(["model", "horizon"]).sort_index()
        figures = ["qlike", "coverage", "dates"]
        np.testing.assert_allclose(scores.loc["garch", figures], original.loc["garch", figures])
        assert (scores.loc["ewma (supplied)", "qlike_p"] == 1).all()

    def test_two_columns_are_enough_and_set_the_common_dates(self, data):
        mine = pd.DataFrame({"origin": data.index[700:1100:2], "forecast": 0.16})
        result = volcore.compare(data["A"], [Flat()], forecasts=mine)
        assert result.scores["dates"].tolist() == [200, 200]
        assert result.scores["qlike_ratio"].tolist() == [1, 1]
        assert len(result.forecasts.query("model == 'supplied'")) == 200

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            (lambda t: t.assign(forecast=16.0), "annualised decimal"),
            (lambda t: t.assign(forecast=0.008), "annualised decimal"),
            (lambda t: t.assign(forecast=-0.16), "negative"),
            (lambda t: t.assign(forecast="high"), "not a number"),
            (lambda t: t.rename(columns={"origin": "date"}), "`origin`"),
            (lambda t: t.assign(series="Z"), "other series"),
            (lambda t: t.assign(horizon=1.5), "whole number"),
            (lambda t: t.assign(target="change"), "no forecast of the target forward"),
            (lambda t: pd.concat([t, t.assign(forecast=0.2)]), "given twice"),
            (lambda t: t.assign(origin=t["origin"] + pd.DateOffset(years=30)), "No forecast by"),
        ],
    )
    def test_refusals(self, data, change, message):
        mine = pd.DataFrame({"origin": data.index[700:], "forecast": 0.16})
        with pytest.raises(InputError, match=message):
            volcore.compare(data["A"], ["ewma"], forecasts=change(mine))

    def test_origins_that_are_no_trading_days_are_counted(self, data):
        mine = pd.DataFrame(
            {"origin": pd.date_range(data.index[700], periods=70), "forecast": 0.16}
        )
        with pytest.warns(DataWarning, match="20 forecasts"):
            volcore.compare(data["A"], ["ewma"], forecasts=mine)


class TestOutsideInputs:
    @pytest.fixture
    def implied(self, data):
        """It knows the coming week, so any model that uses it must win."""
        return np.log(data).diff().rolling(5).std().shift(-5)

    def test_models_run_with_and_without_each_series_own_input(self, data, implied):
        scores = volcore.compare(data, ["garch", "har"], 5, inputs=implied).scores
        assert set(scores["model"][:2]) == {"garch-x", "har-x"} and len(scores) == 4

    def test_no_later_input_changes_a_forecast(self, data, implied):
        weekly = implied["A"].rename("iv")[::5]
        changed = weekly.mask(weekly.index > data.index[802], 3 * weekly)
        one, two = (
            volcore.compare(data["A"], "har-x,gjr-x", 5, inputs=x).forecasts
            for x in (weekly, changed)
        )
        early = one["origin"] < data.index[805]
        assert one[early].equals(two[early]) and not one.equals(two)

    def test_the_contest_keeps_to_the_inputs_dates(self, data, implied, tmp_path):
        implied["A"].rename("Close")[400:1000].to_csv(tmp_path / "iv.csv")
        with pytest.warns(DataWarning, match="'iv' stops here"):
            result = volcore.compare(data["A"], ["har"], 5, inputs=tmp_path / "iv.csv")
        assert result.forecasts["origin"].agg(["min", "max"]).tolist() == list(
            data.index[[700, 999]]
        )
        assert result.failed_fits.empty


def test_a_range_measure_sets_the_outcome_and_every_models_scale():
    bars = volcore.load_market("sp500", start="2012-01-01")
    table = volcore.compare(
        bars, "garch,har,ewma", 1, measure="parkinson", refit_every=500
    ).forecasts
    ranges = np.log(bars["high"] / bars["low"]).iloc[:, 0] * np.sqrt(252 / (4 * np.log(2)))
    table = table.dropna(subset="actual")
    np.testing.assert_allclose(table["actual"], ranges[table["target_date"]])
    bias = (
        ((table["actual"] / table["forecast"]) ** 2).groupby(table["model"], observed=True).mean()
    )
    assert bias.to_numpy() == pytest.approx(1, abs=0.2)


def test_realised_variance_needs_no_prices(data):
    variance = np.log(data[["A"]]).diff().rolling(3).var()[3:]
    fields = {"volatility": np.sqrt(252 * variance), "realised_variance": variance}
    result = volcore.compare(volcore.Panel(fields, "volatility"), horizons=5)
    assert set(result.scores["model"]) == {"no-change", "har", "ewma"} and result.failed_fits.empty
    rows = result.forecasts.dropna(subset="actual")
    expected = 252 * variance["A"].rolling(5).mean()[rows["target_date"]]
    np.testing.assert_allclose(rows["actual"] ** 2, expected)


def test_a_volatility_series_is_its_own_target(data):
    level = np.log(data[["A"]]).diff().ewm(span=20).std()[20:] * 16
    result = volcore.compare(volcore.Panel({"volatility": level}, "volatility"), horizons=5)
    assert result.settings["models"] == ["no-change", "har"]
    rows = result.forecasts.dropna(subset="actual")
    np.testing.assert_allclose(rows["actual"], level["A"][rows["target_date"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["grach"]}, "Choose from garch"),
        ({"models": [object()]}, "is no model"),
        ({"models": []}, "1 to 100 models"),
        ({"models": [Flat(), Flat(0.2)]}, "Two models are named"),
        ({"models": ["known-returns"]}, "trailing-window target only"),
        ({"models": [Flat(np.nan)]}, "not a finite number"),
        ({"models": ["har-x"]}, "needs outside inputs"),
        ({"baseline": "mine"}, "none of the models"),
        ({"horizons": [0]}, "1 or more"),
        ({"horizons": [2.5]}, "whole numbers"),
        ({"test_start": "2030-01-01"}, "the data ends"),
        ({"test_start": "2001-02-01"}, "Start the test later"),
        ({"test_start": "soon"}, "not a date"),
        ({"refit_every": 0}, "refitted"),
        ({"refit_every": "har=soon"}, "refitted"),
        ({"refit_every": {"hra": 5}}, "none of the models"),
        ({"refit_every": "har=5,har=6"}, "Two refit intervals"),
        ({"refit_every": 10**20}, "at most"),
        ({"train_days": 10}, "at least 100"),
        ({"measure": "parkinson"}, "needs high and low"),
        ({"target": "rolling", "risk": True}, "forward target"),
        ({"risk": True, "risk_level": 99}, "risk level"),
    ],
)
def test_bad_settings_are_refused_by_name(data, options, message):
    with pytest.raises(InputError, match=message):
        volcore.compare(data, **options)


def test_the_command_writes_everything_and_names_a_series_that_is_too_short(cli, data, tmp_path):
    data.assign(NEW=data["A"][-60:]).rename_axis("date").to_csv(tmp_path / "prices.csv")
    options = [
        "--horizons",
        "1,5",
        "--refit-every",
        300,
        "--risk",
        "--json",
        "--out",
        tmp_path / "out",
    ]
    run = cli("compare", tmp_path / "prices.csv", *options, status=3)
    facts = json.loads(run.stdout)
    assert list(facts["failures"]) == ["NEW"] and list(facts["winners"]) == ["1", "5"]
    assert {"garch", "gjr-t", "har", "average"} <= set(facts["seconds"])
    written = {file.stem for file in (tmp_path / "out").iterdir()}
    assert {"forecasts", "scores", "by_year", "risk", "risk_backtests", "report"} <= written
    assert (tmp_path / "out" / "report.html").read_text(encoding="utf-8").count("<img") == 2
