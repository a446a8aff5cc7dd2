"""Misprints, changes of unit and splits are no returns. A crash is left alone."""

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import found_in, history_of, marked, scaled, traded_bars
from volcore.data.history import Mark

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")

BARS = traded_bars()
CLOSES = BARS[["close"]]
RETURNS = history_of(BARS).returns
FACTORS = [1.3, 1 / 1.3, 1.7, 1 / 4, 100, 1 / 1000]
FORMS = pytest.mark.parametrize("clean", [BARS, CLOSES], ids=["bars", "closes"])


def assert_as_calm_as_the_clean(history):
    assert np.abs(history.returns).max() < 0.06
    assert history.returns[-30:].std() == pytest.approx(RETURNS[-30:].std(), rel=0.1)
    assert not marked(history, Mark.DOUBTED)


def with_split(ratio, row=280):
    return scaled(scaled(BARS, slice(row), ratio), slice(row), 1 / ratio, ["volume"])


@FORMS
def test_clean_data_has_no_findings_and_no_marks(clean):
    assert found_in(clean) == []
    assert not history_of(clean).marks.any()


@FORMS
@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("rows", [slice(280, 281), slice(280, 283), slice(298, 299)], ids=str)
def test_a_jump_that_is_undone_is_a_misprint(clean, factor, rows):
    dirty = scaled(clean, rows, factor)
    assert_as_calm_as_the_clean(history_of(dirty))
    assert [kind for kind, _ in found_in(dirty)] == ["misprint"]
    assert np.abs(history_of(dirty, raw=True).returns).max() > 0.2


@pytest.mark.parametrize("factor", FACTORS)
def test_a_misprint_in_a_file_of_returns(factor):
    returns = scaled(CLOSES, slice(280, 282), factor)["close"].pct_change().dropna()
    assert_as_calm_as_the_clean(history_of(returns, kind="returns", units="decimal"))


@pytest.mark.parametrize(("daily", "factor"), [(0.001, 1.12), (0.05, 1.7)])
def test_a_misprint_is_judged_by_the_series_own_moves(daily, factor):
    dirty = scaled(traded_bars(daily=daily)[["close"]], [280], factor)
    assert found_in(dirty) == [("misprint", "dropped")]


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("rows", [[280], [280, 281, 282], [299]], ids=str)
def test_a_close_far_outside_its_bar_is_mended_even_on_the_last_row(factor, rows):
    history = history_of(scaled(BARS, rows, factor, ["close"]))
    assert_as_calm_as_the_clean(history)
    assert not np.isnan(history.fields["low"]).any()


@FORMS
@pytest.mark.parametrize("factor", [100, 1 / 100, 1000])
@pytest.mark.parametrize("first", [100, 297, 299])
def test_a_change_of_unit_is_no_return(clean, factor, first):
    dirty = scaled(clean, slice(first, None), factor)
    np.testing.assert_allclose(history_of(dirty).returns, RETURNS, atol=1e-12)
    assert volcore.as_panel(dirty).main.iloc[-1, 0] == dirty["close"].iloc[-1]


@FORMS
@pytest.mark.parametrize("first", [296, 299])
def test_a_jump_too_recent_to_settle_stays_and_is_doubted(clean, first):
    history = history_of(scaled(clean, slice(first, None), 1.7))
    assert history.returns[first - 1] > 0.45
    assert marked(history, Mark.DOUBTED) == [first]


def test_a_last_close_that_drags_its_high_along_on_ordinary_volume_is_doubted():
    history = history_of(scaled(BARS, [299], 1.7, ["high", "close"]))
    assert marked(history, Mark.DOUBTED) == [299]


@pytest.mark.parametrize("ratio", [5 / 4, 3 / 2, 2, 3, 20, 1 / 2, 1 / 10])
def test_a_raw_split_is_no_return(ratio):
    history = history_of(with_split(ratio))
    np.testing.assert_allclose(history.returns, RETURNS, atol=1e-12)
    np.testing.assert_allclose(history.fields["volume"], BARS["volume"][1:])
    assert marked(history, Mark.HINDSIGHT) == [280, 281, 282, 283, 284]
    assert found_in(with_split(ratio)) == [("split", "repaired")]


