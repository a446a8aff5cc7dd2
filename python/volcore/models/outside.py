"""Outside inputs, such as implied volatility, as predictors of log variance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError


@dataclass(frozen=True)
class OutsideInputs:
    """An input that was positive throughout training enters by its log, any other as it is.

    Either way it is standardised, so its units do not matter.
    """

    inputs: tuple[_Input, ...]

    @classmethod
    def fit(cls, history: History, names: Sequence[str]) -> OutsideInputs:
        inputs = []
        for name in names:
            values = _known(history, name)
            floor = values.min() / 2
            values = np.log(values) if floor > 0 else values
            spread = values.std() if np.ptp(values) else np.inf
            inputs.append(_Input(name, floor, values.mean(), spread))
        return cls(tuple(inputs))

    def columns(self, history: History) -> list[Floats]:
        """NaN where an input has no value."""
        return [each.standardised(history.fields[each.name]) for each in self.inputs]


@dataclass(frozen=True)
class _Input:
    name: str
    floor: float  # positive where the log is taken
    mean: float
    spread: float

    def standardised(self, values: Floats) -> Floats:
        if self.floor > 0:
            values = np.log(np.maximum(values, self.floor))
        return (values - self.mean) / self.spread


def _known(history: History, name: str) -> Floats:
    values = history.fields.get(name)
    if values is None or np.isnan(values).all():
        raise InputError(f"The input {name!r} has no value in the training span.")
    return values[~np.isnan(values)]
