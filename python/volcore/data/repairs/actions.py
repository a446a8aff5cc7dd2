"""Corporate actions and rolls that the file itself states, beside a close that ignores them."""

import numpy as np

from volcore.arrays import Floats
from volcore.data.readers.roles import ACTION_FIELDS
from volcore.data.repairs.draft import Draft

_ROUNDING = 1e-6


def apply_stated_actions(draft: Draft) -> None:
    """Only the most complete statement counts, so that no action is applied twice."""
    if ACTION_FIELDS.isdisjoint(draft.record.fields):
        return
    if draft.has("previous_close"):
        steps = np.log(draft.field("previous_close") / _previous(draft.record.values))
        _apply(draft, steps, "the previous close as the file gives it")
    elif draft.has("multiplier"):
        _apply_if_shown(draft, -_changes(draft.field("multiplier")), "the adjustment factor")
    else:
        if draft.has("divisor"):
            _apply_if_shown(draft, _changes(draft.field("divisor")), "the adjustment factor")
        else:
            _apply_if_shown(draft, -np.log(draft.field("split")), "the split column")
        _apply_if_shown(draft, _payouts(draft), "the payout")
    if draft.has("contract"):
        _remove_rolls(draft)
    draft.update(draft.record.without(*ACTION_FIELDS))


def _previous(values: Floats) -> Floats:
    return np.append(np.nan, values[:-1])


def _changes(factors: Floats) -> Floats:
    """The log change of a factor since it was last given."""
    known = np.flatnonzero(factors > 0)
    changes = np.zeros(len(factors))
    changes[known[1:]] = np.diff(np.log(factors[known]))
    return changes


def _payouts(draft: Draft) -> Floats:
    paid = np.nansum([draft.field("dividend"), draft.field("gain")], axis=0)
    return -np.log1p(paid / draft.field("traded_close"))


def _stated(steps: Floats) -> Floats:
    """Zero wherever a step is unknown or mere rounding, and on the first row."""
    is_stated = np.isfinite(steps) & (np.abs(steps) > _ROUNDING)
    is_stated[0] = False
    return np.where(is_stated, steps, 0.0)


def _apply_if_shown(draft: Draft, steps: Floats, source: str) -> None:
    """Many vendors list actions beside prices that already allow for them.

    So a step counts unless the steps so far, taken together, make the moves clearly larger.
    """
    steps = _stated(steps)
    rows = np.flatnonzero(steps)
    moves, typical = draft.moves[rows], draft.typical_moves(rows)
    harm = ((moves - steps[rows]) ** 2 - moves**2) / typical**2
    decisive = 9  # three typical moves, squared
    is_adjusted = (np.cumsum(harm) > decisive / 2) & (harm > -decisive) | (harm > decisive)
    steps[rows[is_adjusted]] = 0
    _apply(draft, steps, source)


def _apply(draft: Draft, steps: Floats, source: str) -> None:
    steps = _stated(steps)
    for row in np.flatnonzero(steps):
        detail = f"{np.expm1(steps[row]):+.2%} is no return, going by {source}"
        draft.report("corporate action", "repaired", row, detail)
    if steps.any():
        draft.remove_moves(steps)


def _remove_rolls(draft: Draft) -> None:
    """A roll's return runs from the new contract's open. With no open, the day has none."""
    contract, close = draft.field("contract"), draft.record.values
    rolls = np.flatnonzero(np.abs(np.diff(contract)) > 0) + 1
    if not len(rolls):
        return
    opens = draft.field("open")[rolls]
    steps = np.zeros(len(draft))
    steps[rolls] = np.log(np.where(opens > 0, opens, close[rolls]) / close[rolls - 1])
    for row in rolls[opens > 0]:
        detail = f"{np.expm1(steps[row]):+.2%} into a new contract's open is no return"
        draft.report("roll", "repaired", row, detail)
    draft.remove_moves(steps)
    draft.drop(rolls[~(opens > 0)], "roll", "began a new contract, and so had no return")
