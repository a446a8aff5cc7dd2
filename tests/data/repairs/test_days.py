"""Which rows are days, and how long a step is."""

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import found_in, history_of, marked, scaled, traded_bars
from volcore.data.history import Mark

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")

BARS = traded_bars()
PRICES = ["open", "high", "low", "close"]
RETURNS = history_of(BARS).returns
WITH_HOLIDAYS = BARS.drop(BARS.index[[20, 21, 90, 150, 151, 152, 290]])


def flat_on(days, bars):
    """With a flat bar of no volume on each of `days` that it lacks."""
    bars = bars.reindex(days).rename_axis("date")
    return bars.fillna(dict.fromkeys(PRICES, bars["close"].ffill()) | {"volume": 0})


def assert_same_days(data, clean, **settings):
    found, expected = history_of(data, **settings), history_of(clean)
    np.testing.assert_array_equal(found.dates, expected.dates)
    np.testing.assert_allclose(found.returns, expected.returns, atol=1e-12)
    assert found.periods_per_year == expected.periods_per_year


@pytest.mark.parametrize("columns", [[*PRICES, "volume"], PRICES, ["close", "volume"]])
@pytest.mark.parametrize("frequency", ["B", "D"])
def test_flat_holiday_rows_are_no_days(columns, frequency):
    days = pd.date_range(*BARS.index[[0, -1]], freq=frequency)
    filled = flat_on(days, WITH_HOLIDAYS)[columns]
    assert_same_days(filled, WITH_HOLIDAYS)
    assert len(history_of(filled, raw=True)) == len(days) - 1


def test_a_row_copied_from_the_day_before_is_no_day():
    assert_same_days(WITH_HOLIDAYS.reindex(BARS.index).ffill(), WITH_HOLIDAYS)


def test_dates_on_which_a_whole_panel_stands_still():
    closes = pd.DataFrame({f"S{seed}": traded_bars(seed=seed)["close"] for seed in range(4)})
    closes.iloc[50, 0] = closes.iloc[49, 0]  # one series alone may rest
    filled = closes.loc[WITH_HOLIDAYS.index].reindex(BARS.index).ffill()
    returns = filled.pct_change()[1:]
    assert list(volcore.as_panel(filled).main.index) == list(WITH_HOLIDAYS.index)
    assert list(volcore.as_panel(returns, kind="returns").main.index) == list(
        WITH_HOLIDAYS.index[1:]
    )


def test_zeros_or_one_price_before_a_listing():
    listed = BARS["close"][100:]
    earlier = listed.reindex(BARS.index)
    assert_same_days(earlier.fillna(0), listed)
    assert_same_days(earlier.pct_change().fillna(0), listed, kind="returns")
    assert_same_days(earlier.bfill(), listed)


@pytest.mark.parametrize("rows", [[120], [299], slice(100, 104), slice(150)], ids=str)
@pytest.mark.parametrize("factor", [0, -1])
def test_prices_of_zero_or_less_go(rows, factor):
    assert_same_days(scaled(BARS, rows, factor), BARS.drop(BARS.index[rows]))


@pytest.mark.parametrize("columns", [[*PRICES, "volume"], ["close"]])
def test_a_currency_has_five_sessions_a_week(columns):
    mondays = BARS[BARS.index.day_of_week == 0][1:]
    stubs = mondays.assign(**dict.fromkeys(PRICES, mondays["open"] * 1.0002), volume=900)
    week = pd.concat([BARS, stubs.shift(-1, freq="D")]).sort_index()
    assert_same_days(flat_on(week.asfreq("D").index, week)[columns], BARS)
    assert volcore.as_panel(week)["open"].iloc[5, 0] == stubs["open"].iloc[0]


@pytest.mark.parametrize(
    ("week", "periods"),
    [("1111111", 365), ("1111001", 252), ("1111110", 312), ("1111101", 312)],
    ids=["coin", "Tel Aviv", "Saturdays", "full Sundays"],
)
def test_real_weekend_sessions_stay(week, periods):
    bars = BARS.set_axis(pd.bdate_range("2019-01-06", periods=300, freq="C", weekmask=week))
    assert found_in(bars) == []
    assert history_of(bars).periods_per_year == periods


def test_an_unfinished_last_bar_is_left_out():
    assert_same_days(scaled(BARS, [299], 0.05, ["volume"]), BARS[:-1])
    assert_same_days(scaled(BARS, [299], 0.4, ["volume"]), BARS)  # a half day
    today = pd.Timestamp.now("UTC").tz_localize(None).normalize()
    coin = BARS.set_axis(pd.date_range(end=today, periods=300))
    assert_same_days(scaled(coin, [299], 0.4, ["volume"]), coin[:-1])


@pytest.mark.parametrize("is_first", [True, False])
def test_a_live_row_gives_way_to_the_days_own(is_first):
    live = scaled(scaled(BARS[200:201], [0], 0.999, ["close"]), [0], 0.5, ["volume"])
    assert_same_days(pd.concat([live, BARS] if is_first else [BARS, live]), BARS)
    stamped = live[["close"]].shift(11, freq="h")
    assert_same_days(pd.concat([BARS[["close"]], stamped]), BARS)
    with pytest.raises(volcore.InputError, match="appears more than once"):
        volcore.as_panel(pd.concat([BARS, live])[["close"]])


def test_the_return_over_a_long_gap_is_scaled_by_the_time_that_passed():
    older = scaled(BARS[:280], slice(None), 0.6).shift(-364, freq="D")
    history = history_of(pd.concat([older, BARS[280:]]))
    periods = (BARS.index[280] - older.index[-1]).days * 5 / 7
    assert history.returns[279] == pytest.approx((RETURNS[279] - np.log(0.6)) / np.sqrt(periods))
    assert not history.marks.any()  # a year explains the move, so it is no split and no doubt
    assert history.fields["low"][279] < history.returns[279] < history.fields["high"][279]


@pytest.mark.parametrize("daily_rows", [400, 60])
def test_a_daily_series_that_turns_weekly(daily_rows):
    closes = traded_bars(1400)["close"]
    history = history_of(pd.concat([closes[:daily_rows], closes[daily_rows + 4 :: 5]]))
    assert history.periods_per_year == 252
    assert history.returns[daily_rows:].std() == pytest.approx(0.012, rel=0.1)


@pytest.mark.parametrize("columns", [[*PRICES, "volume"], ["close"]])
@pytest.mark.parametrize("stop", [280, 300])
def test_a_frozen_price_is_kept_and_marked(columns, stop):
    frozen = flat_on(BARS.index, BARS.drop(BARS.index[80:stop]))[columns]
    history = history_of(frozen)
    assert marked(history, Mark.HALTED) == list(range(80, stop))
    assert np.abs(history.returns).max() < 0.06
    assert not history_of(frozen, raw=True).marks.any()


def test_a_price_that_sticks_at_a_tick_is_not_halted():
    close = (BARS["close"] / 4).round() * 4
    assert (close.diff() == 0).rolling(8).sum().max() == 8
    traded = BARS.assign(close=close, high=BARS["high"] + 2, low=BARS["low"] - 2)
    assert not marked(history_of(traded), Mark.HALTED)
