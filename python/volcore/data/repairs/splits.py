"""Jumps that last: splits and changes of unit are no returns, and a crash is left alone."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from volcore.data.history import Mark
from volcore.data.repairs.draft import REACH, Draft
from volcore.data.repairs.evidence import POWERS_OF_TEN, Jump, Ratios, as_factor

_SPLIT_RATIOS = Ratios(1.25, 4 / 3, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50)
_UNIT_RATIOS = Ratios(*POWERS_OF_TEN)
_TOLERANCE, _LEAST_TOLERANCE = 3, 0.02  # typical moves; the market moves on that day too
_WIDEST_RANGE = 0.45  # of the split
_LEAST_SPLIT = 0.15
_HALVING = math.log(2)  # a lesser split is not suspected of a rise, or of adjusted prices
_BEYOND_DOUBT = math.log(5)  # a split of this size needs no round ratio
_IMPLAUSIBLE = math.log(8)
_SURPRISE = 6  # typical moves
_SUSPECT = 0.2  # the least size that is doubted without a round ratio
_CALM, _BUSY = 1.5, 3  # times the usual volume


def judge_lasting_jumps(draft: Draft) -> None:
    if not draft.jumps:
        return
    steps, splits = np.zeros(len(draft)), np.zeros(len(draft))
    for row, typical in draft.jumps.items():
        jump = Jump(draft, row, typical)
        if abs(jump.move) < _LEAST_SPLIT:
            continue
        if step := _unit_change(jump):
            detail = f"prices change by {as_factor(step)}, so the earlier ones were rescaled"
            draft.report("unit change", "repaired", row, detail)
        elif step := _split(jump):
            detail = f"a {_terms(step)} split, going by the open, the range and the volume"
            draft.report("split", "repaired", row, detail)
        elif reason := _doubt(jump):
            draft.report("suspect jump", "doubted", row, f"{as_factor(jump.move)}, {reason}")
            draft.mark(slice(row, row + 1), Mark.DOUBTED)
        if step:
            steps[row] = step
            splits[row] = step if _volume_follows(jump, step) else 0
            draft.mark(slice(row, min(row + REACH, len(draft) - 1)), Mark.HINDSIGHT)
    if steps.any():
        draft.remove_moves(steps)
        draft.record_actions(splits)
        draft.restate_volume(splits)


def _round_step(jump: Jump, ratios: Ratios) -> float:
    """The round ratio that the jump matches, as a signed log, or zero."""
    step, distance = ratios.nearest(jump.overnight)
    tolerance = min(max(_TOLERANCE * jump.typical, _LEAST_TOLERANCE), abs(step) / 5, 0.15)
    return step if distance < tolerance else 0.0


def _unit_change(jump: Jump) -> float:
    """A power of ten. A tenth could be a crash, so it needs a quiet bar on unchanged volume."""
    if abs(jump.move) < _BEYOND_DOUBT or jump.was_traded:
        return 0.0
    step = _round_step(jump, _UNIT_RATIOS)
    if not step:
        return 0.0
    is_ordinary_day = jump.is_quiet and 1 / _BUSY < jump.volume_ratio(REACH + 1) < _BUSY
    return step if abs(step) > math.log(50) or is_ordinary_day else 0.0


def _split(jump: Jump) -> float:
    """A round ratio at the open, a normal range and turnover, and a lasting shift in volume."""
    if jump.row == len(jump.draft) - 1 or not jump.is_quiet:
        return 0.0
    step = _round_step(jump, _SPLIT_RATIOS)
    if not step and abs(jump.overnight) > _BEYOND_DOUBT:
        step = jump.overnight
    if not step or jump.range > _WIDEST_RANGE * abs(step):
        return 0.0
    if abs(step) < _BEYOND_DOUBT and jump.has_aftershocks():
        return 0.0
    is_calm = jump.is_too_calm(step, abs(jump.overnight - step), _turnover(jump))
    return step if is_calm and _volume_follows(jump, step) else 0.0


def _volume_follows(jump: Jump, step: float) -> bool:
    """Whether the volume shifts against the price, as far as its own noise lets that be seen."""
    volumes = jump.draft.field("volume")[jump.before]
    noise = np.log(volumes[volumes > 0]).std() if (volumes > 0).any() else 0.0
    shift = -math.copysign(1, step) * math.log(jump.volume_ratio(REACH + 1))
    return bool(shift > min(abs(step) / 2, abs(step) - 2 * noise))


def _turnover(jump: Jump) -> float:
    """The money that changed hands, over the usual."""
    return jump.volume_ratio() * float(np.exp(jump.move))


def _doubt(jump: Jump) -> str:
    """Why the file cannot settle a jump. Heavy or wide trading settles it: it was real."""
    size, volume = abs(jump.move), jump.volume_ratio()
    if size > _IMPLAUSIBLE and not (jump.was_traded and volume > _BUSY):
        return "too large to trust"
    activity = min(volume, _turnover(jump))
    if size < _SURPRISE * jump.typical or activity > _BUSY or jump.has_aftershocks():
        return ""
    is_recent = size > _SUSPECT and jump.row >= len(jump.draft) - REACH
    if jump.was_traded:
        return "on ordinary volume, and too recent to tell" if is_recent and volume < _CALM else ""
    if jump.is_quiet and not jump.is_too_calm(jump.overnight, 0, activity):
        return ""
    step = _round_step(jump, _SPLIT_RATIOS)
    is_adjusted = jump.draft.record.heading.role in ("adjusted", "total_return")
    if abs(step) >= _HALVING or (step < 0 and not is_adjusted):
        return f"like a {_terms(step)} split"
    if jump.is_quiet and size > _SUSPECT and not volume > _BUSY:
        return "overnight, with an ordinary day's trading after it"
    return "too recent to tell from a misprint" if is_recent else ""


@lru_cache(maxsize=128)
def _terms(step: float) -> str:
    """New shares for old, such as `3-for-2`."""
    ratio = Fraction(math.exp(abs(step))).limit_denominator(4)
    more, fewer = ratio.numerator, ratio.denominator
    return f"{more}-for-{fewer}" if step < 0 else f"{fewer}-for-{more}"
