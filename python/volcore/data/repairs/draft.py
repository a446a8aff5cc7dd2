"""One series under repair, and the few edits that rules may make to it."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.data.history import Mark
from volcore.data.panel import BAR_PRICES, Annotations, Kind
from volcore.data.readers import cadence
from volcore.data.readers.records import Record
from volcore.data.reading import Action, Finding, Reading

REACH = 5  # later rows that may judge a row
LONGEST_HOLIDAY = 14  # days

# What a draft derives from its record: a value for every row, and a value for only a few.
_DENSE, _SPARSE = ("days", "moves", "_ratios"), ("rhythm", "idle", "still", "jumps")
_UNCHANGED = 1e-7  # relative: an adjusted price wobbles in its last digit
_MOVES_JUDGED, _RECENT_MOVES = 40, 5
_UPPER_QUARTILE = 1.15  # of a standard normal's size
_ASSUMED_MOVE = 0.03  # until a series has shown its own
# A jump is at least so large, and so many typical moves. The less it is of one, the more of the
# other it needs.
_JUMPS = ((0.09, 12), (0.17, 3.5))


class Draft:
    def __init__(self, name: str, record: Record, kind: Kind, log: Reading) -> None:
        self.name, self.record, self.kind, self.log = name, record, kind, log
        self._marks: dict[int, int] = {}  # by day number, so that they outlast dropped rows
        self._spans: dict[int, float] = {}
        self._actions: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self.record)

    @cached_property
    def days(self) -> Integers:
        return cadence.day_numbers(self.record.times)

    @cached_property
    def rhythm(self) -> cadence.Rhythm:
        return cadence.Rhythm.of(self.days)

    @cached_property
    def _ratios(self) -> Floats:
        return self.record.values[1:] / self.record.values[:-1]

    @cached_property
    def moves(self) -> Floats:
        """The log change into each row. That into the first price is zero."""
        if self.kind == "returns":
            return self.record.values
        moves = np.zeros(len(self))
        np.log(self._ratios, out=moves[1:])
        return moves

    @cached_property
    def idle(self) -> Integers:
        """The rows on which the value did not change."""
        if self.kind == "returns":
            return np.flatnonzero(self.record.values == 0)
        return ((self._ratios < 1 + _UNCHANGED) & (self._ratios > 1 - _UNCHANGED)).nonzero()[0] + 1

    @cached_property
    def still(self) -> Integers:
        """The idle rows that show neither a range nor a volume of their own."""
        rows = self.idle
        if not len(rows) or not (self.has("volume") or self.has("high", "low")):
            return rows
        volume = self.field("volume")
        has_volume = (volume[rows] > 0) & (volume[rows] != volume[rows - 1])
        return rows[~(has_volume | self.has_own_range(rows))]

    def has_own_range(self, rows: Integers) -> Flags:
        high, low = self.field("high"), self.field("low")
        top, bottom = high[rows], low[rows]
        return (top > bottom) & ((top != high[rows - 1]) | (bottom != low[rows - 1]))

    @cached_property
    def jumps(self) -> dict[int, float]:
        """The rows with an extraordinary move, each with the move that was to be expected."""
        all_sizes = np.abs(self.moves)
        rows = (all_sizes > _JUMPS[0][0]).nonzero()[0]
        if self.kind == "volatility" or not len(rows):
            return {}
        sizes, typical = all_sizes[rows], self.typical_moves(rows)
        is_jump = np.zeros(len(rows), bool)
        for least, surprise in _JUMPS:
            is_jump |= sizes > np.maximum(least, surprise * typical)
        jumps = zip(rows[is_jump].tolist(), typical[is_jump].tolist(), strict=True)
        return {row: move * math.sqrt(self._periods_of_pause(row)) for row, move in jumps}

    def _periods_of_pause(self, row: int) -> float:
        """How many periods of news a move holds: one, unless it ends a long gap or halt."""
        start = row - 1
        while start > 0 and self.moves[start] == 0:
            start -= 1
        times = self.record.times.view(np.int64)
        days = (times[row] - times[max(start, 0)]) / cadence.DAY
        return max(days / self.rhythm.step, 1) if days > LONGEST_HOLIDAY else 1

    def typical_moves(self, rows: Integers) -> Floats:
        """A standard deviation before each row. One outlier leaves it; a wild week raises it."""
        sizes = sizes_before(np.abs(self.moves), rows, _MOVES_JUDGED)
        recent = np.sort(sizes[:, :_RECENT_MOVES])[:, _RECENT_MOVES // 2]
        quartile = np.sort(sizes)[:, 3 * _MOVES_JUDGED // 4]
        typical = np.maximum(quartile / _UPPER_QUARTILE, recent)
        return np.where(typical > 0, typical, _ASSUMED_MOVE)

    def field(self, name: str) -> Floats:
        """A field of the record, all NaN if it has none."""
        found = self.record.fields.get(name)
        return _blanks(len(self)) if found is None else found

    def has(self, *names: str) -> bool:
        return all(map(self.record.fields.__contains__, names))

    def report(self, kind: str, action: Action, row: Any, detail: str, dropped: int = 0) -> None:
        self.log.add(Finding(kind, action, detail, self.name, self.record.times[row]), dropped)

    def mark(self, rows: slice, mark: Mark) -> None:
        for day in self.days[rows].tolist():
            self._marks[day] = self._marks.get(day, 0) | mark.value

    def stretch(self, rows: Integers, periods: Floats) -> None:
        """Record that the moves into these rows took so many periods each."""
        self._spans.update(zip(self.days[rows].tolist(), periods.tolist(), strict=True))

    def annotations(self) -> Annotations | None:
        days = sorted(self._marks.keys() | self._spans.keys() | self._actions.keys())
        if not days:
            return None
        return Annotations(
            np.array(days).astype("datetime64[D]"),
            np.array([self._marks.get(day, 0) for day in days], np.uint8),
            np.array([self._spans.get(day, 1.0) for day in days]),
            np.array([self._actions.get(day, 0.0) for day in days]),
        )

    def drop(self, rows: Integers, kind: str, reason: str) -> None:
        """Remove these rows, with one finding. The next row's move spans them."""
        if not len(rows):
            return
        self.report(kind, "dropped", rows[0], f"{self.extent(rows)} {reason}", len(rows))
        keep = np.ones(len(self), bool)
        keep[rows] = False
        kept = self.record[keep]
        if self.kind == "returns":
            heirs = np.searchsorted(np.flatnonzero(keep), rows)
            carried = np.bincount(heirs, self.record.values[rows], len(kept) + 1)[:-1]
            kept = kept.with_fields(value=kept.values + carried)
        self.update(kept)

    def extent(self, rows: Integers | range) -> str:
        if len(rows) == 1:
            return "1 row"
        return f"{len(rows):,} rows through {self.record.day(rows[-1])}"

    def remove_moves(self, steps: Floats) -> None:
        """Take `steps` out of the log moves, by rescaling the prices before them."""
        if self.kind == "returns":
            self.update(self.record.with_fields(value=self.record.values - steps))
            return
        factors = _factors_before(steps)
        prices = {n: self.field(n) * factors for n in ("value", *BAR_PRICES) if self.has(n)}
        self.update(self.record.with_fields(**prices))

    def record_actions(self, steps: Floats) -> None:
        """Keep the removed steps that really happened, as splits do and changes of unit do not."""
        for row in np.flatnonzero(steps):
            day = int(self.days[row])
            self._actions[day] = self._actions.get(day, 0.0) + steps[row]

    def restate_volume(self, splits: Floats) -> None:
        """Count earlier volume in the new shares. `splits` are steps in the log price."""
        if self.has("volume") and splits.any():
            self.assign(slice(None), volume=self.field("volume") / _factors_before(splits))

    def assign(self, rows: Integers | Flags | slice | int, **values: Floats | float) -> None:
        """Set some rows of those of these fields that the series has."""
        changed = {name: self.field(name).copy() for name in values if self.has(name)}
        for name, column in changed.items():
            column[rows] = values[name]
        if "value" in changed:
            self.update(self.record.with_fields(**changed))
        else:
            self.record = self.record.with_fields(**changed)
            self._forget(("still",))

    def update(self, record: Record) -> None:
        if record is not self.record:
            self.record = record
            self._forget(_DENSE + _SPARSE)

    def release(self) -> None:
        """Free the whole columns that were derived, which for thousands of series are large."""
        self._forget(_DENSE)

    def _forget(self, names: tuple[str, ...]) -> None:
        for name in names:
            self.__dict__.pop(name, None)


