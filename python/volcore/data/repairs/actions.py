"""Corporate actions and rolls that the file itself states, beside a close that ignores them."""

import numpy as np

from volcore.arrays import Floats
from volcore.data.readers.roles import ACTION_FIELDS
from volcore.data.repairs.draft import Draft

_ROUNDING = 1e-6
_DECISIVE = 9  # three typical moves, squared


def apply_stated_actions(draft: Draft) -> None:
    """Only the most complete statement counts, so that no action is applied twice."""
    if ACTION_FIELDS.isdisjoint(draft.record.fields):
        return
    if draft.has("previous_close"):
        steps = np.log(draft.field("previous_close") / _previous(draft.record.values))
        _apply(draft, steps, "the previous close as the file gives it")
    elif draft.has("multiplier"):
        _apply(draft, _shown(draft, -_changes(draft.field("multiplier"))), "the adjustment factor")
    else:
        has_divisor = draft.has("divisor")
        stated = _changes(draft.field("divisor")) if has_divisor else -np.log(draft.field("split"))
        splits = _shown(draft, stated)
        _apply(draft, splits, "the adjustment factor" if has_divisor else "the split column")
        draft.restate_volume(splits)
        _apply(draft, _shown(draft, _payouts(draft)), "the payout")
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


def _shown(draft: Draft, steps: Floats) -> Floats:
    """The steps that the prices show: many vendors list actions that they have already applied.

    A step counts unless it, or else the steps so far together, would clearly enlarge the moves.
    """
    steps = _stated(steps)
    rows = np.flatnonzero(steps)
    moves, typical = draft.moves[rows], draft.typical_moves(rows)
    harm = ((moves - steps[rows]) ** 2 - moves**2) / typical**2
    is_adjusted = np.where(np.abs(harm) > _DECISIVE, harm > 0, np.cumsum(harm) > _DECISIVE / 2)
    steps[rows[is_adjusted]] = 0
    return steps


def _apply(draft: Draft, steps: Floats, source: str) -> None:
    steps = _stated(steps)
    for row in np.flatnonzero(steps):
        detail = f"{np.expm1(steps[row]):+.2%} is no return, going by {source}"
        draft.report("corporate action", "repaired", row, detail)
    if steps.any():
        draft.remove_moves(steps)
        draft.record_actions(steps)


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
    draft.record_actions(steps)
    draft.drop(rolls[~(opens > 0)], "roll", "began a new contract, and so had no return")
