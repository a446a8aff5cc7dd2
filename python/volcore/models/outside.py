"""Outside inputs, such as implied volatility, as predictors of log variance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError


@dataclass(frozen=True)
class OutsideInput:
    """One that was positive throughout training enters by its log, any other as it is.

    Either way it is standardised, so its units do not matter.
    """

    name: str
    floor: float  # positive where the log is taken
    mean: float
    spread: float

    @classmethod
    def fit(cls, history: History, name: str) -> OutsideInput:
        values = history.fields.get(name)
        if values is None or np.isnan(values).all():
            raise InputError(f"The input {name!r} has no value in the training span.")
        values = values[~np.isnan(values)]
        floor = values.min() / 2
        values = np.log(values) if floor > 0 else values
        return cls(name, floor, values.mean(), values.std() if np.ptp(values) else np.inf)

    def column(self, history: History) -> Floats:
        """NaN where the input has no value."""
        values = history.fields[self.name]
        if self.floor > 0:
            values = np.log(np.maximum(values, self.floor))
        return (values - self.mean) / self.spread
