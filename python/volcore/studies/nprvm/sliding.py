"""The protocol's own engine. It hands a family a run of windows, so that they share matrices."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.engine.executors import Jobs, run_tasks
from volcore.engine.schedule import Window
from volcore.models.target import Target
from volcore.studies.nprvm.design import Design
from volcore.studies.nprvm.family import Candidates, Family

WINDOWS_PER_TASK = 64


def forecast_candidates(
    models: Mapping[str, Sequence[Family]],
    history: History,
    target: Target,
    design: Design,
    jobs: Jobs = None,
) -> dict[str, Candidates]:
    """Forecasts for the validation and test days of every window, by each model's families."""
    windows = design.windows(history, target)
    days = design.validation + design.test
    results, tasks, places = {}, [], []
    for name, families in models.items():
        edges = [0, *accumulate(len(family.labels) for family in families)]
        results[name] = Candidates.blank(windows, edges[-1], days)
        for family, columns in zip(families, pairwise(edges), strict=True):
            for first in range(0, len(windows), WINDOWS_PER_TASK):
                run = windows[first : first + WINDOWS_PER_TASK]
                known = history[: run[-1].stop]
                tasks.append(partial(_forecast_run, family, known, target, run, days))
                places.append((name, (slice(first, first + len(run)), slice(*columns))))
    for (name, place), part in zip(places, run_tasks(tasks, jobs), strict=True):
        results[name].forecasts[place] = part.forecasts
        results[name].sizes[place] = part.sizes
    return results


def daily_candidates(forecasts: Sequence[Floats], cutoffs: Integers, days: int) -> Candidates:
    """Rivals that need no fitting, each given as its forecast from every row."""
    padded = np.pad(forecasts, ((0, 0), (0, days)), constant_values=np.nan)
    by_window = padded[:, cutoffs[:, None] + np.arange(days)].swapaxes(0, 1)
    return Candidates(by_window, np.zeros(by_window.shape[:2], np.int64))


def _forecast_run(
    family: Family, history: History, target: Target, windows: Sequence[Window], days: int
) -> Candidates:
    candidates = Candidates.blank(windows, len(family.labels), days)
    family.forecast_windows(history, target, windows, candidates)
    return candidates
