import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import prices
from volcore import DataWarning, InputError
from volcore.models.target import Target
from volcore.workflows.forecast import outlook

COLUMNS = "series model target horizon origin target_date forecast actual lower upper level status"


@pytest.fixture(scope="module")
def data():
    return pd.concat([prices(800, 0, "A"), prices(700, 1, "B")], axis=1, sort=True)


def test_the_table_starts_from_each_series_last_date_and_guesses_no_calendar(data):
    table = volcore.forecast(data, (21, 1), "gjr")
    assert list(table) == [*COLUMNS.split(), "fit_date"]
    assert table["origin"].tolist() == list(data.index[[799, 799, 699, 699]])
    assert table[["target_date", "actual"]].isna().all(axis=None)
    assert table["forecast"].between(table["lower"], table["upper"]).all()
    fit = volcore.fit_garch(volcore.log_returns(data["A"]), "gjr")
    assert table["forecast"][:2].to_numpy() == pytest.approx(fit.forecast(21)[[1, 21]].to_numpy())


def test_it_is_the_forecast_that_the_contest_scores(data):
    latest = volcore.forecast(data["A"][:601], model="average", train_days=400)
    contest = volcore.compare(data["A"], ["average"], test_start=data.index[600], train_days=400)
    figures = ["forecast", "lower", "upper"]
    pd.testing.assert_frame_equal(latest[figures], contest.forecasts[figures][:3])


@pytest.mark.parametrize("days", [250, 1000])
def test_intervals_cover_at_every_horizon_on_short_and_long_histories(days):
    data = pd.concat([prices(days + 21, seed, f"S{seed}") for seed in range(300)], axis=1)
    table = volcore.forecast(data[:days], model="garch", jobs=1)
    squares = 252 * np.log(data).diff()[days:] ** 2
    for horizon, rows in table.groupby("horizon"):
        actual = np.sqrt(squares[:horizon].mean()).to_numpy()
        inside = (rows["lower"] <= actual) & (actual <= rows["upper"])
        assert inside.mean() == pytest.approx(0.9, abs=0.06)


def test_a_history_too_short_for_an_interval_has_none(data):
    result = outlook(data["A"][:70], (1, 21), "ewma")
    assert result.forecasts["level"].isna().tolist() == [False, True]
    assert "too short" in result.summary()


def test_one_bad_series_leaves_the_others(cli, data, tmp_path):
    data = data.assign(NEW=data["A"][-30:], BORN=data["A"][-3:]).rename_axis("date")
    with pytest.warns(DataWarning, match="NEW|BORN"):
        assert set(volcore.forecast(data, model="garch")["series"]) == {"A", "B"}
    data.to_csv(tmp_path / "prices.csv")
    run = cli(
        "forecast",
        tmp_path / "prices.csv",
        "--model",
        "garch",
        "--risk",
        "--json",
        "--out",
        tmp_path,
        status=3,
    )
    facts = json.loads(run.stdout)
    assert len(facts["forecasts"]) == 6 and set(facts["failures"]) == {"NEW", "BORN"}
    assert all(0 < row["var"] <= row["es"] for row in facts["risk"])
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 2
    with pytest.raises(InputError, match="NEW: GARCH needs"):
        volcore.forecast(data["NEW"], model="garch")


def test_a_saved_model_is_used_by_its_path_and_marks_earlier_origins(data, tmp_path):
    from volcore.models.cnn.forecasters import JointCnn
    from volcore.models.cnn.recipe import Recipe

    histories, target = volcore.as_panel(data).histories(), Target(horizons=(1, 5))
    trained = JointCnn(Recipe(depth=3, epochs=2)).fit_pooled(histories, target)
    trained.save(path := tmp_path / "mine.safetensors")
    table = volcore.forecast(data, 5, path)
    assert table["status"].tolist() == ["ok", "in-sample"]
    assert table["forecast"][0] == pytest.approx(trained.forecast(histories[0], 798).value[0, 1])
    assert volcore.forecast(data, model=path)["horizon"].tolist() == [1, 5, 1, 5]
    with pytest.raises(InputError, match="not forward volatility at horizon 21"):
        volcore.forecast(data, 21, path)


def test_the_default_is_pretrained_wherever_it_applies(data):
    def model(data, **options):
        return volcore.forecast(data, **options)["model"].iloc[0]

    assert model(data) == model(data, horizons=252) == "pretrained"
    assert model(data, horizons=253) == model(data["A"][::5]) == "average"


def test_the_default_needs_sixty_prices_and_says_so(cli, data, tmp_path):
    short = data.assign(SIXTY=data["A"][-60:], FEWER=data["A"][-59:]).rename_axis("date")
    short.to_csv(tmp_path / "prices.csv")
    run = cli("forecast", tmp_path / "prices.csv", status=3)
    assert "SIXTY" in run.stdout and "'FEWER'" in run.stderr and "60 prices" in run.stderr


@pytest.mark.parametrize(("later", "joins"), [(0, False), (249, False), (250, True)])
def test_pretrained_joins_the_default_contest_on_later_dates_only(later, joins):
    closes = prices(1000)
    end = pd.bdate_range("1999-12-30", periods=later + 1)[-1]
    result = volcore.compare(closes.set_axis(pd.bdate_range(end=end, periods=1000)), horizons=1)
    assert ("pretrained" in set(result.scores["model"])) == joins
    assert ("pretrained is left out" in result.summary()) != joins
    assert result.scores["dates"].iloc[0] == (249 if joins else 499)
    own = result.forecasts[result.forecasts["model"] == "pretrained"]
    assert own["status"].eq("in-sample").equals(own["origin"] < "1999-12-31")


def test_inputs_are_used_or_refused(cli):
    assert "har-x" in cli("forecast", "--market", "sp500", "--inputs", "vix").stdout
    run = cli("forecast", "--market", "sp500", "--inputs", "vix", "--model", "ewma", status=2)
    assert "takes no outside inputs" in run.stderr


def test_the_default_contest_and_forecast_load_no_heavy_library():
    code = (
        "import sys, volcore; data = volcore.load_market('ftse');"
        "volcore.forecast(data); volcore.compare(data, risk=True).summary();"
        "heavy = {'torch', 'sklearn', 'statsmodels', 'arch', 'matplotlib', 'scipy.stats'};"
        "print(sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_horizons_are_named_in_the_datas_own_periods():
    monthly = prices(300).set_axis(pd.date_range("1990-01-31", periods=300, freq="ME"))
    for result in (outlook(monthly, risk=True), volcore.compare(monthly, ["garch", "ewma"])):
        assert "21 months" in result.summary() and " day" not in result.summary()


def test_a_weekly_series_does_not_change_the_daily_ones_model(data):
    result = outlook(data.assign(B=data["B"][::5]))
    assert result.forecasts.equals(volcore.forecast(data["A"]))
    assert "daily data" in result.failures()["B"]
