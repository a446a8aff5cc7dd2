"""The engine for the NPRVM study's protocol: train, validate, test, and shift by the test span."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from volcore.arrays import Integers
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

    def origins(self, history: History, target: Target) -> Integers:
        """The row of each window × day in `Candidates`. The last window's may pass the end."""
        cutoffs = np.array([window.cutoff for window in self.windows(history, target)])
        return cutoffs[:, None] + np.arange(self.validation + self.test)


def forecast_candidates(
    families: Sequence[Family],
    history: History,
    target: Target,
    spans: SlidingWindows,
    jobs: Jobs = None,
) -> list[Candidates]:
    """Each family's forecasts for the validation and test days of every window."""
    windows = spans.windows(history, target)
    runs = [windows[i : i + WINDOWS_PER_TASK] for i in range(0, len(windows), WINDOWS_PER_TASK)]
    days = spans.validation + spans.test
    tasks = [
        partial(_forecast_run, family, history[: run[-1].stop], target, run, days)
        for family in families
        for run in runs
    ]
    parts = run_tasks(tasks, jobs)
    return [_joined(parts[i : i + len(runs)]) for i in range(0, len(parts), len(runs))]


def _forecast_run(
    family: Family, history: History, target: Target, windows: Sequence[Window], days: int
) -> Candidates:
    candidates = Candidates.blank(windows, len(family.labels), days)
    family.forecast_windows(history, target, windows, candidates)
    return candidates


def _joined(parts: Sequence[Candidates]) -> Candidates:
    return Candidates(
        np.concatenate([part.forecasts for part in parts]),
        np.concatenate([part.sizes for part in parts]),
    )
