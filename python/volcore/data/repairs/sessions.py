"""Rows that are no trading days: fillers, weekend stubs and a bar that is not yet over."""

from collections.abc import Sequence

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.data.readers import cadence
from volcore.data.repairs.draft import REACH, Draft, middle, runs

_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6
_WEEKS_JUDGED = 6
_FILLED_SHARE = 0.75
_STUB_VOLUME, _STUB_RANGE = 0.5, 0.25  # of a Friday's
_LEAST_WITNESSES = 3  # series, unless there are only two
_DAYS_JUDGED = 20
_UNFINISHED_VOLUME = 0.25  # of the usual
_CLEARLY_LESS = 0.8


def drop_filled_weekends(draft: Draft) -> None:
    """A day of the weekend that nearly always repeats the day before, while other days move."""
    if len(draft.still) < 2 or not draft.rhythm.has_weekends:
        return
    weekdays = cadence.weekdays(draft.days)
    is_idle = np.zeros(len(draft), bool)
    is_idle[draft.idle] = True
    rows = draft.still[weekdays[draft.still] >= _FRIDAY]
    weeks = _PastWeeks(draft.days, rows)
    is_filled = np.zeros(len(rows), bool)
    for weekday in (_SUNDAY, _SATURDAY, _FRIDAY):
        is_usual = weeks.mean(is_idle, weekdays == weekday) >= _FILLED_SHARE
        is_usual &= (weeks.total(weekdays == weekday) > 1) | (weeks.starts == 0)
        is_filled |= is_usual & (weekdays[rows] == weekday)
    works_sundays = weeks.mean(is_idle, weekdays == _SUNDAY) < _FILLED_SHARE
    is_filled &= (weekdays[rows] != _FRIDAY) | works_sundays
    is_filled &= weeks.mean(is_idle, weekdays < _FRIDAY) < _FILLED_SHARE
    draft.drop(rows[is_filled], "filler", "on weekends only repeated the day before")


def drop_rows_before_listing(draft: Draft) -> None:
    """Zero returns, or one repeated price, before a series' first move."""
    first = 0 if draft.kind == "returns" else 1
    if len(draft.still) <= REACH or draft.still[REACH] != first + REACH:
        return
    lead = runs(draft.still)[0]
    if lead.stop < len(draft):
        draft.drop(np.arange(len(lead)), "filler", "stood still before the first move")


def drop_holiday_fillers(draft: Draft) -> None:
    """An unchanged close with no volume or no range, in a series that has them, or a copied row.

    A run that outlasts the reach is a halt, and stays.
    """
    rows = draft.still
    if not len(rows) or not (draft.has("volume") or draft.has("high", "low")):
        return
    for halt in runs(rows, REACH + 1):
        rows = rows[(rows < halt.start) | (rows >= halt.stop)]
    starts = rows - np.append(-2, rows[:-1]) > 1
    last_day = np.maximum.accumulate(np.where(starts, rows - 1, 0))
    volume, high, low = (draft.field(name) for name in ("volume", "high", "low"))
    has_no_trade = ~(volume[rows] > 0)
    lost_volume = has_no_trade & (volume[last_day] > 0)
    is_copy = (volume[rows] == volume[last_day]) & (high[rows] == high[last_day])
    is_flat = has_no_trade & ~(high[rows] > low[rows])
    lost_range = (is_flat | is_copy) & (high[last_day] > low[last_day])
    draft.drop(rows[lost_volume | lost_range], "filler", "had an unchanged close and no trading")


def drop_standstills(drafts: Sequence[Draft]) -> None:
    """Dates that several series have, and on which none of them moves or trades."""
    still_days = [cadence.day_numbers(draft.record.times[draft.still]) for draft in drafts]
    days, counts = np.unique(np.concatenate(still_days), return_counts=True)
    days = days[counts >= min(len(drafts), _LEAST_WITNESSES)]
    for draft, still in zip(drafts, still_days, strict=True):
        if not len(days):
            return
        own = cadence.day_numbers(draft.record.times)[0 if draft.kind == "returns" else 1 :]
        days = days[_are_among(days, still) | ~_are_among(days, own)]
    for draft in drafts:
        rows = np.searchsorted(draft.days, days[_are_among(days, draft.days)])
        if len(draft) - len(rows) >= 2:
            draft.drop(rows, "filler", "fell on dates on which every series stood still")
        draft.release()


