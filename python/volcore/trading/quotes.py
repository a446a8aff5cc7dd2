"""A chain's rows as priced pairs of a call and a put. Whole-chain steps are single passes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.trading.black import DAYS_PER_YEAR

_SECONDS = 86_400  # in a day
_DAYS = 2**20  # twice as many as lie between 1970 and any date


@dataclass(frozen=True)
class Quotes:
    """A listing is the contracts of one series and expiry on one day.

    `listings` has a row for each, sorted by `series`, `day` (a row of `dates`) and `expiry`, with
    the `last_day` of trading and the `years` until then. Vendors write a listing's rows together,
    so the chain is held as runs of rows.
    """

    frame: pd.DataFrame
    dates: Dates
    listings: pd.DataFrame
    _edges: Integers  # where each run starts, and the last one ends
    _listing_of_run: Integers

    @classmethod
    def of(cls, frame: pd.DataFrame, prices: pd.Series | None = None) -> "Quotes":
        """The calendar has the chain's dates, and those of `prices` that fall among them."""
        times = [frame[name].to_numpy().view(np.int64) for name in ("date", "expiry")]
        series = frame["series"].cat.codes.to_numpy()
        is_edge = np.zeros(len(frame) + 1, bool)
        is_edge[[0, -1]] = True
        for key in (*times, series):
            is_edge[1:-1] |= key[1:] != key[:-1]
        edges = np.flatnonzero(is_edge)
        starts = edges[:-1]
        # Times are midnights, so the seconds of a day are free to hold the series.
        packed = times[0][starts]
        packed *= _DAYS
        packed += times[1][starts]
        packed += series[starts]
        codes, distinct = pd.factorize(packed)
        days, series = np.divmod(distinct, _SECONDS)
        order = np.lexsort([days, series])
        of_run, series = np.argsort(order)[codes], series[order]
        quoted, expires = np.divmod(days[order] + _DAYS // 2, _DAYS)
        quoted, expires = quoted.astype("M8[D]"), (expires - _DAYS // 2).astype("M8[D]")

        dates = np.unique(quoted)
        if prices is not None:
            others = prices.index.to_numpy().astype("datetime64[D]")
            dates = np.union1d(dates, others[(others >= dates[0]) & (others <= dates[-1])])
        last_day = expires if "overhang" in frame else _last_trading_day(expires, dates)
        life = (last_day - quoted).astype(float)
        if "overhang" in frame:
            life[of_run] += np.nan_to_num(frame["overhang"].to_numpy()[starts])
        listings = {
            "series": series,
            "day": np.searchsorted(dates, quoted),
            "expiry": expires,
            "last_day": last_day,
            "years": life / DAYS_PER_YEAR,
        }
        return cls(frame, dates, pd.DataFrame(listings), edges, of_run)

    def __getitem__(self, column: str) -> Floats:
        return self.frame[column].to_numpy()

    def by_listing(self, reduce: np.ufunc, column: str) -> Floats:
        """`np.fmax` or `np.fmin` of each listing's values."""
        result = np.full(len(self.listings), np.nan)
        reduce.at(result, self._listing_of_run, reduce.reduceat(self[column], self._edges[:-1]))
        return result

    def by_day(self, reduce: np.ufunc, column: str) -> Floats:
        """The same of each day's, NaN on a day without any."""
        result = np.full(len(self.dates), np.nan)
        reduce.at(result, self.listings["day"].to_numpy(), self.by_listing(reduce, column))
        return result

    def count_rejected(self) -> int:
        return int(np.count_nonzero(_is_rejected(self["bid"], self["ask"])))

    def pairs(self, wanted: Flags) -> pd.DataFrame:
        """The wanted listings' straddles that have a price for both legs, in order of `listing`,
        `root` and `strike`.

        `spread` is NaN where a leg has only a close. `has_bids` is false where one cannot be sold.
        `is_adjusted` marks a root such as XYZ1, and `is_ambiguous` a leg with two different quotes.
        """
        rows, listing = self._rows(wanted)
        bid, ask, close = (self[name][rows] for name in ("bid", "ask", "close"))
        quoted, rejected = ask > 0, _is_rejected(bid, ask)
        bid = np.where(np.isnan(bid), 0, bid)
        price = np.where(quoted, (bid + ask) / 2, close)
        spread = np.where(quoted, (ask - bid) / 2, np.nan)
        roots: Any = self.frame["root"].array
        names = roots.categories.to_numpy(str)  # SPX ranks before SPXW, and a blank comes last
        codes, strike = roots.codes[rows], self["strike"][rows]
        root = np.argsort(np.lexsort([names, names == ""]))[codes]
        group = listing if len(names) == 1 else pd.factorize(listing * len(names) + root, True)[0]
        # Single precision makes one strike of 2.2 and 2.2000000001.
        bits = strike.astype(np.float32).view(np.uint32).astype(np.int64)
        keys = (group << 31 | bits) << 1 | self.frame["type"].cat.codes.to_numpy()[rows]

        legs = np.flatnonzero(~rejected & (price > 0) & (price < np.inf))
        legs, is_ambiguous = _once_each(legs[np.argsort(keys[legs], kind="stable")], keys, price)
        halves = keys[legs] >> 1
        paired = np.flatnonzero(halves[1:] == halves[:-1])
        call, put = legs[paired], legs[paired + 1]
        has_bid = ~quoted | (bid > 0)
        is_adjusted = np.array([name[-1:].isdigit() and name[:-1] in names for name in names])
        pairs = {
            "listing": listing[call],
            "root": root[call],
            "contract": root[call] << 31 | bits[call],  # within its expiry
            "strike": strike[call],
            "underlying": self["underlying"][rows[call]],
            "call": price[call],
            "put": price[put],
            "spread": spread[call] + spread[put],
            "has_bids": has_bid[call] & has_bid[put],
            "is_adjusted": is_adjusted[codes[call]],
            "is_ambiguous": is_ambiguous[paired] | is_ambiguous[paired + 1],
        }
        return pd.DataFrame(pairs, copy=False)

    def _rows(self, wanted: Flags) -> tuple[Integers, Integers]:
        """The rows of the wanted listings, and the listing of each."""
        runs = np.flatnonzero(wanted[self._listing_of_run] if wanted.any() else [])
        starts = self._edges[runs]
        lengths = self._edges[runs + 1] - starts
        return spans(starts, lengths), np.repeat(self._listing_of_run[runs], lengths)


def spans(starts: Integers, lengths: Integers) -> Integers:
    """`range(start, start + length)` for each, one after another."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def least_by_listing(pairs: pd.DataFrame, values: Floats) -> pd.DataFrame:
    """The pair of each listing with the least value, NaN aside. Ties go to the lower strike, and
    then to the first root.
    """
    listing = pairs["listing"].to_numpy()
    least = np.full(listing.max(initial=0) + 1, np.nan)
    np.fmin.at(least, listing, values)
    tied = pairs[values == least[listing]].sort_values(["listing", "strike", "root"])
    return tied.drop_duplicates("listing").set_index("listing")


def _once_each(legs: Integers, keys: Integers, price: Floats) -> tuple[Integers, Flags]:
    """Sorted legs without repeats, and whether each had a repeat at another price."""
    is_first = np.diff(keys[legs], prepend=-1) != 0
    if is_first.all():
        return legs, ~is_first
    firsts = np.flatnonzero(is_first)
    lowest, highest = (reduce.reduceat(price[legs], firsts) for reduce in (np.minimum, np.maximum))
    return legs[firsts], lowest < highest


def _last_trading_day(expiry: Dates, dates: Dates) -> Dates:
    """Friday for a Saturday expiry, unless the market has its weekends open."""
    if np.is_busday(dates).mean() < 0.8:  # more than the odd special session
        return expiry
    return np.busday_offset(expiry, 0, roll="backward")


def _is_rejected(bid: Floats, ask: Floats) -> Flags:
    """No offer, or a crossed market. A zero bid under a real offer is a quote."""
    return (ask <= 0) | (bid > ask) | (bid < 0)
