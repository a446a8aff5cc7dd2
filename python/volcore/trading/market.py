"""What the study's protocol runs on: a volatility to forecast and, for money, a straddle a day."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.data.bundled import MARKETS, load_implied
from volcore.data.halts import marked
from volcore.data.history import History, Mark
from volcore.data.panel import Panel
from volcore.data.readers.cadence import periods_per_year
from volcore.data.readers.traded import Traded
from volcore.data.reading import Reading, warn
from volcore.engine.problem import extended
from volcore.errors import InputError
from volcore.models.target import Target
from volcore.trading.adjustments import SPLIT
from volcore.trading.calendars import Sessions, as_quoted
from volcore.trading.listed import listed_straddles
from volcore.trading.modelled import modelled_straddles
from volcore.trading.plan import Plan
from volcore.trading.quotes import Quotes
from volcore.trading.straddles import Straddles

Signal = Literal["implied", "historical"]


@dataclass(frozen=True)
class Market:
    """`target` is the next change in the volatility of `history`. `straddles` shares its rows."""

    history: History
    target: Target
    source: str = ""  # the bundled market, if it is one
    straddles: Straddles | None = None
    underlying: History | None = None  # its returns on its own days, where there are straddles
    counts: Mapping[str, int] = field(default_factory=dict)  # of the chain's quotes
    skipped: Sequence[np.datetime64] = ()  # the dates on which contracts were adjusted
    reading: Reading = field(default_factory=Reading)
    gaps: Flags | None = None  # the rows without a quote, on which the last volatility stands in
    calendar: Sessions = field(default_factory=Sessions)
    plan: Plan = field(default_factory=Plan)

    @property
    def priced(self) -> Straddles:
        assert self.straddles is not None
        return self.straddles

    @property
    def in_hindsight(self) -> Flags:
        """The rows on which a repair of the prices has used later ones."""
        repaired = self.underlying or self.history
        return np.isin(self.history.dates, repaired.dates[marked(repaired, Mark.HINDSIGHT)])

    @property
    def is_stale(self) -> Flags:
        return np.zeros(len(self.history), bool) if self.gaps is None else self.gaps

    @cached_property
    def sessions(self) -> Integers:
        """Those that each day's straddle has left, or 1 where there is none."""
        straddles, counts = self.priced, np.ones(len(self.history), np.int64)
        rows = ~np.isnat(straddles.last_day)
        counts[rows] = self.calendar.between(
            self.underlying or self.history, straddles.dates[rows], straddles.last_day[rows]
        )
        return counts

    def as_implied(self, forecasts: Floats) -> Floats:
        """Each day's forecast as the implied volatility of the same total variance to expiry."""
        per_year = (self.underlying or self.history).periods_per_year
        return forecasts * as_quoted(self.sessions, self.priced.years, per_year)


def priced_market(
    traded: Traded,
    signal: Signal,
    window: int,
    skip_dates: Any,
    plan: Plan,
    calendar: str | None = None,
) -> Market:
    """Straddles from a chain, or modelled from implied volatility and the underlying's prices."""
    if signal not in get_args(Signal):
        raise InputError(f"The signal is {' or '.join(get_args(Signal))}, not {signal!r}.")
    panel, chain, implied, reading, raw = traded
    if panel is not None and panel.kind != "prices":
        raise InputError(
            f"{panel.names[0]} holds {panel.kind}, and a straddle needs the underlying's prices. "
            "Implied volatility goes after --implied."
        )
    prices = None if panel is None else panel.main.iloc[:, 0].dropna()
    adjusted, source = _as_days(skip_dates), "" if panel is None else panel.source

    if chain is None:
        if implied is None and source in MARKETS and MARKETS[source].implied:
            implied = load_implied(source)
        if panel is None or prices is None or implied is None:
            raise InputError(
                "Straddles need prices: --options FILE, or the underlying's prices with --implied "
                "FILE, or --market sp500. Historical volatility is never used as a price."
            )
        name, per_year, counts = panel.names[0], panel.periods_per_year, {}
        straddles = modelled_straddles(prices, implied.main.iloc[:, 0], plan).skipping(adjusted)
    else:
        spot = None if panel is None else panel.as_traded(panel.names[0])  # as the strikes are
        quotes = Quotes.of(chain.quotes, spot)
        straddles, misquotes = listed_straddles(quotes, spot, adjusted, plan, raw)
        Reading(findings=misquotes).warn()
        reading = extended(reading, misquotes)
        name = chain.name
        counts = {"quotes": len(chain.quotes), "rejected": quotes.count_rejected()}
        per_year = chain.periods_per_year or periods_per_year(quotes.dates.astype("datetime64[s]"))

    if len(outside := adjusted[(adjusted < straddles.dates[0]) | (adjusted > straddles.dates[-1])]):
        warn(f"Dates to skip lie outside the data: {', '.join(map(str, outside))}.")

    if signal == "implied":
        values, gaps = pd.Series(straddles.implied).ffill(), np.isnan(straddles.implied)
    else:
        values, gaps = _returns(straddles, prices, adjusted), np.isnan(straddles.spot)
    if values.isna().all():
        raise InputError(f"{name} has no day with {signal} volatility.")
    first = int(values.notna().argmax())
    kind: Any = "volatility" if signal == "implied" else "returns"
    history = History(name, straddles.dates, np.array(values, float), kind, per_year)[first:]
    target = Target("change", window=window)
    underlying = _underlying(history, straddles, panel, adjusted)
    return Market(
        history,
        target,
        source,
        straddles.since(first),
        underlying,
        counts,
        list(adjusted),
        reading,
        gaps[first:],
        Sessions(calendar),
        plan,
    )


def _as_days(dates: Any) -> Dates:
    if not isinstance(dates, Iterable):
        dates = [] if dates is None else [dates]
    given = dates.split(",") if isinstance(dates, str) else [str(date)[:10] for date in dates]
    days = pd.to_datetime(given, format="%Y-%m-%d", errors="coerce")
    if days.hasnans:
        raise InputError(f"{given[days.isna().argmax()]!r} is not a date such as 2020-11-30.")
    return days.to_numpy().astype("datetime64[D]")


def _underlying(
    signal: History, straddles: Straddles, panel: Panel | None, adjusted: Dates
) -> History:
    """A price file has more days than the chain, and may have bars."""
    if panel is not None:
        (history,) = panel.histories()
        return replace(history, values=_without_splits(history.values, history.dates, adjusted))
    returns = _returns(straddles, None, adjusted).dropna()
    dates = straddles.dates[returns.index]
    return replace(signal, dates=dates, values=returns.to_numpy(), kind="returns")


def _without_splits(returns: Floats, dates: Dates, adjusted: Dates) -> Floats:
    return np.where(np.isin(dates, adjusted) & (np.abs(returns) > SPLIT), 0, returns)


def _returns(straddles: Straddles, prices: pd.Series | None, adjusted: Dates) -> pd.Series:
    """From the price file, or else from the chain's underlying."""
    if prices is None:
        closes = pd.Series(straddles.spot).ffill()
    else:
        if straddles.dates[-1] > prices.index[-1]:
            raise InputError(
                f"The prices end on {prices.index[-1]:%Y-%m-%d}, before the chain does."
            )
        closes = prices.reindex(pd.DatetimeIndex(straddles.dates), method="ffill")
    return pd.Series(
        _without_splits(np.diff(np.log(closes), prepend=np.nan), straddles.dates, adjusted)
    )
