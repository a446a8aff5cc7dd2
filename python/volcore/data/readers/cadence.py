"""One series' rows, put on its own calendar: in order, once a day, at a known frequency."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from volcore.arrays import Dates, Integers
from volcore.data.readers.records import Record
from volcore.data.reading import Finding, Reading
from volcore.errors import InputError
from volcore.wording import span

DAY = 86_400  # seconds
_LONGEST_DAILY_STEP = 4
_PERIODS_BY_WEEKDAYS = {6: 312.0, 7: 365.0}
_PERIODS_BY_STEP = {(5, 9): 52.0, (12, 16): 26.0, (26, 35): 12.0, (85, 96): 4.0, (358, 372): 1.0}
_CLOCK_CHANGE_SHARE = 0.01  # of intraday bars may repeat a local time
_RIVAL_SHARE = 0.1  # of daily rows may have a live twin; more means several series
_DAILY_STEPS = 40  # so many steps of one day make a series daily, whatever else it has


def day_numbers(times: Dates) -> Integers:
    return times.view(np.int64) // DAY


def in_order(name: str, record: Record, log: Reading, raw: bool) -> tuple[Record, bool]:
    """The rows oldest first with no repeats, and whether they are intraday bars."""
    days = day_numbers(record.times)
    if (days[1:] > days[:-1]).all():
        return record, False
    if record.times[0] > record.times[-1]:
        record = record[::-1]
        log.add(Finding("reversed", "noted", "the newest row came first", name))
    record = record[np.argsort(record.times, kind="stable")]
    same_time = record.times[1:] == record.times[:-1]
    same_day = np.diff(day_numbers(record.times)) == 0
    is_intraday = 3 * (same_day & ~same_time).sum() > (~same_time).sum() + 1
    repeats = same_time if is_intraday else same_day
    conflicts = repeats & (record.values[1:] != record.values[:-1])
    if not (raw or is_intraday) and len(live := _live_rows(record, np.flatnonzero(conflicts))):
        detail = f"{span(len(live), 'row')} held a quote from during a day that has its own row"
        log.add(Finding("live row", "dropped", detail, name, record.times[live[0]]), len(live))
        return in_order(name, record[np.delete(np.arange(len(record)), live)], log, raw)
    if conflicts.sum() > is_intraday * _CLOCK_CHANGE_SHARE * len(record):
        at = conflicts.argmax()
        hint = " Several series need a column named Ticker." if conflicts.mean() > 0.3 else ""
        raise InputError(
            f"{record.day(at)} appears more than once, with different values: "
            f"{record.values[at]:g} in row {record.rows[at]} "
            f"and {record.values[at + 1]:g} in row {record.rows[at + 1]}.{hint}"
        )
    if len(copies := np.flatnonzero(repeats & ~conflicts)):
        detail = f"{span(len(copies), 'row')} came twice"
        log.add(Finding("repeated", "noted", detail, name, record.times[copies[0]]), len(copies))
    return record.where(np.append(True, ~repeats | conflicts)), is_intraday


def _live_rows(record: Record, rivals: Integers) -> Integers:
    """Of each row in `rivals` and the next, the one that was taken before the day was over.

    It has the same open on less volume, or it alone departs from the series' usual time of day.
    """
    if not 0 < len(rivals) <= max(_RIVAL_SHARE * len(record), 1):
        return rivals[:0]
    clock = record.times.view(np.int64) % DAY
    is_odd = clock != np.sort(clock)[len(clock) // 2]
    first_is_live = is_odd[rivals] & ~is_odd[rivals + 1]
    second_is_live = is_odd[rivals + 1] & ~is_odd[rivals]
    if {"open", "volume"} <= record.fields.keys():
        open_, volume = record.fields["open"], record.fields["volume"]
        is_one_session = np.isclose(open_[rivals], open_[rivals + 1], rtol=1e-4, atol=0)
        growth = np.where(is_one_session, np.nan_to_num(volume[rivals + 1] - volume[rivals]), 0)
        first_is_live = np.where(growth == 0, first_is_live, growth > 0)
        second_is_live = np.where(growth == 0, second_is_live, growth < 0)
    return np.union1d(rivals[first_is_live], rivals[second_is_live] + 1)


def daily_bars(record: Record, are_prices: bool) -> Record:
    """Each day's last value. Prices also give the day's bar and its realised variance.

    That is the sum of squared log returns from the day's open to its close. A day with under half
    the usual number of bars has none.
    """
    starts = np.flatnonzero(np.diff(day_numbers(record.times), prepend=-DAY * DAY))
    counts = np.diff(starts, append=len(record))
    close = record.values
    daily = record[starts + counts - 1]
    if not are_prices:
        return replace(daily, fields={"value": daily.values})
    first, high, low = (record.fields.get(name, close) for name in ("open", "high", "low"))
    previous = np.roll(close, 1)
    previous[starts] = np.where(np.isnan(first), close, first)[starts]
    variance = np.add.reduceat(np.log(close / previous) ** 2, starts)
    fields = {
        "value": daily.values,
        "open": previous[starts],
        "high": np.maximum.reduceat(np.fmax(high, close), starts),
        "low": np.minimum.reduceat(np.fmin(low, close), starts),
        "realised_variance": np.where(2 * counts >= np.median(counts), variance, np.nan),
    }
    if "volume" in record.fields:
        fields["volume"] = np.add.reduceat(record.fields["volume"], starts)
    return replace(daily, fields=fields)


def shared_calendar(times: Sequence[Dates]) -> tuple[Dates, list[Integers | slice]]:
    """Every day that some series has, and each series' rows among them."""
    stamps = times[0].view(np.int64)
    if all(np.array_equal(own.view(np.int64), stamps) for own in times):  # as in a wide table
        return (stamps // DAY * DAY).astype("datetime64[s]"), [slice(None)] * len(times)
    days = list(map(day_numbers, times))
    first, last = min(own[0] for own in days), max(own[-1] for own in days)
    is_used = np.zeros(last - first + 1, bool)
    for own in days:
        is_used[own - first] = True
    calendar = ((first + np.flatnonzero(is_used)) * DAY).astype("datetime64[s]")
    row_of = np.cumsum(is_used) - 1
    rows = [slice(None) if len(own) == len(calendar) else row_of[own - first] for own in days]
    return calendar, rows


class Rhythm(NamedTuple):
    """How the rows of one series are spaced."""

    step: int  # the median number of days between them, or 1 if a stretch is daily
    longest_step: int
    rows_by_weekday: list[int]

    @classmethod
    def of(cls, days: Integers) -> "Rhythm":
        steps = days[1:] - days[:-1]
        is_daily = np.count_nonzero(steps == 1) >= min(len(steps) / 2, _DAILY_STEPS)
        step = 1 if is_daily else int(np.sort(steps)[(len(steps) - 1) // 2])
        by_weekday = np.bincount(weekdays(days), minlength=7).tolist()
        return cls(step, int(steps.max(initial=0)), by_weekday)

    @property
    def has_weekends(self) -> bool:
        return any(self.rows_by_weekday[5:])

    def periods_per_year(self) -> float:
        if self.step <= _LONGEST_DAILY_STEP:
            least = 0.07 * sum(self.rows_by_weekday)
            working_days = sum(rows > least for rows in self.rows_by_weekday)
            return _PERIODS_BY_WEEKDAYS.get(working_days, 252.0)
        for (least, most), periods in _PERIODS_BY_STEP.items():
            if least <= self.step <= most:
                return periods
        raise InputError(f"Its rows are typically {self.step} days apart. Pass --periods-per-year.")


def periods_per_year(times: Dates) -> float:
    return Rhythm.of(day_numbers(times)).periods_per_year()


def weekdays(days: Integers) -> Integers:
    """Monday is 0. numpy divides by a constant much faster than it takes a remainder."""
    since_monday = days + 3
    return since_monday - since_monday // 7 * 7
