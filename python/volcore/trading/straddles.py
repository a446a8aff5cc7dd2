"""One straddle a day, from its opening to its close: all that trading needs to know of prices."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.trading.black import DAYS_PER_YEAR, black_delta, black_price

MODELLED_LIFE = 30  # calendar days, as in a VIX-style index
_LONGEST_HOLIDAY = np.timedelta64(12, "D")


class Status(StrEnum):
    """What became of a day's trade."""

    OK = "ok"
    MODELLED = "modelled"
    UNQUOTED = "estimated: no bid and ask"
    LATE = "estimated: closed at a later quote"
    SETTLED = "estimated: settled at expiry"
    UNHEDGED = "estimated: no underlying price to hedge at"
    OPEN = "open"
    NO_STRADDLE = "skipped: no straddle is quoted"
    ADJUSTED = "skipped: contracts were adjusted"
    NO_FORECAST = "skipped: no forecast"
    IN_SAMPLE = "skipped: in-sample"


@dataclass(frozen=True)
class Straddles:
    """Row t is the long straddle opened at the close of `dates[t]`.

    Prices are mids for one call and one put, NaN where there is none. A spread is the distance from
    the mid to the ask.
    """

    dates: Dates
    expiry: Dates
    strike: Floats
    years: Floats  # to expiry
    spot: Floats
    implied: Floats
    entry: Floats
    entry_spread: Floats
    exit: Floats
    exit_spread: Floats
    held: Integers  # rows until the outcome is known
    hedge: Floats  # what a delta hedge in the underlying gains meanwhile
    kept: Flags  # the next row opens the very contract that this one closes
    status: NDArray[np.object_]
    modelled: bool = False

    @property
    def closed(self) -> Flags:
        return ~np.isnan(self.exit)

    @property
    def returns(self) -> Floats:
        """Before costs. NaN where the trade was skipped or is open."""
        return self.exit / self.entry - 1

    def __len__(self) -> int:
        return len(self.dates)

    def since(self, row: int) -> Straddles:
        arrays = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "modelled"}
        return replace(self, **{name: array[row:] for name, array in arrays.items()})

    def skipping(self, adjusted: Dates) -> Straddles:
        """Without the trades that are held into any of these dates."""
        events = np.searchsorted(np.sort(adjusted), self.dates, side="right")
        rows, last = np.arange(len(self)), len(self) - 1
        tomorrow = events[np.minimum(rows + 1, last)] > events
        hit = (events[np.minimum(rows + self.held, last)] > events) & ~np.isnan(self.entry)
        return replace(
            self,
            exit=np.where(hit, np.nan, self.exit),
            kept=self.kept & ~tomorrow & ~np.append(tomorrow[1:], False),
            status=np.where(hit, Status.ADJUSTED.value, self.status),
        )


def before_holes(dates: Dates) -> Flags:
    """The rows after which the data has a gap too long for a holiday."""
    return np.diff(dates, append=dates[-1]) > _LONGEST_HOLIDAY


def hedge_gain(
    implied: Floats, forward: Floats, strike: Floats, years: Floats, spot_return: Floats
) -> Floats:
    """What is gained by selling a straddle's delta in the underlying."""
    return -(2 * black_delta(implied, forward, strike, years) - 1) * forward * spot_return


def modelled_straddles(spot: pd.Series, implied: pd.Series) -> Straddles:
    """Struck at the spot and priced at the implied volatility, on the dates that the two share."""
    dates = spot.index.to_numpy().astype("datetime64[D]")
    strike, volatility = spot.to_numpy(), implied.to_numpy()
    next_spot, next_volatility = spot.shift(-1).to_numpy(), implied.shift(-1).to_numpy()
    elapsed = np.diff(dates, append=dates[-1]).astype(float)
    years = np.full(len(dates), MODELLED_LIFE / DAYS_PER_YEAR)
    left = years - elapsed / DAYS_PER_YEAR
    legs = np.array([[True], [False]])
    status = np.where(left > 0, Status.MODELLED, Status.NO_STRADDLE).astype(object)
    status[(left > 0) & before_holes(dates)] = Status.LATE.value
    status[-1] = Status.OPEN.value
    return Straddles(
        dates=dates,
        expiry=dates + np.timedelta64(MODELLED_LIFE, "D"),
        strike=strike,
        years=years,
        spot=strike,
        implied=volatility,
        entry=black_price(volatility, strike, strike, years, legs).sum(axis=0),
        entry_spread=np.zeros(len(dates)),
        exit=black_price(
            next_volatility, next_spot, strike, np.where(left > 0, left, np.nan), legs
        ).sum(axis=0),
        exit_spread=np.zeros(len(dates)),
        held=np.ones(len(dates), np.int64),
        hedge=hedge_gain(volatility, strike, strike, years, next_spot / strike - 1),
        kept=np.zeros(len(dates), bool),
        status=status,
        modelled=True,
    )
