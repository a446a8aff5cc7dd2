"""Prices that never traded: a close far from its own bar, or a jump that is undone at once."""

import math

import numpy as np

from volcore.data.history import Mark
from volcore.data.panel import BAR_PRICES
from volcore.data.repairs.draft import REACH, Draft
from volcore.data.repairs.evidence import POWERS_OF_TEN, Jump, Ratios, as_factor

_GROSS = math.log(3)
_SURPRISE_WITHOUT_BARS = 6  # typical moves
_PLAUSIBLE, _SURPRISE_IF_SMALL = 0.21, 25  # markets do overshoot by less than this, and come back
_REMAINDER = 4.5  # typical moves that may be left when a jump and its reversal are added
_LIVELY, _BUSY = 2, 3  # times the usual volume
_ROUND_RATIOS = Ratios(2, 3, 4, 5, *POWERS_OF_TEN)


def mend_stray_closes(draft: Draft) -> None:
    """A close jumps away from its own bar, while the bars before and after stay put."""
    if not draft.has("high", "low"):
        return
    for first in list(draft.jumps):
        row = first
        while row < len(draft) and _is_stray(draft, row):
            printed, mended = draft.record.values[row], _close_within_bar(draft, row)
            detail = f"the close {printed:.6g} is far outside its bar, and became {mended:.6g}"
            draft.report("misprint", "repaired", row, detail)
            draft.assign(row, value=mended)
            if row < len(draft) - 1:
                draft.mark(slice(row, row + 1), Mark.HINDSIGHT)
            row += 1


def _is_stray(draft: Draft, row: int) -> bool:
    high, low, close = draft.field("high"), draft.field("low"), draft.record.values
    if not 0 < low[row] < high[row] or low[row] <= close[row] <= high[row]:
        return False
    if row not in draft.jumps:
        return False
    centres = np.log(high[row : row + 2] * low[row : row + 2]) / 2
    distances = np.abs(centres - math.log(close[row]))
    is_bar_in_place = abs(centres[0] - math.log(close[row - 1])) < distances[0] / 2
    is_followed = distances[-1] < abs(centres[-1] - centres[0])
    return bool(is_bar_in_place and not is_followed)


def _close_within_bar(draft: Draft, row: int) -> float:
    """The close with its decimal point moved, if that fits, or else the bar's likeliest close."""
    open_, high, low, close = (draft.field(name)[row] for name in (*BAR_PRICES, "value"))
    centre = (high + low) / 2
    shifted = close / 10 ** round(math.log10(close / centre))
    if low * (1 - 1e-9) <= shifted <= high * (1 + 1e-9):
        return float(shifted)
    # A day tends to end on the side of its range that is away from its open.
    return float(centre + (centre - open_) / 2 if low <= open_ <= high else centre)


def mend_reversed_jumps(draft: Draft) -> None:
    """A jump that one move undoes within the reach, with no sign that either was traded."""
    row = -1
    while (row := next((later for later in draft.jumps if later > row), -1)) >= 0:
        away = Jump(draft, row, draft.jumps[row])
        back = _reversal(away)
        if back and _is_misprint(away, back):
            _mend(away, back)


def _reversal(away: Jump) -> Jump | None:
    """The next move of a like size, if it goes the other way."""
    later = away.draft.moves[away.row + 1 : away.row + 1 + REACH]
    for row, move in enumerate(later.tolist(), away.row + 1):
        if abs(move) > abs(away.move) / 2:
            return Jump(away.draft, row, away.typical) if move * away.move < 0 else None
    return None


def _is_misprint(away: Jump, back: Jump) -> bool:
    size = (abs(away.move) + abs(back.move)) / 2
    remainder = min(abs(away.move + back.move), abs(away.overnight + back.overnight))
    if remainder > min(max(_REMAINDER * away.typical, size / 10), size / 2):
        return False
    volume = away.volume_ratio(back.row - away.row)
    if size > _GROSS:
        return not (back.was_traded and volume > _BUSY)
    if away.is_quiet and back.is_quiet:
        step = (away.overnight - back.overnight) / 2
        return away.is_too_calm(step, abs(away.overnight + back.overnight) / 2, volume)
    if back.was_traded or volume > _BUSY or (away.was_traded and volume > _LIVELY):
        return False
    is_overshoot = size < min(_PLAUSIBLE, _SURPRISE_IF_SMALL * away.typical)
    if is_overshoot or away.has_aftershocks(skipped_rows=back.row - away.row):
        return False
    between = away.draft.moves[away.row + 1 : back.row]
    noise = max(away.typical, abs(away.move + back.move) / 2, np.abs(between).max(initial=0) / 2)
    return bool(size > _SURPRISE_WITHOUT_BARS * noise)


def _mend(away: Jump, back: Jump) -> None:
    """Rescale the rows where something shows the factor. Otherwise they go."""
    draft, rows = away.draft, range(away.row, back.row)
    measured = (away.overnight - back.overnight) / 2
    step, distance = _ROUND_RATIOS.nearest(measured)
    is_round = distance < away.typical * (3 if abs(step) > _GROSS * 2 else 1)
    step = step if is_round else measured
    is_run = draft.moves[away.row + 1 : back.row].any()
    if away.was_traded or not (is_round or is_run or away.is_quiet):
        reason = f"lay {as_factor(away.move)} from the price before, which came back"
        draft.drop(np.array(rows), "misprint", reason)
        return
    detail = f"{draft.extent(rows)} lay {as_factor(step)} from the prices on both sides"
    draft.report("misprint", "repaired", away.row, detail)
    draft.mark(slice(away.row, back.row), Mark.HINDSIGHT)
    steps = np.zeros(len(draft))
    steps[[away.row, back.row]] = step, -step
    draft.remove_moves(steps)
