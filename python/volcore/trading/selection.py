"""The study's rule for choosing what to trade: the best payoff on each window's validation days."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.models.family import Candidates

_TIE = 1e-9  # payoffs this close, relative to their size, differ by rounding alone

#: What each position (±1, or 0 for none), taken at its origin row, earns after costs. The last axis
#: runs over consecutive rows. Whatever is not yet known one row after the last of them counts as 0.
Payoff = Callable[[Floats, Integers], Floats]


@dataclass(frozen=True)
class Selection:
    """The winner of each window. `candidate` is −1, and the forecasts NaN, where there was none."""

    candidate: Integers
    size: Integers
    forecasts: Floats  # window × day, validation days first


def positions_from(forecasts: Floats) -> Floats:
    """Buy on a forecast rise, else sell; stay out where there is no forecast."""
    return np.where(forecasts > 0, 1.0, np.where(np.isnan(forecasts), 0.0, -1.0))


def select(candidates: Candidates, payoff: Payoff, validation_origins: Integers) -> Selection:
    """Pick per window by validation payoff; on a tie the smaller, then the earlier candidate."""
    forecasts = candidates.forecasts[..., : validation_origins.shape[1]]
    daily = payoff(positions_from(forecasts), validation_origins[:, None, :])
    eligible = ~np.isnan(forecasts).all(axis=2)
    totals = np.where(eligible, daily.sum(axis=2), -np.inf)
    slack = _TIE * np.abs(daily).sum(axis=2).max(axis=1, keepdims=True)
    best = eligible & (totals >= totals.max(axis=1, keepdims=True) - slack)
    winner = np.where(best, candidates.sizes, np.inf).argmin(axis=1)
    windows = np.arange(len(winner))
    return Selection(
        np.where(np.any(eligible, axis=1), winner, -1),
        candidates.sizes[windows, winner],
        candidates.forecasts[windows, winner],
    )


def as_candidates(selections: Sequence[Selection]) -> Candidates:
    """Winners as rivals in their turn, as in X+Simple. The earlier one wins a tie."""
    forecasts = np.stack([selection.forecasts for selection in selections], axis=1)
    return Candidates(forecasts, np.zeros(forecasts.shape[:2], dtype=np.int64))
