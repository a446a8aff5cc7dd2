"""Outside inputs, laid on each series' own days. A bad or a stale value is not used."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats
from volcore.data.history import History
from volcore.data.panel import BAR_PRICES
from volcore.data.reading import Finding
from volcore.errors import InputError

_MISSING_CODES = [-99.99, -999, -999.99, -9999, -99999, -999999]
_ABSURD = 50  # times the recent median size
_RECENT_VALUES, _GRACE_DAYS = 21, 7
_MONTH, _FOR_EVER = 31, 100_000  # days


class _Column(NamedTuple):
    """Each value holds from its date through `expiries`."""

    name: str
    dates: Dates
    expiries: Dates
    values: Floats


class OutsideColumns:
    """Each series gets its own if they are named after `series`, and otherwise all of them.

    `names` are the fields that they become, which avoid the panel's `fields` and a bar's.
    """

    def __init__(self, frame: pd.DataFrame, series: Iterable[str], fields: Iterable[str]) -> None:
        self.findings: list[Finding] = []
        self._columns = {name: self._usable(frame[name].dropna()) for name in frame.columns}
        self._per_series = set(frame.columns) <= set(series)
        taken = {name: f"input {name}" for name in (*fields, *BAR_PRICES, "volume")}
        renamed = frame.rename(columns=taken).columns
        self.names: tuple[str, ...] = ("input",) if self._per_series else tuple(renamed)

    def joined_to(self, history: History) -> History:
        """Each day takes an input's latest value, or NaN if the next one is overdue."""
        fields = dict(history.fields)
        for name, column in zip(self.names, self._columns_of(history), strict=True):
            latest = np.searchsorted(column.dates, history.dates, "right") - 1
            is_known = (latest >= 0) & (history.dates <= column.expiries[latest])
            if not is_known.any():
                raise InputError(f"The input {column.name!r} has no value on its dates.")
            fields[name] = np.where(is_known, column.values[latest], np.nan)
        return replace(history, fields=fields)

    def last_covered(self, history: History) -> np.datetime64:
        """The series' last date, or the sooner one on which an input stops for good."""
        ends = [
            c.dates[-1] for c in self._columns_of(history) if c.expiries[-1] < history.dates[-1]
        ]
        return min(ends, default=history.dates[-1])

    def lapses(self, until: np.datetime64) -> Iterator[Finding]:
        for column in self._columns.values():
            following = np.append(column.dates[1:], until + 1)[: len(column.dates)]
            for date in column.dates[column.expiries < np.minimum(following - 1, until)]:
                detail = f"the input {column.name!r} stops here, and is not used until it resumes"
                yield Finding("stale input", "dropped", detail, date=date)

    def _columns_of(self, history: History) -> list[_Column]:
        names = [history.name] if self._per_series else list(self._columns)
        for name in names:
            if name not in self._columns or not len(self._columns[name].dates):
                raise InputError(f"The input {name!r} has no value on its dates.")
        return [self._columns[name] for name in names]

    def _usable(self, column: pd.Series) -> _Column:
        """A value is bad if it is a code for none, or cannot belong with those before it."""
        name, coded = str(column.name), column.isin(_MISSING_CODES)
        recent = column.mask(coded).rolling(_RECENT_VALUES, min_periods=5)
        usual, low = recent.median().shift(), recent.quantile(0.25).shift()
        positive = (column[~coded] > 0).expanding(_RECENT_VALUES).mean().reindex(column.index)
        # A volatility is such a level, and a return or a flag is not.
        is_a_level = (positive > 0.95) & (low > usual / 2)
        bad = coded | (is_a_level & ((column <= 0) | (column > _ABSURD * usual)))
        dates = column.index.to_numpy().astype("datetime64[D]")
        for date, value in zip(dates[bad], column[bad], strict=True):
            detail = f"{value:g} is no value of the input {name!r}"
            self.findings.append(Finding("bad input", "dropped", detail, date=date))
        return _Column(name, dates[~bad], _expiries(dates[~bad]), column[~bad].to_numpy(float))


def _expiries(dates: Dates) -> Dates:
    """An input that comes less often than monthly, such as a policy rate, may list only changes."""
    steps = pd.Series(np.diff(dates, prepend=dates[:1]).astype(int)).rolling(_RECENT_VALUES, 5)
    days = (steps.max() + _GRACE_DAYS).where(steps.median() <= _MONTH, _FOR_EVER)
    return dates + days.to_numpy(int).astype("timedelta64[D]")
