"""What the study's protocol runs on: a volatility to forecast and, for money, a straddle a day."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats, Integers
from volcore.data.cadence import periods_per_year
from volcore.data.chains import Chain, read_chain, traded_close
from volcore.data.frames import as_panel
from volcore.data.history import History
from volcore.data.markets import MARKETS, load_implied
from volcore.data.panel import Panel
from volcore.data.read import read_prices
from volcore.data.reading import warn
from volcore.data.records import chosen_names
from volcore.errors import InputError
from volcore.models.target import Target
from volcore.trading.listed import SPLIT, listed_straddles
from volcore.trading.quotes import Quotes
from volcore.trading.straddles import Straddles, modelled_straddles
from volcore.volatility import ewma_volatility, rolling_volatility

SIGNALS = ("implied", "historical")
_LOOKALIKE = 0.9  # real implied volatility's changes correlate under 0.5 with any historical one's
_HISTORICAL_WINDOWS = range(5, 261)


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

    def less_implied(self, forecasts: Floats, horizons: Integers) -> Floats:
        """From row × horizon forward volatilities, at the horizon nearest each straddle's life."""
        assert self.straddles is not None
        life = self.straddles.years * self.history.periods_per_year
        nearest = np.abs(horizons - life[:, None]).argmin(axis=1)
        return forecasts[np.arange(len(life)), nearest] - self.straddles.implied


def unpriced_market(panel: Panel, window: int) -> Market:
    (history,) = _one_series(panel).histories()
    return Market(history, Target("change", window=window), panel.source)


def priced_market(
    data: Any, options: Any, implied: Any, signal: str, window: int, skip_dates: Any
) -> Market:
    """Straddles from a chain, or modelled from implied volatility and the prices in `data`."""
    if signal not in SIGNALS:
        raise InputError(f"The signal is {' or '.join(SIGNALS)}, not {signal!r}.")
    if options is not None and implied is not None:
        raise InputError("Give --options or --implied, not both.")
    column = traded_close(data) if options is not None and isinstance(data, pd.DataFrame) else None
    chain = options if options is None or isinstance(options, Chain) else read_chain(options)
    panel = None if data is None else _one_series(as_panel(data, column=column), chain)
    if panel is not None and panel.kind != "prices":
        raise InputError(
            f"{panel.names[0]} holds {panel.kind}, and a straddle needs the underlying's prices. "
            "Implied volatility goes after --implied."
        )
    prices = None if panel is None else panel.main.iloc[:, 0].dropna()
    adjusted = _as_days(skip_dates)

    if chain is None:
        index = _implied_index(implied, panel)
        assert panel is not None
        name, per_year, counts = panel.names[0], panel.periods_per_year, {}
        straddles = _modelled(prices, index).skipping(adjusted)
    else:
        quotes = Quotes.of(chain.quotes, prices)
        straddles = listed_straddles(quotes, prices, adjusted)
        name, counts = (
            chain.name,
            {"quotes": len(chain.quotes), "rejected": quotes.count_rejected()},
        )
        per_year = chain.periods_per_year or periods_per_year(quotes.dates.astype("datetime64[s]"))

    if len(outside := adjusted[(adjusted < straddles.dates[0]) | (adjusted > straddles.dates[-1])]):
        warn(f"Dates to skip lie outside the data: {', '.join(map(str, outside))}.")

    if signal == "implied":
        values = pd.Series(straddles.implied).ffill()
    else:
        values = _returns(straddles, prices, adjusted)
    first = values.first_valid_index()
    if first is None:
        raise InputError(f"{name} has no day with {signal} volatility.")
    kind = "volatility" if signal == "implied" else "returns"
    history = History(name, straddles.dates, values.to_numpy(), kind, per_year)[first:]  # type: ignore[arg-type]
    source = "" if panel is None else panel.source
    target = Target("change", window=window)
    underlying = _underlying(history, straddles, panel, adjusted)
    return Market(
        history, target, source, straddles.since(first), underlying, counts, list(adjusted)
    )


def _one_series(panel: Panel, chain: Chain | None = None) -> Panel:
    if chain is not None:
        with suppress(InputError):  # a lone series may have any name
            own = chosen_names(panel.names, chain.name)
            panel = replace(panel, fields={k: frame[own] for k, frame in panel.fields.items()})
    if len(panel.names) != 1:
        raise InputError(
            f"The study takes one series, and there are {len(panel.names)}. "
            f"Pick one, as in --series {panel.names[0]}."
        )
    return panel


def _as_days(dates: Any) -> Dates:
    if not isinstance(dates, Iterable):
        dates = [] if dates is None else [dates]
    given = dates.split(",") if isinstance(dates, str) else [str(date)[:10] for date in dates]
    days = pd.to_datetime(given, format="%Y-%m-%d", errors="coerce")
    if days.hasnans:
        raise InputError(f"{given[days.isna().argmax()]!r} is not a date such as 2020-11-30.")
    return days.to_numpy().astype("datetime64[D]")


def _implied_index(implied: Any, panel: Panel | None) -> pd.Series:
    bundled = [name for name, market in MARKETS.items() if market.implied]
    if panel is None or (implied is None and panel.source not in bundled):
        raise InputError(
            "Straddles need prices: --options FILE, or the underlying's prices with --implied "
            "FILE, or --market sp500. Historical volatility is never used as a price."
        )
    if implied is None:
        index = load_implied(panel.source)
    elif isinstance(implied, Panel | pd.Series | pd.DataFrame):
        index = as_panel(implied, kind="volatility")
    else:
        index = read_prices(implied, kind="volatility")
    if len(index.names) != 1:
        raise InputError(f"The implied volatility must be one series, not {len(index.names)}.")
    return index.main.iloc[:, 0]


def _modelled(prices: pd.Series, implied: pd.Series) -> Straddles:
    implied = implied[implied > 0]
    dates = prices.index.intersection(implied.index)
    if len(dates) < 2:
        raise InputError("The prices and the implied volatility have no run of dates in common.")
    returns = np.log(prices).diff()
    lookalikes = {f"{days}-day": rolling_volatility(returns, days) for days in _HISTORICAL_WINDOWS}
    moves = pd.DataFrame(lookalikes | {"EWMA": ewma_volatility(returns)}).loc[dates].diff()
    moves, own = moves.loc[:, moves.count() >= 60], implied[dates].diff()
    with np.errstate(invalid="ignore", divide="ignore"):  # a flat series is like none
        likeness = moves.corrwith(own)
    if likeness.max() > _LOOKALIKE:
        raise InputError(
            f"The implied volatility moves like the prices' own {likeness.idxmax()} historical "
            "volatility. That is partly known a day ahead, so prices made from it show false skill."
        )
    return modelled_straddles(prices[dates], implied[dates])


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
        closes = pd.Series(prices.asof(pd.DatetimeIndex(straddles.dates)).to_numpy())
    return pd.Series(_without_splits(np.log(closes).diff(), straddles.dates, adjusted))
