"""A chain and its underlyings' prices, under the same names and cut at the same dates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.panel import MAIN_FIELD, Panel
from volcore.data.readers import limits
from volcore.data.readers.chains import Chain, read_chains
from volcore.data.readers.chains.columns import ColumnNames
from volcore.data.readers.frames import as_panel
from volcore.data.readers.prices import read_prices
from volcore.data.readers.records import chosen_names
from volcore.data.readers.settings import ReadingKeywords, Settings
from volcore.data.readers.tables import plain
from volcore.data.readers.traded import files_in, sorted_sources
from volcore.data.readers.yahoo import download_chains, download_prices
from volcore.errors import InputError
from volcore.trading.quotes import Quotes

_LEAST_DAYS = 61  # of a chain's own prices for its underlying, to forecast from


def read_sources(
    data: Any,
    options: Any,
    tickers: Sequence[str],
    columns: ColumnNames | None,
    date: Any,
    settings: ReadingKeywords,
) -> tuple[Chain, Panel | None, dict[str, str]]:
    """The chain up to `date`, the prices up to the chain's end, and the downloads that failed."""
    if tickers and data is not None:
        raise InputError("Give prices or tickers to download, not both.")
    (data, options), failures = sorted_sources(data, options), dict[str, str]()
    if options is None and tickers:
        options, failures = download_chains(tickers)
    if options is None:
        raise InputError("A screen needs options: --options FILE, --ticker or --market simulated.")
    chain = options
    if not isinstance(options, Chain):
        chain = read_chains(options, columns, date, **settings)
    if date is not None:
        quotes = chain.quotes[chain.quotes["date"] < Settings(end=date).span[1]]
        if quotes.empty:
            raise InputError(f"The chain has no quotes on or before {date}.")
        chain = replace(chain, quotes=quotes)

    panel, own = None, settings | {"series": None}
    if tickers:
        panel = download_prices(tickers, **own)
    elif data is not None:
        own["end"] = chain.quotes["date"].max()
        try:
            panel = read_prices(data, **own) if files_in(data) else as_panel(data, **own)
        except InputError as error:
            raise InputError(f"{error} (Prices are read up to {own['end']:%Y-%m-%d}.)") from error
    if panel is not None and panel.kind == "volatility":
        raise InputError(f"{panel.names[0]} holds volatility, and a forecast needs prices.")
    limits.SERIES.check(len(chain.names))
    known = set(map(plain, panel.names if panel else []))
    if chain.named_by_file and not known >= set(map(plain, chain.names)):
        chain = chain.as_one(panel.names[0] if panel and len(known) == 1 else chain.name)
    elif chain.named_by_file and (wanted := settings.get("series")):
        is_wanted = chain.quotes["series"].isin(chosen_names(chain.names, wanted))
        chain = replace(chain, quotes=chain.quotes[is_wanted])
    return chain, panel, failures


def prices_within(quotes: Quotes) -> Panel | None:
    """The chain's own prices for its underlyings, if it has enough days of them."""
    names = quotes.frame["series"].cat.categories
    spots = quotes.listings.assign(spot=quotes.by_listing(np.fmax, "underlying"))
    closes = spots.groupby(["day", "series"])["spot"].first().unstack()
    closes = closes.loc[:, closes.count() >= _LEAST_DAYS]
    if closes.empty:
        return None
    labels = pd.MultiIndex.from_product(
        [["close"], names[closes.columns]], names=["field", "ticker"]
    )
    return as_panel(
        pd.DataFrame(closes.to_numpy(), pd.DatetimeIndex(quotes.dates[closes.index]), labels)
    )


def closes_of(panel: Panel | None) -> dict[str, History]:
    """Each series' history without its bars, which take long to prepare."""
    if panel is None:
        return {}
    bare = replace(panel, fields={MAIN_FIELD[panel.kind]: panel.main})
    return {history.name: history for history in bare.histories()}


def aligned(panel: Panel, last_dates: Mapping[str, np.datetime64]) -> Panel:
    """With each underlying's series under the chain's name for it, and nothing after its date.

    BTC-USD belongs to BTC, ^GSPC to SPX, and a lone series to a lone underlying.
    """
    spellings = {plain(name): name for name in panel.names} | {name: name for name in panel.names}
    owners: dict[str, str] = {}
    for name in last_dates:
        key = plain(name)
        forms = [name, key, f"{key}usd", f"{key}usdt", *(["gspc"] if key == "spx" else [])]
        if found := [spellings[form] for form in forms if form in spellings]:
            owners.setdefault(found[0], name)
    if len(panel.names) == len(last_dates) == 1:
        owners = {panel.names[0]: next(iter(last_dates))}
    names, latest = [owners.get(name, name) for name in panel.names], max(last_dates.values())
    dates = panel.main.index.to_numpy()
    is_later = dates[:, None] > np.array([last_dates.get(name, latest) for name in names])
    rows = int(np.searchsorted(dates, latest, side="right"))
    if rows < 2:
        raise InputError(f"The prices start after the chain's last date, {latest}.")

    def cut(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.iloc[:rows].set_axis(names, axis=1)
        return frame.mask(is_later[:rows]) if is_later[:rows].any() else frame

    return replace(
        panel,
        fields={field: cut(frame) for field, frame in panel.fields.items()},
        own_periods={owners.get(name, name): own for name, own in panel.own_periods.items()},
        annotations={owners.get(name, name): own for name, own in panel.annotations.items()},
    )
