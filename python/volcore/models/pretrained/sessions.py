"""The days on which a series is expected to trade, judged by its own past.

A backtest knows the later sessions and today's forecast does not, so neither may use them.
"""

from functools import cache

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Integers
from volcore.data.readers import cadence

_RECENT_ROWS = 56
_LONGEST_HOLIDAY = 10  # calendar days; a longer break is a suspension
_YEARS_BACK = 6
_WEEK = 7


def expected_sessions(dates: Dates, until: np.datetime64) -> np.busdaycalendar:
    """The trading week of the last `dates`, less the holidays that recur in them, up to `until`.

    A holiday recurs if its rule has held on every occasion, and on two at least. A rule is a fixed
    date, a weekday counted from the start or the end of a month, or a distance from Easter.
    """
    counts = np.bincount(_weekdays(dates[-_RECENT_ROWS:]), minlength=_WEEK)
    week = counts > counts.max() / 2
    days = np.arange(max(dates[0], dates[-1] - 365 * _YEARS_BACK), max(until, dates[-1]) + 1)
    days = days[week[_weekdays(days)]]
    past = days[days <= dates[-1]]
    following = np.searchsorted(dates, past)
    closed = dates[following] != past
    breaks = (dates[following] - dates[following - 1]).astype(int)
    telling = ~closed | (breaks <= _LONGEST_HOLIDAY)

    holidays = np.zeros(len(days), bool)
    for rules in _rules(days):
        seen = rules[: len(past)]
        occasions = np.bincount(seen, telling, rules.max() + 1)
        closures = np.bincount(seen, telling & closed, rules.max() + 1)
        holidays |= ((closures >= 2) & (closures == occasions))[rules]
    return np.busdaycalendar(week, days[holidays])


def _weekdays(days: Dates) -> Integers:
    return cadence.weekdays(days.view(np.int64))


def _rules(days: Dates) -> list[Integers]:
    """For each kind of rule, a number that the same holiday has in every year."""
    months = days.astype("datetime64[M]")
    month = months.view(np.int64) % 12
    since_start = (days - months).astype(int)
    until_end = (months + 1 - days).astype(int) - 1
    weekday_of_month = 5 * (_WEEK * month + _weekdays(days))
    return [
        31 * month + since_start,
        weekday_of_month + since_start // _WEEK,
        weekday_of_month + until_end // _WEEK,
        _from_easter(days),
    ]


def _from_easter(days: Dates) -> Integers:
    """Days since the year's Western Easter, plus 120 so that none is negative."""
    years = days.astype("datetime64[Y]").view(np.int64) + 1970
    sundays = np.array([_easter(year) for year in range(years[0], years[-1] + 1)])
    return (days - sundays[years - years[0]]).astype(int) + 120


@cache
def _easter(year: int) -> np.datetime64:
    return np.datetime64((pd.Timestamp(year, 1, 1) + pd.offsets.Easter()).date())
