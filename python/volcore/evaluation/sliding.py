"""The engine for the NPRVM study's protocol: train, validate, test, and shift by the test span."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.errors import InputError
from volcore.evaluation.tasks import Jobs, run_tasks
from volcore.models.family import Candidates, Family
from volcore.models.protocol import Window
from volcore.models.target import Target

WINDOWS_PER_TASK = 64


@dataclass(frozen=True)
class SlidingWindows:
    """Spans in days. `lookback` is how many changes the first training input needs."""

    train: int = 500
    validation: int = 125
    test: int = 5
    lookback: int = 10

    def __post_init__(self) -> None:
        for name, least in {"train": 2, "validation": 1, "test": 1, "lookback": 1}.items():
            if getattr(self, name) < least:
                raise InputError(f"{name} must be at least {least}, not {getattr(self, name)}.")

    def first_test_origin(self, history: History, target: Target) -> int:
        return target.warm_up(history) + self.lookback + self.train + self.validation

    def windows(self, history: History, target: Target) -> list[Window]:
        """Each holds `train` labelled days. The last reaches the final row, and so tomorrow."""
        first_test = self.first_test_origin(history, target)
        windows = []
        for start in range(0, len(history) - first_test, self.test):
            cutoff = start + first_test - self.validation
            stop = min(start + first_test + self.test, len(history))
            windows.append(Window(start, cutoff, cutoff, stop))
        return windows

    def validation_origins(self, history: History, target: Target) -> Integers:
        """The row of each window × validation day."""
        cutoffs = np.array([window.cutoff for window in self.windows(history, target)])
        return cutoffs[:, None] + np.arange(self.validation)


def forecast_candidates(
    models: Mapping[str, Sequence[Family]],
    history: History,
    target: Target,
    spans: SlidingWindows,
    jobs: Jobs = None,
) -> dict[str, Candidates]:
    """Forecasts for the validation and test days of every window, by each model's families."""
    windows = spans.windows(history, target)
    days = spans.validation + spans.test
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
