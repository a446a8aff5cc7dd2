"""What a day's bar and volume say about a jump into it."""

import math
from bisect import bisect
from functools import cached_property
from itertools import pairwise

import numpy as np

from volcore.data.repairs.draft import REACH, Draft, middle

POWERS_OF_TEN = (10, 100, 1000, 10_000, 1_000_000)

_DAYS_JUDGED, _DAYS_SEARCHED = 20, 250
_NORMAL_RANGE = 5  # times the usual, at most
_OVERNIGHT_SHARE = 0.6
_LEAST_SURPRISE, _PER_SURPRISE, _MOST_EXCITEMENT = 4, 0.35, 2.6
_AFTERSHOCK = 2.5  # typical moves


class Jump:
    """The move into `row`. A measure is NaN where the file lacks what it takes."""

    def __init__(self, draft: Draft, row: int, typical: float) -> None:
        self.draft, self.row, self.typical = draft, row, typical
        self.move = float(draft.moves[row])
        self.before = slice(max(row - _DAYS_JUDGED, 0), row)

    @cached_property
    def range(self) -> float:
        high, low = self.draft.field("high")[self.row], self.draft.field("low")[self.row]
        return math.log(high / low) if high > low > 0 else math.nan

    @property
    def has_bar(self) -> bool:
        return self.range > 0

    @cached_property
    def overnight(self) -> float:
        """The part of the move that came before the open, or all of it if that is unknown."""
        if not self.has_bar:
            return self.move
        open_, high, low = (self.draft.field(name)[self.row] for name in ("open", "high", "low"))
        if not low <= open_ <= high:
            return self.move
        return self.move - math.log(self.draft.record.values[self.row] / open_)

    @cached_property
    def is_quiet(self) -> bool:
        """Whether the price leapt overnight, and then had an ordinary day."""
        if not self.has_bar or self.overnight / self.move < _OVERNIGHT_SHARE:
            return False
        return self.range < min(_NORMAL_RANGE * self.usual_range, abs(self.move))

    @cached_property
    def usual_range(self) -> float:
        high, low = (self.draft.field(name)[self.before] for name in ("high", "low"))
        return float(np.fmax(middle(np.log(high / low)), self.typical))

    def is_too_calm(self, step: float, misfit: float, activity: float) -> bool:
        """Whether the day was too ordinary for news that would move the price by `step`.

        A wide range, `activity` (volume over the usual) and `misfit` (the part of the jump that a
        fault leaves unexplained) all speak for news. The more typical moves the step is, the more
        of them it takes.
        """
        excitement = math.log(self.range / self.usual_range) + misfit / self.typical / 2
        excitement += math.log(activity) if activity > 0 else 0
        surprise = abs(step) / self.typical
        return excitement < min(_PER_SURPRISE * (surprise - _LEAST_SURPRISE), _MOST_EXCITEMENT)

    def has_aftershocks(self, skipped_rows: int = 0) -> bool:
        """News is followed by large moves, and a fault by ordinary ones."""
        later = np.abs(self.draft.moves[self.row + 1 + skipped_rows : self.row + 1 + REACH])
        return len(later) > 2 and middle(later) > _AFTERSHOCK * self.typical

    @property
    def was_traded(self) -> bool:
        """Whether the bar shows the move, or the turmoil after it, happening."""
        return self.has_bar and not self.is_quiet

    @cached_property
    def usual_volume(self) -> float:
        volume = self.draft.field("volume")[max(self.row - _DAYS_SEARCHED, 0) : self.row]
        return middle(volume[volume > 0][-_DAYS_JUDGED:])

    def volume_ratio(self, rows: int = 1) -> float:
        """The median volume of so many rows from this one on, over the usual."""
        if not self.draft.has("volume"):
            return math.nan
        return middle(self.draft.field("volume")[self.row : self.row + rows]) / self.usual_volume


class Ratios:
    """Round ratios, in rising order."""

    def __init__(self, *ratios: float) -> None:
        self.sizes = list(map(math.log, ratios))
        self.borders = [(lower + upper) / 2 for lower, upper in pairwise(self.sizes)]

    def nearest(self, move: float) -> tuple[float, float]:
        """The one nearest the size of `move`, as a signed log, and the distance between them."""
        size = self.sizes[bisect(self.borders, abs(move))]
        return math.copysign(size, move), abs(size - abs(move))


def as_factor(move: float) -> str:
    """A log move as `×1.7` or `÷100`."""
    return f"{'×' if move > 0 else '÷'}{np.exp(abs(move)):.4g}"
