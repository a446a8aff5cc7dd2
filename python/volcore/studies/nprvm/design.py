"""The protocol's settings, and its windows: train, validate, test, and shift by the test span."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from volcore.arrays import Integers
from volcore.data.history import History
from volcore.engine.schedule import Window
from volcore.errors import InputError, require_days
from volcore.models.target import Target
from volcore.studies.nprvm.kernel_family import STUDY_CUTS, study_widths
from volcore.studies.nprvm.rivals.symbols import MAX_SYMBOLS


class DesignKeywords(TypedDict, total=False):
    """The fields of `Design`, for the signatures that take them."""

    train: int
    validation: int
    test: int
    dimension: int
    embedding_delay: int
    cuts: Sequence[float]
    widths: Sequence[float] | None
    symbols: int
    seed: int


@dataclass(frozen=True)
class Design:
    """Spans are in days. `widths` are values of s² for inputs of unit variance."""

    train: int = 500
    validation: int = 125
    test: int = 5
    dimension: int = 10
    embedding_delay: int = 1
    cuts: Sequence[float] = STUDY_CUTS
    widths: Sequence[float] | None = None
    seed: int = 0
    symbols: int = 2  # that the quantised models read

    def __post_init__(self) -> None:
        for name, least in {"train": 2, "validation": 1, "test": 1}.items():
            if getattr(self, name) < least:
                raise InputError(f"{name} must be at least {least}, not {getattr(self, name)}.")
        for name in ("train", "validation", "test", "dimension", "embedding_delay"):
            require_days(name, getattr(self, name))
        if self.symbols not in range(2, MAX_SYMBOLS + 1):
            raise InputError(f"symbols must be from 2 to {MAX_SYMBOLS}, not {self.symbols}.")
        if min(*self.lags, len(self.cuts), len(self.nprvm_widths)) < 1:
            raise InputError(
                "dimension and embedding_delay must be at least 1, with a cut and a width."
            )

    @property
    def lags(self) -> tuple[int, int]:
        return self.dimension, self.embedding_delay

    @property
    def lookback(self) -> int:
        """How many changes the first training input needs."""
        return (self.dimension - 1) * self.embedding_delay + 1

    @property
    def nprvm_widths(self) -> Sequence[float]:
        return study_widths(self.dimension) if self.widths is None else self.widths

    @property
    def fewer_widths(self) -> Sequence[float]:
        """For NPRVM's relatives, which cost more to fit: the study's two middle widths."""
        return self.nprvm_widths[1:3] if self.widths is None else self.widths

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
