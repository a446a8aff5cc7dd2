"""One series' rows, put on its own calendar: in order, once a day, at a known frequency."""

from dataclasses import replace

import numpy as np

from volcore.arrays import Dates, Integers
from volcore.data.readers.records import Record
from volcore.data.reading import Reading
from volcore.errors import InputError

DAY = 86_400  # seconds
_LONGEST_DAILY_STEP = 4
_PERIODS_BY_WEEKDAYS = {6: 312.0, 7: 365.0}
_PERIODS_BY_STEP = {(5, 9): 52.0, (12, 16): 26.0, (26, 35): 12.0, (85, 96): 4.0, (358, 372): 1.0}
_CLOCK_CHANGE_SHARE = 0.01  # of intraday bars may repeat a local time


def day_numbers(times: Dates) -> Integers:
    return times.view(np.int64) // DAY


def in_order(record: Record, log: Reading) -> tuple[Record, bool]:
    """The rows oldest first with no repeats, and whether they are intraday bars."""
    if (np.diff(day_numbers(record.times)) > 0).all():
        return record, False
    if record.times[0] > record.times[-1]:
        record = record[::-1]
    record = record[np.argsort(record.times, kind="stable")]
    same_time = record.times[1:] == record.times[:-1]
    same_day = np.diff(day_numbers(record.times)) == 0
    is_intraday = 3 * (same_day & ~same_time).sum() > (~same_time).sum() + 1
    repeats = same_time if is_intraday else same_day
    conflicts = repeats & (record.values[1:] != record.values[:-1])
    if conflicts.sum() > is_intraday * _CLOCK_CHANGE_SHARE * len(record):
        at = conflicts.argmax()
        hint = " Several series need a column named Ticker." if conflicts.mean() > 0.3 else ""
        raise InputError(
            f"{record.day(at)} appears more than once, with different values: "
            f"{record.values[at]:g} in row {record.rows[at]} "
            f"and {record.values[at + 1]:g} in row {record.rows[at + 1]}.{hint}"
        )
    log.drop("repeated", (repeats & ~conflicts).sum())
    return record.where(np.append(True, ~repeats | conflicts)), is_intraday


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


def without_filled_weekends(name: str, record: Record, are_returns: bool, log: Reading) -> Record:
    """Saturdays and Sundays that only repeat Friday would dilute the volatility."""
    weekend = _weekdays(day_numbers(record.times)) >= 5
    if weekend.sum() < 2:
        return record
    idle = record.values == 0 if are_returns else np.diff(record.values, prepend=np.nan) == 0
    if weekend.all() or idle[weekend].mean() < 0.9 or idle[~weekend].mean() > 0.8:
        return record
    log.drop("filled in on weekends", (weekend & idle).sum())
    log.doubt("Filled weekends were dropped", name)
    return record[~(weekend & idle)]


def periods_per_year(times: Dates) -> float:
    days = day_numbers(times)
    step = typical_step(days)
    if step <= _LONGEST_DAILY_STEP:
        by_weekday = np.bincount(_weekdays(days))
        return _PERIODS_BY_WEEKDAYS.get(int((by_weekday > 0.07 * len(days)).sum()), 252.0)
    for (least, most), periods in _PERIODS_BY_STEP.items():
        if least <= step <= most:
            return periods
    raise InputError(f"Its rows are typically {step} days apart. Pass --periods-per-year.")


def typical_step(days: Integers) -> int:
    """The median number of days from one row to the next."""
    steps = np.diff(days)
    if 2 * np.count_nonzero(steps == 1) >= len(steps):
        return 1
    return int(np.sort(steps)[(len(steps) - 1) // 2])


def _weekdays(days: Integers) -> Integers:
    return (days + 3) % 7  # Monday is 0
