"""A chain's rows as priced pairs of a call and a put. Whole-chain steps are single passes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.errors import InputError

_SECONDS = 86_400  # in a day
_PAIR = ["day", "contract"]


@dataclass(frozen=True)
class Quotes:
    """A chain's columns, with each row's place in the calendar `dates`."""

    frame: pd.DataFrame
    dates: Dates
    day: Integers
    expiry: Integers  # days since 1970

    @classmethod
    def of(cls, frame: pd.DataFrame, prices: pd.Series | None = None) -> "Quotes":
        """The calendar has the chain's dates, and those of `prices` that fall among them."""
        date, expiry = (
            frame[name].to_numpy().view(np.int64) // _SECONDS for name in ("date", "expiry")
        )
        first = date.min()
        date -= first
        used = np.bincount(date) > 0
        if prices is not None:
            others = prices.index.to_numpy().astype("datetime64[D]").astype(np.int64) - first
            used[others[(others >= 0) & (others < len(used))]] = True
        dates = (first + np.flatnonzero(used)).astype("datetime64[D]")
        return cls(frame, dates, (np.cumsum(used) - 1)[date], expiry)

    def __getitem__(self, column: str) -> Floats:
        return self.frame[column].to_numpy()

    def by_day(self, reduce: np.ufunc, values: Floats) -> Floats:
        """`np.fmax` or `np.fmin` of each day's values, NaN on a day without any."""
        result = np.full(len(self.dates), np.nan)
        reduce.at(result, self.day, values)
        return result

    def count_rejected(self) -> int:
        return int(_is_rejected(self["bid"], self["ask"]).sum())

    def pairs(self, rows: Integers) -> pd.DataFrame:
        """The straddles that have a price for both legs among `rows`.

        `spread` is NaN where a leg has only a close. `has_bids` is false where one cannot be sold.
        """
        bid, ask, close = (self[name][rows] for name in ("bid", "ask", "close"))
        quoted, rejected = ask > 0, _is_rejected(bid, ask)
        bid = np.where(quoted & np.isnan(bid), 0, bid)
        price = np.where(quoted, (bid + ask) / 2, close)
        roots: Any = self.frame["root"].array
        names = roots.categories.to_numpy(str)  # SPX ranks before SPXW, and a blank comes last
        root = np.argsort(np.lexsort([names, names == ""]))[roots.codes[rows]]
        strike = self["strike"][rows]
        # Single precision makes one strike of 2.2 and 2.2000000001.
        code = strike.astype(np.float32).view(np.uint32)
        legs = pd.DataFrame(
            {
                "day": self.day[rows],
                "contract": (self.expiry[rows] * len(names) + root) << 32 | code,
                "expiry": self.expiry[rows],
                "root": root,
                "strike": strike,
                "underlying": self["underlying"][rows],
                "price": price,
                "spread": np.where(quoted, (ask - bid) / 2, np.nan),
                "has_bid": ~quoted | (bid > 0),
            }
        )
        priced = ~rejected & (price > 0) & (price < np.inf)
        is_call = self.frame["type"].cat.codes.to_numpy()[rows] == 0
        calls, puts = (self._once(legs[priced & side]) for side in (is_call, ~is_call))
        pairs = calls.merge(
            puts[[*_PAIR, "price", "spread", "has_bid"]], on=_PAIR, suffixes=("", "_put")
        )
        return pairs[[*_PAIR, "expiry", "root", "strike", "underlying"]].assign(
            call=pairs["price"],
            put=pairs["price_put"],
            spread=pairs["spread"] + pairs["spread_put"],
            has_bids=pairs["has_bid"] & pairs["has_bid_put"],
        )

    def _once(self, legs: pd.DataFrame) -> pd.DataFrame:
        if not legs.duplicated(_PAIR).any():
            return legs
        legs = legs.drop_duplicates([*_PAIR, "price", "spread"])
        for day, strike, expiry in legs[legs.duplicated(_PAIR)][["day", "strike", "expiry"]].values:
            raise InputError(
                f"On {self.dates[int(day)]} the {strike:g} strike of "
                f"{np.datetime64(int(expiry), 'D')} has two different quotes. The chain needs one "
                "row per contract and day, or a root or option symbol that tells them apart."
            )
        return legs


def _is_rejected(bid: Floats, ask: Floats) -> Flags:
    """No offer, or a crossed market. A zero bid under a real offer is a quote."""
    return (ask <= 0) | (bid > ask) | (bid < 0)
