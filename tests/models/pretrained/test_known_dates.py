"""Events that are announced ahead, and the sessions that lie before them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import GoodFriday, USFederalHolidayCalendar

from bar_markets import bars
from volcore.data.universe import Universe
from volcore.models.pretrained import shipped
from volcore.models.pretrained.sessions import expected_sessions
from volcore.models.target import Target

WEEK = Target("forward", tuple(range(1, 11)))
REPORTS = np.cumsum(np.random.default_rng(0).integers(45, 85, 20))  # no rhythm to infer


def reporting(rows=REPORTS, size=0.07):
    history = bars(REPORTS[-1] + 10)
    jumps = np.zeros(len(history))
    jumps[rows] = size * np.resize([1, -1, -1], len(rows))
    fields = {name: history.fields[name] + jumps for name in ("open", "high", "low")}
    fields["volume"] = history.fields["volume"] * np.where(jumps, 3, 1)
    return replace(history, values=history.values + jumps, fields=fields)


def outlook(history, dates, timing="", series=None, first=None):
    series = history.name if series is None else series
    events = pd.DataFrame({"series": series, "date": pd.to_datetime(dates), "timing": timing})
    # One vintage, so that later dates cannot move the edge of a batch, and with it the rounding.
    model = replace(shipped(), vintages=shipped().vintages[-1:])
    model = model.read_panel(Universe([history], events=events)).fit(history, WEEK)
    return model.forecast(history, first or len(history) - 1)


def daily_variances(forecast):
    return np.diff(forecast.value[0] ** 2 * np.arange(1, 11) / 252, prepend=0)


@pytest.mark.parametrize(
    ("timing", "early"), [("before open", 0), ("after close", 1), ("", 0), ("", 1)]
)
def test_a_future_report_falls_on_its_own_day_at_its_usual_size(timing, early):
    history = reporting()
    known = history[: REPORTS[-1] - 8]  # the reaction is on the ninth day, within a run
    forecast = outlook(known, history.dates[REPORTS - early], timing)
    variances = daily_variances(forecast)
    assert variances.argmax() == 8 and variances[8] > 5 * np.median(variances)
    assert forecast.event[0, -1] == pytest.approx(0.07, rel=0.35)
    assert np.isnan(forecast.event[0, : 8 if timing else 7]).all()


def test_a_lone_future_date_raises_the_forecast_from_that_day_on():
    history = bars(400)
    day = np.busday_offset(history.dates[-1], 4)
    variances = daily_variances(outlook(history, [day], "before open"))
    assert variances[3] > 3 * variances[2]


def test_a_weekend_event_moves_monday():
    history = bars(400)[:395]
    assert pd.Timestamp(history.dates[-1]).day_name() == "Friday"
    assert outlook(history, [history.dates[-1] + 1], "after close").event[0, 0] > 0


def test_dates_for_all_series_count_as_much_as_they_have_mattered():
    rows = np.arange(30, REPORTS[-1], 33)
    moves = []
    for size in (0, 0.04):
        history = reporting(rows, size)
        moves.append(outlook(history[: rows[-1]], history.dates[rows], "during", "").event[0, 0])
    assert moves[1] == pytest.approx(0.04, rel=0.35)
    assert moves[0] < moves[1] / 3


def test_no_later_row_or_session_changes_a_forecast_with_events():
    history = reporting()
    dates, last = history.dates[REPORTS], REPORTS[12]
    is_later = np.arange(len(history)) > last
    postponed = np.where(is_later, np.busday_offset(history.dates, 3), history.dates)
    other = replace(history, dates=postponed, values=np.where(is_later, 5, 1) * history.values)
    one, two = (outlook(each, dates, first=400).value for each in (history, other))
    np.testing.assert_array_equal(one[: last - 399], two[: last - 399])
    assert not np.array_equal(one[last - 399], two[last - 399])


def test_holidays_are_learnt_from_the_series_own_past():
    days = pd.bdate_range("2013-01-01", "2019-12-31")
    federal = USFederalHolidayCalendar().holidays(days[0], days[-1])
    holidays = federal.union(GoodFriday.dates(days[0], days[-1]))
    sessions = days.difference(holidays).to_numpy("datetime64[D]")
    end = np.datetime64("2019-12-31")
    expected = expected_sessions(sessions[sessions < np.datetime64("2019-01-01")], end)
    year = np.arange(np.datetime64("2019-01-01"), end + 1)
    np.testing.assert_array_equal(np.is_busday(year, busdaycal=expected), np.isin(year, sessions))


@pytest.mark.parametrize("week", ["1111111", "1111001"], ids=["coins", "Tel Aviv"])
def test_the_trading_week_is_the_series_own(week):
    days = np.arange(np.datetime64("2020-01-01"), np.datetime64("2020-06-01"))
    expected = expected_sessions(days[np.is_busday(days, week)], days[-1] + 30)
    assert "".join(str(int(day)) for day in expected.weekmask) == week
