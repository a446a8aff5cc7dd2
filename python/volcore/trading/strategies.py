"""From every candidate's forecasts to what each strategy did on the test days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.models.family import Candidates
from volcore.trading.selection import Payoff, Selection, as_candidates, positions_from, select


@dataclass(frozen=True)
class Record:
    """One strategy over consecutive test days. `choices` and `sizes` have one entry per window."""

    origins: Integers
    forecasts: Floats  # NaN where no candidate could be fitted
    payoffs: Floats  # NaN where not yet known
    choices: Sequence[str | None]
    sizes: Integers

    @property
    def positions(self) -> Floats:
        return positions_from(self.forecasts)


def run_strategies(
    strategies: Sequence[str],
    candidates: Mapping[str, Candidates],
    labels: Mapping[str, Sequence[str]],
    payoff: Payoff,
    validation_origins: Integers,
    test_origins: Integers,
) -> dict[str, Record]:
    """A strategy is a model's name, or `a+b`: whichever of those did better in validation."""
    winners = {name: select(each, payoff, validation_origins) for name, each in candidates.items()}

    def record(selection: Selection, rivals: Sequence[str]) -> Record:
        test_days = selection.forecasts[:, validation_origins.shape[1] :]
        forecasts = test_days.ravel()[: len(test_origins)]
        choices = [rivals[index] if index >= 0 else None for index in selection.candidate]
        payoffs = payoff(positions_from(forecasts), test_origins)
        sizes = np.where(selection.candidate >= 0, selection.size, 0)
        return Record(test_origins, forecasts, payoffs, choices, sizes)

    records = {}
    for strategy in strategies:
        if strategy in winners:
            records[strategy] = record(winners[strategy], labels[strategy])
        else:
            parts = strategy.split("+")[::-1]  # in X+Simple, Simple is the sparser and wins a tie
            rivals = as_candidates([winners[part] for part in parts])
            records[strategy] = record(select(rivals, payoff, validation_origins), parts)
    return records
