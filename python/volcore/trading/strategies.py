"""From every candidate's forecasts to what each strategy called on the test days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.models.family import Candidates
from volcore.trading.selection import Payoff, Selection, as_candidates, positions_from, select


@dataclass(frozen=True)
class Record:
    """One strategy over consecutive test days.

    `choices` and `sizes` have one entry per window, and none if there was nothing to choose.
    """

    forecasts: Floats  # NaN where there is none
    choices: Sequence[str | None] = ()
    sizes: Sequence[int] = ()

    @property
    def positions(self) -> Floats:
        return positions_from(self.forecasts)


def choose(
    strategies: Mapping[str, Sequence[str]],
    candidates: Mapping[str, Candidates],
    labels: Mapping[str, Sequence[str]],
    payoff: Payoff,
    validation_origins: Integers,
    test_days: int,
) -> dict[str, Record]:
    """Each strategy is one model, or whichever of several did better in validation."""
    winners = {name: select(each, payoff, validation_origins) for name, each in candidates.items()}

    def record(selection: Selection, rivals: Sequence[str]) -> Record:
        forecasts = selection.forecasts[:, validation_origins.shape[1] :].ravel()[:test_days]
        choices = [rivals[index] if index >= 0 else None for index in selection.candidate]
        sizes = np.where(selection.candidate >= 0, selection.size, 0)
        return Record(forecasts, choices, sizes.tolist())

    records = {}
    for strategy, parts in strategies.items():
        if len(parts) == 1:
            records[strategy] = record(winners[strategy], labels[strategy])
        else:
            parts = parts[::-1]  # in X+Simple, Simple is the sparser and wins a tie
            rivals = as_candidates([winners[part] for part in parts])
            records[strategy] = record(select(rivals, payoff, validation_origins), parts)
    return records