def _factors_before(steps: Floats) -> Floats:
    """For each row, the product of all the later steps."""
    return np.exp(np.append(np.cumsum(steps[:0:-1])[::-1], 0))


@lru_cache(maxsize=16)
def _blanks(length: int) -> Floats:
    return np.broadcast_to(np.nan, length)


def sizes_before(sizes: Floats, rows: Integers, count: int) -> Floats:
    """For each row, the last `count` positive sizes before it, newest first.

    Where there are fewer they repeat, and where there are under three they are NaN.
    """
    positive = (sizes > 0).nonzero()[0]
    if not len(positive):
        return np.full((len(rows), count), np.nan)
    available = np.searchsorted(positive, rows)[:, None]
    window = (available - 1 - np.arange(count)) % np.maximum(available, 1)
    return np.where(available >= 3, sizes[positive[window]], np.nan)


def middle(sizes: Floats) -> float:
    """The median of the positive sizes, or NaN if there are none."""
    positive = sorted([size for size in sizes.tolist() if size > 0])  # too few to repay numpy
    return positive[len(positive) // 2] if positive else math.nan


def runs(rows: Integers, least: int = 1) -> list[range]:
    """The stretches of at least so many consecutive numbers among `rows`, which are sorted."""
    if len(rows) < least or not (rows[least - 1 :] - rows[: len(rows) - least + 1] < least).any():
        return []
    edges = np.concatenate([[0], np.flatnonzero(np.diff(rows) > 1) + 1, [len(rows)]])
    long = np.flatnonzero(np.diff(edges) >= least)
    return [range(rows[edges[at]], rows[edges[at + 1] - 1] + 1) for at in long]
