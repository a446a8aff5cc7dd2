"""A model's record: its errors at the latest origins whose outcome is known.

It is that of the fit in use: first its forecasts over the end of its own training span, then those
that it has made since. So a contest has, at each refit, the very record that `forecast` has on
that day, and for a model that fits nothing it has it on every day.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from volcore.arrays import Floats
from volcore.engine.table import Block
from volcore.models.target import shifted
from volcore.volatility import exponential_mean

RECORD_DAYS = 2000
_COLLAPSED, _USUAL_DECAY = 0.2, 0.995


class ErrorRecord(NamedTuple):
    """As the core takes it: sorted errors to begin with, and each origin's gain and loss."""

    opening: Floats
    entering: Floats
    leaving: Floats

    @classmethod
    def of(cls, errors: Floats, origins: int, horizon: int) -> "ErrorRecord":
        """At the last `origins` rows. Row t's error becomes known on row t + `horizon`."""
        before = len(errors) - origins
        errors = np.concatenate([np.full(max(RECORD_DAYS + 1 - before, 0), np.nan), errors])
        errors = errors[-(RECORD_DAYS + 1 + origins) :]
        known = RECORD_DAYS + 1 - horizon
        opening = np.sort(errors[:known])
        opening = opening[: opening.searchsorted(np.nan)]
        return cls(opening, errors[known : known + origins], errors[:origins])


class Track(NamedTuple):
    """One fit's forecasts from some `rows` of the history. The last are the block's `origins`."""

    rows: slice
    origins: slice
    forecasts: Floats

    @property
    def length(self) -> int:
        return self.origins.stop - self.origins.start


def tracks(block: Block) -> Iterator[Track]:
    stop = 0
    for stint in block.stints:
        start, stop = stop, stop + stint.origins
        forecasts = np.concatenate([stint.earlier(), block.forecast.value[start:stop]])
        rows = slice(block.first + stop - len(forecasts), block.first + stop)
        yield Track(rows, slice(start, stop), forecasts)


class Outcomes(NamedTuple):
    """What followed each row at one horizon, and the forecast under which one has collapsed."""

    values: Floats
    floors: Floats

    @classmethod
    def of(cls, values: Floats, horizon: int) -> "Outcomes":
        usual = exponential_mean(shifted(np.abs(values), -horizon), _USUAL_DECAY)
        return cls(values, _COLLAPSED * np.nan_to_num(usual))

    def per_unit(self, forecasts: Floats, rows: slice) -> Floats:
        """NaN where the forecast has collapsed, as in a halt: that says nothing of other days."""
        return self.values[rows] / np.where(forecasts > self.floors[rows], forecasts, np.nan)
