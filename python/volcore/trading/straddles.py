"""The straddle that could be opened on each day, to its close: all that trading needs of prices."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.trading.black import DAYS_PER_YEAR, black_delta, straddle_price
from volcore.trading.quotes import spans

SHOCK = 7  # daily standard deviations: the jump that a record of calm days may have missed
_SESSIONS_PER_YEAR = 252
_POINT = 0.01  # of volatility
LONG_WEEKEND = np.timedelta64(3, "D")
_LONGEST_HOLIDAY = np.timedelta64(12, "D")


class Status(StrEnum):
    """What became of a day's trade."""

    OK = "ok"
    MODELLED = "modelled"
    UNQUOTED = "estimated: no bid and ask"
    LATE = "estimated: closed at a later quote"
    SETTLED = "estimated: settled at expiry"
    OPEN = "open"
    NO_STRADDLE = "skipped: no straddle is quoted"
    ADJUSTED = "skipped: contracts were adjusted"
    NO_FORECAST = "skipped: no forecast"
    IN_SAMPLE = "skipped: in-sample"
    FLAT = "skipped: flat zone"
    BUSY = "skipped: a trade is still open"


@dataclass(frozen=True)
class Straddles:
    """Row t is the long straddle opened at the close of `dates[t]`.

    Prices are mids for one call and one put, NaN where there is none. A spread is the distance from
    the mid to the ask. `marks` has the rows of `trade_days`, with each day's `price`, `spot`,
    `forward` and `implied`, whether it `is_quoted`, and the forward's `bounce` from last trades.
    """

    dates: Dates
    expiry: Dates
    last_day: Dates  # of trading
    strike: Floats
    spot: Floats
    entry_spread: Floats
    exit_spread: Floats
    held: Integers  # rows until the outcome is known; for an open trade, past the last row
    settled: Flags  # at expiry, with no closing trade
    kept: Flags  # the very same contract could be opened on the day that it closes
    status: NDArray[np.object_]
    marks: pd.DataFrame
    rate: float = 0.0
    modelled: bool = False

    def __len__(self) -> int:
        return len(self.dates)

    @cached_property
    def tradable(self) -> Flags:
        return ~np.isin(self.status, [Status.NO_STRADDLE, Status.ADJUSTED])

    @cached_property
    def closed(self) -> Flags:
        return self.tradable & (self.status != Status.OPEN)

    @cached_property
    def entry(self) -> Floats:
        return self._at_entry("price")

    @cached_property
    def implied(self) -> Floats:
        return self._at_entry("implied")

    @cached_property
    def exit(self) -> Floats:
        return np.where(self.closed, self.last("price"), np.nan)

    @property
    def returns(self) -> Floats:
        """Before costs. NaN where the trade was skipped or is open."""
        return self.exit / self.entry - 1

    @property
    def years(self) -> Floats:
        """To expiry."""
        return (self.last_day - self.dates) / np.timedelta64(DAYS_PER_YEAR, "D")

    @property
    def vega(self) -> Floats:
        """The gain from one point of implied volatility."""
        return self._repriced(_POINT / 2, 0) - self._repriced(-_POINT / 2, 0)

    @cached_property
    def shock(self) -> Floats:
        """The gain from a jump of `SHOCK`, as the mean of one up and one down."""
        jump = SHOCK * self.implied / np.sqrt(_SESSIONS_PER_YEAR)
        return (self._repriced(0, jump) + self._repriced(0, -jump)) / 2 - self.entry

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The `marks` after each entry, with what one long straddle gained since the close before.

        `hedge` is the gain from being short its `delta` in the forward, and `interest` is on its
        price. `hedged_before` and `hedged_after` are the value of that hedge at the two closes, and
        `rehedged` is what was traded at the first of them, unless that opened it.
        """
        marks = self.marks
        opened, day = marks["opened"].to_numpy(), marks["day"].to_numpy()
        price, forward, implied = (marks[c].to_numpy() for c in ("price", "forward", "implied"))
        years = (self.last_day[opened] - self.dates[day]) / np.timedelta64(DAYS_PER_YEAR, "D")
        steady = forward - marks["bounce"].to_numpy()
        delta = 2 * black_delta(implied, steady, self.strike[opened], years.clip(0)) - 1
        delta = np.nan_to_num(delta) * np.exp(-self.rate * years)
        now = np.flatnonzero(day > opened)
        before = now - 1
        elapsed = (self.dates[day[now]] - self.dates[day[before]]).astype(float)
        traded = np.where(day > opened, np.abs(np.diff(delta, prepend=0)) * forward, 0)
        return (
            marks.iloc[now]
            .reset_index(drop=True)
            .assign(
                delta=delta[now],
                option=price[now] - price[before],
                hedge=-delta[before] * (forward[now] - forward[before]),
                interest=-price[before] * np.expm1(self.rate * elapsed / DAYS_PER_YEAR),
                hedged_before=delta[before] * forward[before],
                hedged_after=delta[before] * forward[now],
                rehedged=traded[before],
            )
        )

    def total(self, values: Floats | Flags | pd.Series) -> Floats:
        """By day of opening, the sum of a value for each of the `steps`."""
        return np.bincount(self.steps["opened"], values, len(self)).astype(float)

    def first(self, column: str) -> Floats:
        return self._by_opening(self.steps.drop_duplicates("opened"), column)

    def last(self, column: str) -> Floats:
        return self._by_opening(self.steps.drop_duplicates("opened", keep="last"), column)

    def since(self, row: int) -> Straddles:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: v[row:] for name, v in values.items() if isinstance(v, np.ndarray)}
        marks = self.marks[self.marks["opened"] >= row]
        marks = marks.assign(opened=marks["opened"] - row, day=marks["day"] - row)
        return replace(self, **arrays, marks=marks)  # type: ignore[arg-type]

    def skipping(self, adjusted: Dates) -> Straddles:
        """Without the trades that are held into any of these dates."""
        events = np.searchsorted(np.sort(adjusted), self.dates, side="right")
        ends = np.minimum(np.arange(len(self)) + self.held, len(self) - 1)
        hit = (events[ends] > events) & self.tradable
        return replace(self, status=np.where(hit, Status.ADJUSTED.value, self.status))

    def _at_entry(self, column: str) -> Floats:
        return self._by_opening(self.marks[self.marks["day"] == self.marks["opened"]], column)

    def _by_opening(self, rows: pd.DataFrame, column: str) -> Floats:
        values = np.full(len(self), np.nan)
        values[rows["opened"].to_numpy()] = rows[column].to_numpy()
        return values

    def _repriced(self, volatility_change: float, log_move: Floats | float) -> Floats:
        forward = self._at_entry("forward") * np.exp(log_move)
        volatility = np.maximum(self.implied + volatility_change, 0)
        price = straddle_price(volatility, forward, self.strike, self.years)
        return price * np.exp(-self.rate * self.years)


def trade_days(is_opened: Flags, held: Integers) -> pd.DataFrame:
    """A row for each trade and each `day` that it is held, from the one on which it `opened`."""
    rows = np.flatnonzero(is_opened)
    lengths = np.minimum(held[rows] + 1, len(held) - rows)
    return pd.DataFrame({"opened": np.repeat(rows, lengths), "day": spans(rows, lengths)})


def settlement_rows(dates: Dates, last_day: Dates) -> tuple[Integers, Flags]:
    """The row whose close settles each row's contract, and whether that is its true last close.

    Before a holiday it is. Over a hole in the data the first close after stands in. An expiry
    that has not yet come gets the row past the last.
    """
    before = np.searchsorted(dates, last_day, side="right") - 1
    is_true = (last_day - dates[before] <= LONG_WEEKEND) & (before > np.arange(len(dates)))
    is_true &= last_day <= dates[-1]
    return np.where(is_true, before, before + 1), is_true


def before_holes(dates: Dates) -> Flags:
    """The rows after which the data has a gap too long for a holiday."""
    return np.diff(dates, append=dates[-1]) > _LONGEST_HOLIDAY
