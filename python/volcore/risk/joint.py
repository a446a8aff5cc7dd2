"""Many series on the one calendar that a portfolio is marked on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.data.halts import is_hidden
from volcore.data.history import History
from volcore.data.universe import calendar_of
from volcore.engine.table import Block
from volcore.errors import InputError
from volcore.wording import in_words

_SEVEN_DAYS = 300  # periods a year, above which a series trades at weekends


@dataclass(frozen=True)
class JointReturns:
    """Day × series log returns, NaN where a series has none.

    `values` holds the histories' `returns`, and `moves` their `moves`. Unless all the series trade
    at weekends, a weekend's returns count with Monday's.
    """

    dates: Dates
    values: Floats
    moves: Floats
    periods_per_year: float

    @classmethod
    def of(cls, histories: Sequence[History]) -> "JointReturns":
        dates = joint_calendar(histories)
        values, moves = np.full((2, len(histories), len(dates)), np.nan)
        for column, history in enumerate(histories):
            traded = ~is_hidden(history)
            rows = np.searchsorted(dates, history.dates[traded])
            values[column, rows] = np.bincount(rows, history.returns[traded])[rows]
            moves[column, rows] = np.bincount(rows, history.moves[traded])[rows]
        return cls(dates, values.T, moves.T, min(h.periods_per_year for h in histories))

    def listed(self) -> Flags:
        """Day × series: from its first return to its last."""
        known = ~np.isnan(self.values)
        return np.maximum.accumulate(known) & np.maximum.accumulate(known[::-1])[::-1]

    def sums_ahead(self, origins: Integers, horizon: int) -> Floats:
        """Origin × series: the return over the next days. A price that is not quoted stands."""
        first = origins.min()
        totals = np.nancumsum(self.moves[first:], axis=0)
        totals = np.vstack([totals, np.full((horizon, totals.shape[1]), np.nan)])
        return totals[origins - first + horizon] - totals[origins - first]

    def forecasts(self, blocks: Sequence[Block], days: Integers, horizon: int) -> Floats:
        """Day × series: the latest annualised forecast by then, NaN before a series' first."""
        result = np.full((len(days), len(blocks)), np.nan)
        for column, block in zip(result.T, blocks, strict=True):
            rows = self.latest_origins(block, days)
            values = block.forecast.value[:, block.target.horizons.index(horizon)]
            column[rows >= 0] = values[rows[rows >= 0]]
        return result

    def latest_origins(self, block: Block, days: Integers) -> Integers:
        """As the block counts them, and so negative before its first."""
        return np.searchsorted(block.history.dates, self.dates[days], "right") - 1 - block.first


def joint_calendar(histories: Sequence[History]) -> Dates:
    periods = sorted({history.period for history in histories})
    if len(periods) > 1:
        kinds = in_words([f"a {period}" for period in periods])
        raise InputError(f"Series cannot be joined whose rows are {kinds} apart.")
    dates = calendar_of(histories)
    if periods != ["day"] or all(h.periods_per_year > _SEVEN_DAYS for h in histories):
        return dates
    return np.union1d(dates[np.is_busday(dates)], dates[-1:])
