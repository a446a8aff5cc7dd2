"""One real jump must not set any model's level for months."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import clustered_returns, dated
from volcore.models import registry
from volcore.models.outliers import capped, tempered, with_outliers_noted

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")

FORWARD = [name for name in registry.names() if name != "known-returns"]
QUICK = [name for name in FORWARD if not name.startswith("cnn")]


def panel(returns):
    return volcore.Panel({"returns": dated(returns, start="2015-01-01").to_frame()}, "returns")


def test_only_what_is_past_ten_deviations_is_tempered_and_only_by_earlier_rows():
    returns = np.resize([0.01, -0.01], 400)
    returns[[100, 399]] = 0.12, -2.0
    (history,) = panel(returns).histories()
    calm = tempered(with_outliers_noted(history)).returns
    np.testing.assert_array_equal(calm[:-1], returns[:-1])
    limit = (
        10 * np.sqrt(np.pi / 2) * pd.Series(np.abs(returns[:-1])).ewm(alpha=0.01).mean().iloc[-1]
    )
    assert calm[-1] == pytest.approx(-limit * (1 + np.log(2 / limit)))
    assert capped(with_outliers_noted(history)).returns[-1] == pytest.approx(-limit)
    assert with_outliers_noted(early := history[:399]) is early


@pytest.mark.usefixtures("cheap_settings")
@pytest.mark.parametrize("name", FORWARD)
def test_months_after_a_de_peg_a_forecast_is_sane_and_inside_its_interval(name):
    returns = clustered_returns(1200) / 5
    jumped = np.where(np.arange(1200) == 1000, -0.4, returns)
    for days in (1070, 1200):
        calm, after = (volcore.forecast(panel(r[:days]), model=name) for r in (returns, jumped))
        assert (after["forecast"] < 3 * calm["forecast"]).all()
        assert after["forecast"].between(after["lower"], after["upper"]).all()


def test_fit_garch_and_the_outcomes_keep_the_jump():
    returns = np.where(np.arange(900) == 700, -0.4, clustered_returns(900))
    fit = volcore.fit_garch(returns[:701], "gjr", "t")
    assert (
        fit.forecast(1)[0] > 1.2 * volcore.forecast(panel(returns[:701]), 1, "gjr-t")["forecast"][0]
    )
    table = volcore.compare(panel(returns), ["gjr-t"], 1).forecasts
    assert table["actual"].max() == pytest.approx(0.4 * np.sqrt(252))


@pytest.mark.parametrize(
    ("file", "series", "ends"),
    [
        ("world/currencies", "EURCHF", ["2015-02-27", "2015-04-15", "2015-07-15", "2016-01-15"]),
        ("stocks/us_ohlcv_2019_2024", "APA", ["2020-04-30", "2020-06-08", "2020-09-08"]),
    ],
)
def test_real_jumps_leave_every_model_near_gjr(shared, file, series, ends):
    whole = volcore.read_prices(shared / f"data/{file}.parquet", series=series)
    for end in ends:
        data = replace(whole, fields={name: frame[:end] for name, frame in whole.fields.items()})
        gjr = volcore.forecast(data, model="gjr-t")["forecast"]
        for name in QUICK:
            table = volcore.forecast(data, model=name)
            assert (table["forecast"] < 2.5 * gjr).all(), (name, end)
            assert table["forecast"].between(table["lower"], table["upper"]).all(), (name, end)
