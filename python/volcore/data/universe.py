"""Everything that a model may read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.data.history import History


def _no_events() -> pd.DataFrame:
    return pd.DataFrame({"series": [], "date": pd.DatetimeIndex([]), "timing": []})


@dataclass(frozen=True, eq=False)
class Universe:
    """All the series of a run. `inputs` names the outside inputs among their fields.

    `events` holds dates that are announced ahead, and so may lie past the data: a row has `series`
    (empty if it is for all), `date` and `timing` (`before open`, `during`, `after close` or empty).
    `implied` is date × name, in annualised decimals: a column for each series that has its own, or
    one column of another name for the market. With `alone`, no series informs another's forecast.
    """

    histories: Sequence[History]
    inputs: tuple[str, ...] = ()
    events: pd.DataFrame = field(default_factory=_no_events)
    implied: pd.DataFrame | None = None
    alone: bool = False

    def frame(self) -> pd.DataFrame:
        """The values as date × series, NaN where a series has no row."""
        return pd.DataFrame({h.name: pd.Series(h.values, h.dates) for h in self.histories})


def calendar_of(histories: Sequence[History]) -> Dates:
    """Every date on which some series has a row."""
    return np.unique(np.concatenate([history.dates for history in histories]))
