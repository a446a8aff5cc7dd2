"""When models are fitted, and which rows each fit sees and forecasts from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.errors import InputError


@dataclass(frozen=True)
class Window:
    """Rows of one series: train on `start` … `cutoff`, then forecast from `first` … `stop` − 1.

    `first` is the cut-off itself, or the next row if the series did not trade on the cut-off date.
    """

    start: int
    cutoff: int
    first: int
    stop: int

    def training(self, history: History) -> History:
        return history[self.start : self.cutoff + 1]


@dataclass(frozen=True)
class Schedule:
    """All series share the calendar dates `cutoffs`, and are forecast from every day after.

    Each fit sees the last `train_days` rows through its cut-off (None: all of them). A series joins
    at the first cut-off that gives it `min_days` rows.
    """

    cutoffs: Dates
    train_days: int | None = None
    min_days: int = 100

    def training(self, history: History, refit: int) -> History:
        rows = history.rows_through(self.cutoffs[refit])
        return history[self._start(rows) : rows]

    def past(self, universe: Universe, refit: int) -> Universe:
        """The training spans of all the series that have joined."""
        spans = [self.training(history, refit) for history in universe.histories]
        return replace(universe, histories=[span for span in spans if len(span) >= self.min_days])

    def windows(self, history: History) -> dict[int, Window]:
        """The series' rows for each refit that it takes part in."""
        seen = np.searchsorted(history.dates, self.cutoffs, side="right").tolist()
        firsts = np.searchsorted(history.dates, self.cutoffs).tolist()
        stops = [*firsts[1:], len(history)]
        return {
            refit: Window(self._start(rows), rows - 1, first, stop)
            for refit, (rows, first, stop) in enumerate(zip(seen, firsts, stops, strict=True))
            if rows >= self.min_days and first < stop
        }

    def _start(self, rows: int) -> int:
        return max(rows - (self.train_days or rows), 0)


class LastDay(Schedule):
    """One cut-off, on the data's last date. A series that ends sooner has its own last day."""

    def windows(self, history: History) -> dict[int, Window]:
        rows = len(history)
        return {0: Window(self._start(rows), rows - 1, rows - 1, rows)}


def first_day(dates: Dates, test_start: object) -> int:
    """The row at which a test starts."""
    try:
        start = np.datetime64(pd.Timestamp(str(test_start)).date())
    except ValueError as error:
        raise InputError(
            f"The test start {test_start!r} is not a date such as 2020-01-31."
        ) from error
    if start > dates[-1]:
        raise InputError(f"The test cannot start on {start}: the data ends {dates[-1]}.")
    return int(np.searchsorted(dates, start))
