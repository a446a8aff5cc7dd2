"""How many sessions an option has left."""

import numpy as np

from volcore.arrays import Dates, Floats, Integers
from volcore.data.history import DAILY, History
from volcore.errors import InputError
from volcore.models.pretrained.sessions import expected_sessions

_LEAST_DATES = 20  # that show a trading week
_DAILY_WEEKS = {365: "1111111", 312: "1111110"}  # by periods per year


class Sessions:
    """Counts by an exchange's calendar if one is named, such as XNYS.

    Otherwise the rule is the series' own trading week, less the holidays that have recurred in its
    dates. So no count uses a later date.
    """

    def __init__(self, exchange: str | None = None) -> None:
        self.exchange = exchange
        if exchange is not None:
            import exchange_calendars

            if exchange.upper() not in (names := exchange_calendars.get_calendar_names()):
                raise InputError(f"Unknown calendar {exchange!r}. Choose from {', '.join(names)}.")

    def between(self, history: History, today: Dates, last_day: Dates) -> Integers:
        """After each `today` and through its `last_day`, and at least 1."""
        if self.exchange is not None:
            return _count(today, last_day, self._listed(today.min(), last_day.max()))
        if history.periods_per_year < DAILY:
            rows = (last_day - today).astype(int) * history.periods_per_year / 365
            return np.maximum(rows.round(), 1).astype(np.int64)
        counts, quarters = np.empty(len(today), np.int64), _quarters(today)
        for start in np.unique(quarters):
            rows = quarters == start
            calendar = self._expected(history, start, last_day[rows].max())
            counts[rows] = _count(today[rows], last_day[rows], calendar)
        return counts

    def _expected(
        self, history: History, start: np.datetime64, last: np.datetime64
    ) -> np.busdaycalendar:
        past = history.dates[: history.rows_through(start)]
        if len(past) < _LEAST_DATES:
            return np.busdaycalendar(_DAILY_WEEKS.get(round(history.periods_per_year), "1111100"))
        return expected_sessions(past, last)

    def _listed(self, first: np.datetime64, last: np.datetime64) -> np.busdaycalendar:
        import exchange_calendars

        years = np.array([first, last], "datetime64[Y]") + np.arange(2)
        days = np.arange(*years.astype("datetime64[D]"))
        try:
            calendar = exchange_calendars.get_calendar(
                str(self.exchange).upper(), str(days[0]), str(days[-1])
            )
        except ValueError as error:
            raise InputError(f"{error} Leave out --calendar to count by rule.") from error
        closed = np.setdiff1d(days, calendar.sessions.to_numpy().astype("datetime64[D]"))
        return np.busdaycalendar("1111111", closed)


def as_quoted(sessions: Integers, years: Floats, periods_per_year: float | Floats) -> Floats:
    """Turns a volatility per year of sessions into the ACT/365 one of the same total variance.

    Rows of a week or longer run on calendar time already.
    """
    return np.where(periods_per_year < DAILY, 1, np.sqrt(sessions / periods_per_year / years))


def _quarters(dates: Dates) -> Dates:
    """The first day of each date's quarter, which is when the rule is brought up to date."""
    months = dates.astype("datetime64[M]")
    return (months - months.astype(int) % 3).astype("datetime64[D]")


def _count(today: Dates, last_day: Dates, calendar: np.busdaycalendar) -> Integers:
    return np.maximum(np.busday_count(today + 1, last_day + 1, busdaycal=calendar), 1)
