"""A model's forecasts for some series, over the last days and up to tonight's published ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from volcore.arrays import Dates
from volcore.data.history import History
from volcore.engine.executors import Jobs
from volcore.engine.problem import Problem, require_a_reader
from volcore.engine.run import Entrant, run
from volcore.engine.schedule import LastDay, Schedule, Window
from volcore.engine.table import Block
from volcore.models import registry
from volcore.models.protocol import Model


@dataclass(frozen=True)
class Nightly(Schedule):
    """For the series in `names` alone. Each is also fitted on its own last day, however young."""

    names: frozenset[str] = frozenset()

    def windows(self, history: History) -> dict[int, Window]:
        if history.name not in self.names:
            return {}
        tonight = LastDay(self.cutoffs, self.train_days).windows(history)[0]
        windows = super().windows(history)
        if 0 in windows:  # on a holiday, the forecast of the day before stands
            windows[0] = replace(windows[0], first=windows[0].cutoff)
        earlier = {
            refit: replace(window, stop=min(window.stop, tonight.first))
            for refit, window in windows.items()
            if window.first < tonight.first
        }
        return earlier | {len(self.cutoffs) - 1: tonight}


def nightly_forecasts(
    problem: Problem,
    model: str | Path | Model | None,
    names: Sequence[str],
    dates: Dates,
    train_days: int | None,
    seed: int,
    jobs: Jobs,
) -> tuple[list[Block], Entrant]:
    """Blocks in the order of `names`, from the first of `dates`. Refits count back from the last.

    The problem's other series are not forecast, but a model may read them.
    """
    universe = problem.universe
    if model is None:
        model = registry.default_model(universe.histories, problem.target, has_inputs=False)
    built = registry.build(model, seed=seed)
    require_a_reader(universe, [built])
    cutoffs = np.union1d(dates[:1], dates[:: -registry.refit_days(built.name)])
    entrant = Entrant(built, Nightly(cutoffs, train_days, names=frozenset(names)))
    blocks = {
        b.history.name: b for chunk in run([entrant], universe, problem.target, jobs) for b in chunk
    }
    return [blocks[name] for name in names], entrant