def _are_among(days: Integers, sorted_days: Integers) -> Flags:
    return np.searchsorted(sorted_days, days, "right") > np.searchsorted(sorted_days, days)


def merge_weekend_stubs(draft: Draft) -> None:
    """A few hours of a five-day market, dated on the weekend, join the next session.

    Such a market works on Fridays, unlike Tel Aviv, and not on both weekend days, unlike a coin.
    A Saturday must also have next to no range, unlike the Saturday sessions of old.
    """
    if draft.rhythm.step > 1 or not draft.rhythm.has_weekends:
        return
    weekdays = cadence.weekdays(draft.days)
    rows = np.flatnonzero(weekdays >= _SATURDAY)
    weeks = _PastWeeks(draft.days, rows)
    fridays, saturdays, sundays = (weeks.total(weekdays == day) for day in range(_FRIDAY, 7))

    def beside_friday(sizes: Floats, weekday: int) -> Floats:
        known = sizes > 0
        friday = weeks.mean(sizes, known & (weekdays == _FRIDAY))
        return weeks.mean(sizes, known & (weekdays == weekday)) / friday

    is_sunday_stub = (2 * saturdays < fridays) & (2 * fridays > sundays)
    is_sunday_stub &= ~(beside_friday(draft.field("volume"), _SUNDAY) > _STUB_VOLUME)
    ranges = draft.field("high") / draft.field("low") - 1
    is_saturday_stub = (2 * sundays < fridays) & (beside_friday(ranges, _SATURDAY) < _STUB_RANGE)
    stubs = rows[np.where(weekdays[rows] == _SUNDAY, is_sunday_stub, is_saturday_stub)]
    if len(stubs):
        _extend_next_bars(draft, stubs[stubs < len(draft) - 1])
        draft.drop(stubs, "weekend stub", "held a few weekend hours, which joined the next session")


def _extend_next_bars(draft: Draft, stubs: Integers) -> None:
    open_, high, low, volume = (draft.field(name) for name in ("open", "high", "low", "volume"))
    sessions = stubs + 1
    draft.assign(
        sessions,
        open=open_[stubs],
        high=np.fmax(high[stubs], high[sessions]),
        low=np.fmin(low[stubs], low[sessions]),
        volume=volume[stubs] + volume[sessions],
    )


def drop_unfinished_bar(draft: Draft) -> None:
    """A last bar with a fraction of the usual volume, and no large move.

    It must have clearly less than any recent day or, if it is dated today, than the usual.
    """
    if not draft.has("volume") or len(draft) <= _DAYS_JUDGED:
        return
    recent, last = draft.field("volume")[-_DAYS_JUDGED - 1 : -1], draft.field("volume")[-1]
    share = last / middle(recent)
    if not 0 < share < _CLEARLY_LESS:
        return
    is_today = draft.record.times[-1] >= np.datetime64("now", "D")
    is_least = share < _UNFINISHED_VOLUME and last < _CLEARLY_LESS * recent.min()
    if is_least or is_today:
        row = np.array([len(draft) - 1])
        if draft.kind != "prices" or abs(draft.moves[-1]) < 3 * draft.typical_moves(row)[0]:
            draft.drop(row, "unfinished bar", f"had only {share:.0%} of the usual volume")


class _PastWeeks:
    """Sums over the weeks that end at each of some rows. The first of all looks a reach ahead."""

    def __init__(self, days: Integers, rows: Integers) -> None:
        self.starts = np.searchsorted(days, days[rows] - 7 * _WEEKS_JUDGED, side="right")
        self.stops = np.minimum(np.maximum(rows, REACH) + 1, len(days))

    def total(self, values: Floats | Flags) -> Floats:
        sums = np.zeros(len(values) + 1)
        np.cumsum(values, out=sums[1:])
        return sums[self.stops] - sums[self.starts]

    def mean(self, values: Floats | Flags, where: Flags) -> Floats:
        return self.total(np.where(where, values, 0)) / self.total(where)