@pytest.mark.parametrize("ratio", [5 / 4, 3 / 2, 2, 10, 1 / 5])
def test_a_split_on_closes_alone_stays_and_is_doubted(ratio):
    history = history_of(with_split(ratio)[["close"]])
    assert history.returns[279] == pytest.approx(RETURNS[279] - np.log(ratio))
    assert marked(history, Mark.DOUBTED) == [280]


def test_a_split_needs_a_lasting_shift_in_volume():
    assert found_in(scaled(BARS, slice(280), 3)) == [("suspect jump", "doubted")]
    assert found_in(with_split(2, row=299)) == [("suspect jump", "doubted")]


@pytest.mark.parametrize("factor", [0.8, 0.5, 0.1, 0.01, 2])
@pytest.mark.parametrize("row", [280, 299])
def test_a_crash_on_heavy_trading_is_left_alone(factor, row):
    crash = scaled(scaled(BARS, slice(row, None), factor), [row], 8 / min(factor, 1), ["volume"])
    crash = scaled(scaled(crash, [row], 1.08, ["high"]), [row], 0.92, ["low"])
    assert found_in(crash) == []
    assert history_of(crash).returns[row - 1] == pytest.approx(RETURNS[row - 1] + np.log(factor))


def test_a_spike_that_was_traded_both_ways_is_left_alone():
    spike = scaled(scaled(BARS, [280], 1.6, ["high", "close"]), [281], 1.6, ["open", "high"])
    assert found_in(scaled(spike, [280, 281], 10, ["volume"])) == []


def test_origins_between_a_misprint_and_its_reversal_are_marked():
    history = history_of(scaled(BARS, slice(280, 283), 100))
    assert marked(history, Mark.HINDSIGHT) == [280, 281, 282]
    assert marked(history[275:], Mark.HINDSIGHT) == [5, 6, 7]


@pytest.mark.parametrize(
    ("column", "before", "on_the_day", "after"),
    [
        ("CFACPR", 1.15, 1, 1),
        ("ajexdi", 2.3, 2, 2),
        ("adj_factor", 1, 1.15, 1.15),
        ("Stock Splits", 0, 1.15, 0),
        ("Dividends", 0, 0.15 * BARS["close"].iloc[280], 0),
        ("Capital Gains", np.nan, 0.15 * BARS["close"].iloc[280], np.nan),
    ],
)
def test_an_action_that_the_file_states_is_applied_once(column, before, on_the_day, after):
    stated = {column: [before] * 280 + [on_the_day] + [after] * 19}
    raw_prices = scaled(CLOSES, slice(280), 1.15).assign(**stated)
    np.testing.assert_allclose(history_of(raw_prices).returns, RETURNS, atol=1e-12)
    assert found_in(raw_prices) == [("corporate action", "repaired")]
    assert found_in(CLOSES.assign(**stated)) == []  # these prices already allow for it
    assert history_of(raw_prices, raw=True).returns[279] < -0.1


def test_each_return_runs_from_the_previous_close_that_the_file_gives():
    dirty = scaled(BARS, slice(280), 1.2)
    previous = dirty["close"].shift().where(np.arange(300) != 280, BARS["close"].shift())
    np.testing.assert_allclose(history_of(dirty.assign(pre_close=previous)).returns, RETURNS)


@pytest.mark.parametrize("names", [["CLH19", "CLM19"], [201903, 201906]])
def test_a_roll_is_no_return(names):
    rolled = scaled(BARS, slice(280, None), 1.08).assign(contract=np.repeat(names, [280, 20]))
    day = BARS.iloc[280]
    assert history_of(rolled).returns[279] == pytest.approx(np.log(day["close"] / day["open"]))
    without_opens = history_of(rolled[["close", "contract"]]).returns
    np.testing.assert_allclose(without_opens, np.delete(RETURNS, 279))


def test_wide_and_long_tables_are_repaired_series_by_series():
    series = {"A": scaled(BARS, [280], 100), "B": traded_bars(seed=1)}
    long = pd.concat(series, names=["ticker"])
    for table in (long, long["close"].unstack(0)):
        panel = volcore.as_panel(table)
        np.testing.assert_allclose(panel["close"]["A"], BARS["close"])
        assert panel.findings[["series", "date"]].to_numpy().tolist() == [["A", BARS.index[280]]]
