import numpy as np
import pandas as pd
import pytest

from simulate import prices
from volcore import CnnStudy
from volcore.data.readers.frames import as_panel
from volcore.studies.cnn.scores import (
    against_baselines,
    series_scores,
    split_by_date,
)


def table(series, today, forecast, actual, status="ok"):
    shared = {"series": series, "origin": pd.bdate_range("2020-01-01", periods=len(today))}
    rows = [
        {**shared, "model": "m", "forecast": forecast, "actual": actual, "status": status},
        {**shared, "model": "no-change", "forecast": today, "actual": actual, "status": "ok"},
    ]
    return pd.concat(map(pd.DataFrame, rows), ignore_index=True)


def test_a_case_worked_by_hand():
    # Two rises called, one missed, one false alarm, one fall called, and a day with no outcome.
    forecast, actual = [3, 3, 1, 3, 1, 9], [3, 5, 3, 1, 1, np.nan]
    ours, no_change = series_scores(table("A", [2] * 6, forecast, actual)).itertuples()
    assert ours.days == 5
    assert ours.rmse == pytest.approx(np.sqrt(12 / 5))
    assert ours.smape == pytest.approx((50 + 100 + 100) / 5)
    assert (ours.accuracy, ours.f1) == pytest.approx((3 / 5, 2 / 3))
    assert np.isnan([no_change.accuracy, no_change.f1]).all()


def test_a_day_that_one_model_has_seen_counts_for_none():
    scores = series_scores(table("A", [1, 1], [9, 2], [9, 2], ["in-sample", "ok"]))
    assert scores["days"].tolist() == [1, 1]
    assert scores["rmse"].tolist() == [0, 1]


def test_zero_against_zero_is_no_error():
    assert series_scores(table("A", [0.0], [0.0], [0.0]))["smape"].tolist() == [0, 0]


def test_each_series_weighs_the_same():
    parts = [table("long", [1] * 9, [2] * 9, [1] * 9), table("short", [2], [4], [1])]
    forecasts = pd.concat(parts, ignore_index=True)
    assert CnnStudy(forecasts.assign(horizon=1), {}, {}, [], settings={}).table[
        "rmse"
    ].tolist() == [2, 0.5]
    assert against_baselines(forecasts, "m")["rmse_gap"].tolist() == [3]


def test_series_that_end_in_different_years_share_one_cut_off():
    data = pd.concat([prices(1001, name="long"), prices(300, name="short")], axis=1)
    assert split_by_date(as_panel(data).histories()).cutoffs.tolist() == [data.index[700].date()]


def test_the_rmse_test_counts_dates_and_not_copies_of_a_series():
    today, errors = np.ones(300), np.random.default_rng(0).normal(0, 0.1, (2, 300))

    def p_value(forecast, names):
        parts = [table(name, today, forecast, today + errors[0]) for name in names]
        return against_baselines(pd.concat(parts, ignore_index=True), "m")["p_value"].item()

    assert p_value(today + errors[0] / 2, "A") < 1e-6
    assert p_value(today, "A") == 1
    lucky = today + errors[1] / 50
    assert 0.05 < p_value(lucky, "A") == pytest.approx(p_value(lucky, "ABCDE"))
