import json

import numpy as np
import pandas as pd
import pytest

from simulate import prices
from volcore import as_panel, evaluate_arima, log_returns, rolling_volatility, select_arima


@pytest.fixture(scope="module")
def panel():
    return pd.concat([prices(700, seed, name) for seed, name in enumerate("AB")], axis=1)


def test_each_series_gets_the_model_of_its_training_span(panel):
    study = evaluate_arima(panel, horizons=5)
    split = pd.Timestamp(study.settings["split"])
    fit = select_arima(rolling_volatility(log_returns(panel["B"]))[:split])
    assert tuple(study.orders.set_index("series").loc["B", ["p", "d", "q"]]) == fit.order
    assert len(study.candidates) == 32

    rows = study.forecasts.query("series == 'B' and model == 'arima' and origin == @split")
    assert list(rows["horizon"]) == [1, 5]
    np.testing.assert_allclose(rows["forecast"], fit.forecast(5)[[1, 5]], rtol=1e-4)
    np.testing.assert_allclose(rows["upper"], fit.interval(5)[1][[1, 5]], rtol=1e-4)
    assert study.latest["target_date"].isna().all()
    assert list(study.latest["series"]) == ["A", "A", "B", "B"]


def test_the_verdict_admits_that_known_returns_wins(panel):
    study = evaluate_arima(panel)
    assert list(study.table["model"]) == ["arima", "no-change", "known-returns"]
    assert "worse than known-returns" in study.verdict
    assert study.comparisons.set_index("baseline").loc["known-returns", "p_value"] < 0.01
    next_day = study.by_horizon.query("horizon == 1")
    np.testing.assert_allclose(next_day["rmse"], study.table["rmse"])
    assert 0.8 < next_day["coverage"].iloc[0] < 0.97


def test_jobs_do_not_change_the_result(panel):
    assert evaluate_arima(panel, jobs=1).forecasts.equals(evaluate_arima(panel, jobs=3).forecasts)


def test_a_series_that_starts_too_late_is_reported_and_the_rest_run(panel):
    study = evaluate_arima(panel.assign(B=panel["B"][450:]))
    assert list(study.orders["series"]) == ["A"]
    assert list(study.failures()) == ["B"]


def test_a_volatility_series_is_modelled_as_it_is(panel):
    volatility = rolling_volatility(log_returns(panel["A"])).dropna()
    study = evaluate_arima(as_panel(volatility, kind="volatility"), max_p=0, max_q=0, d=1)
    assert list(study.table["model"]) == ["arima", "no-change"]
    assert "no better than no-change" in " ".join(study.summary().split())


def test_command(cli, tmp_path):
    assert "has the lowest AIC" in cli("arima", "--market", "dax", "--out", tmp_path).stdout
    assert len(pd.read_csv(tmp_path / "candidates.csv")) == 16
    assert set(pd.read_csv(tmp_path / "forecasts.csv")["horizon"]) == {1, 5, 21}
    assert (tmp_path / "report.html").exists()

    facts = json.loads(cli("arima", "--market", "dax", "--json", "--max-p", 1, "--d", 0).stdout)
    assert {(row["p"], row["d"]) for row in facts["candidates"]} == {(0, 0), (1, 0)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-p", 9], "max_p must be"),
        (["--horizons", 0], "1 or more"),
        (["--level", 90], "between 0 and 1"),
        (["--end", "1991-11-01"], "training needs"),
    ],
)
def test_command_refuses_bad_settings(cli, options, message):
    assert message in cli("arima", "--market", "dax", *options, status=2).stderr
