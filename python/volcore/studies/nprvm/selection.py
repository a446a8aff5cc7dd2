"""The study's rule for choosing what to trade: the best payoff on each window's validation days."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.studies.nprvm.family import Candidates
from volcore.trading.signals import positions_from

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


@dataclass(frozen=True)
class Choices:
    """One strategy over consecutive test days.

    `labels` and `sizes` have one entry per window, and none if there was nothing to choose.
    """

    forecasts: Floats  # NaN where there is none
    labels: Sequence[str | None] = ()
    sizes: Sequence[int] = ()


def choose(
    strategies: Mapping[str, Sequence[str]],
    candidates: Mapping[str, Candidates],
    labels: Mapping[str, Sequence[str]],
    payoff: Payoff,
    validation_origins: Integers,
    test_days: int,
) -> dict[str, Choices]:
    """Each strategy is one model, or whichever of several did better in validation."""
    winners = {name: select(each, payoff, validation_origins) for name, each in candidates.items()}

    def choices_of(selection: Selection, rivals: Sequence[str]) -> Choices:
        forecasts = selection.forecasts[:, validation_origins.shape[1] :].ravel()[:test_days]
        picked = np.array([*rivals, None])[selection.candidate].tolist()  # −1 picks None
        sizes = np.where(selection.candidate >= 0, selection.size, 0)
        return Choices(forecasts, picked, sizes.tolist())

    chosen = {}
    for strategy, parts in strategies.items():
        if len(parts) == 1:
            chosen[strategy] = choices_of(winners[strategy], labels[strategy])
        else:
            parts = parts[::-1]  # in X+Simple, Simple is the sparser and wins a tie
            forecasts = np.stack([winners[part].forecasts for part in parts], axis=1)
            rivals = Candidates(forecasts, np.zeros(forecasts.shape[:2], np.int64))
            chosen[strategy] = choices_of(select(rivals, payoff, validation_origins), parts)
    return chosen
