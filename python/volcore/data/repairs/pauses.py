"""Time without trading: a frozen price is marked, and a long step counts for its length."""

import math

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.data.history import Mark
from volcore.data.readers import cadence
from volcore.data.repairs.draft import LONGEST_HOLIDAY, REACH, Draft, runs

_ROWS_JUDGED = 250
_CHANCE = 1e-5  # that a live series stands still for as long as a halt
_ALWAYS_A_HALT = 20  # rows
_SHORTEST_WEEK = 6  # days
_LONG_STEP = 2.5  # typical steps
_SURPRISE = 4  # typical moves


def mark_halts(draft: Draft) -> None:
    """A price stands still, with no sign of trading, for longer than chance allows."""
    if not runs(draft.idle, REACH + 1):
        return
    frozen = draft.idle[~draft.has_own_range(draft.idle)]
    for run in runs(frozen, REACH + 1):
        needed = _rows_for_a_halt(draft, run.start)
        if len(run) < needed:
            continue
        draft.report("halt", "doubted", run.start, f"{draft.extent(run)} did not move")
        draft.mark(slice(run.start + needed - REACH - 1, run.stop), Mark.HALTED)
        resumes = run.stop < len(draft) and draft.kind == "prices"
        if resumes and draft.days[run.stop] - draft.days[run.start - 1] > LONGEST_HOLIDAY:
            draft.stretch(np.array([run.stop]), np.array([len(run) + 1.0]))


def _rows_for_a_halt(draft: Draft, start: int) -> int:
    """A series whose price often sticks at one tick needs a longer run, unless its volume stops."""
    volume = draft.field("volume")
    if volume[start - 1] > 0 and not (volume[start : start + REACH + 1] > 0).any():
        return REACH + 1
    first = max(start - _ROWS_JUDGED, 0)
    idle_rows = np.diff(np.searchsorted(draft.idle, [first, start]))[0]
    share = (idle_rows + 1) / (start - first + 2)
    return int(np.clip(math.log(_CHANCE) / math.log(share), REACH + 1, _ALWAYS_A_HALT))


def scale_gaps(draft: Draft) -> None:
    """A step longer than any holiday, or one of several weekly steps in a daily series."""
    step, longest_step, _ = draft.rhythm
    long_step = max(_SHORTEST_WEEK, _LONG_STEP * step)
    if longest_step < long_step:
        return
    steps = draft.days[1:] - draft.days[:-1]
    rows = (steps >= long_step).nonzero()[0] + 1
    if longest_step <= LONGEST_HOLIDAY and not runs(rows, 2):
        return
    for run in runs(rows):
        if len(run) == 1 and steps[run.start - 1] <= LONGEST_HOLIDAY:
            continue
        since = draft.record.day(run.start - 1)
        if not _spans_the_gap(draft, run):
            draft.report("gap", "noted", run.start, f"the row before is of {since}")
            continue
        rows = np.array(run)
        periods = _periods_before(draft, rows, step)
        draft.stretch(rows, periods)
        if steps[run.start - 1] <= LONGEST_HOLIDAY:
            draft.mark(slice(run.start, run.start + 1), Mark.HINDSIGHT)
        detail = f"{draft.extent(run)} spanned {periods.sum():,.0f} periods since {since}"
        draft.report("gap", "repaired", run.start, f"{detail}; each return is scaled to one")


def _spans_the_gap(draft: Draft, run: range) -> bool:
    """A return after missing rows is usually that day's alone, and a volatility always is."""
    if draft.kind != "returns" or len(run) > 1:
        return draft.kind != "volatility"
    return bool(abs(draft.moves[run.start]) > _SURPRISE * draft.typical_moves(np.array(run))[0])


def _periods_before(draft: Draft, rows: Integers, step: int) -> Floats:
    elapsed = draft.days[rows] - draft.days[rows - 1]
    if step > 1:
        return elapsed / step
    recent = draft.days[max(rows[0] - _ROWS_JUDGED, 0) : rows[0]]
    days_per_week = max(len(np.unique(cadence.weekdays(recent))), 5)
    return elapsed * days_per_week / 7
