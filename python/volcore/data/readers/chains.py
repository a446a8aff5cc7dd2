"""Vendors' option chains, in one plain long form."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from volcore.arrays import Floats
from volcore.data.labels import from_arrow
from volcore.data.readers import limits, roles
from volcore.data.readers.settings import ReadingKeywords, Settings
from volcore.data.readers.tables import (
    Columns,
    FrameTable,
    RawTable,
    Spelling,
    alias_table,
    list_files,
    match_columns,
    naming,
    open_table,
    plain,
)
from volcore.data.readers.tables.aliases import Aliases
from volcore.data.reading import listed
from volcore.errors import InputError

SIDES = ("call", "put")

_LEG = {
    "bid": "bid best_bid bid_eod bid_price bid_1545",
    "ask": "ask best_offer ask_eod ask_price offer best_ask ask_1545",
    "close": "close cls_pric close_price last last_price ltp",
    "volume": "volume trade_volume ttl_tradg_vol contracts",
    "mark": "settle settlement settle_price settlement_price mark mid price",
}
_ALIASES = alias_table(
    date="date quote_date data_date trade_date trading_date trad_dt quote_datetime timestamp",
    expiry="expiry expiration exdate expire_date expiration_date expiry_date expiry_dt xpry_dt "
    "exp_date maturity",
    strike="strike strike_price strk_pric strike_pr exercise_price",
    type="type option_type cp_flag call_put put_call optn_tp option_typ right cp",
    symbol="underlying_symbol underlying_ticker ticker tckr_symb act_symbol symbol secid",
    root="root option_root option_symbol contract_symbol",
    underlying="underlying underlying_price underlying_last underlying_close undrlyg_pric spot "
    "spot_price stock_price underlying_value active_underlying_price_1545",
    underlying_bid="underlying_bid underlying_bid_eod",
    underlying_ask="underlying_ask underlying_ask_eod",
    **_LEG,
    # A wide layout has both legs on a row, as in C_BID and P_BID.
    **{
        f"{side}_{role}": " ".join(
            f"{side[0]}_{name} {side}_{name} {name}_{side}" for name in names.split()
        )
        for side in SIDES
        for role, names in _LEG.items()
    },
)
_SIDE_OF = {
    name: at
    for at, names in enumerate(["c ce call calls", "p pe put puts"])
    for name in names.split()
}
_CONTRACT_SYMBOL = re.compile(r"(.*?)\s*\d{6}[CP]\d+")  # root, yymmdd, side, strike
_LABELS = ("type", "symbol", "root")


@dataclass(frozen=True)
class Chain:
    """The options on one underlying. `quotes` has one row per contract and day, in any order.

    Its columns are `date`, `expiry`, `strike`, `type` (call or put), `root` (which tells SPX from
    SPXW), `bid`, `ask`, `close` and `underlying`. What a file lacks is NaN, as is the close of a
    contract that did not trade.
    """

    name: str
    quotes: pd.DataFrame
    periods_per_year: float | None = None  # if the user named it


def read_chain(source: Any, **settings: Unpack[ReadingKeywords]) -> Chain:
    """Read files, a folder or a DataFrame.

    `series` picks one underlying from among several. `date_format`, `decimal`, `sheet`, `start`,
    `end` and `periods_per_year` are as for `read_prices`.
    """
    given = Settings(**settings)
    symbol, *others = [given.series] if isinstance(given.series, str) else given.series or [""]
    if others:
        raise InputError("Straddles are traded on one series at a time.")
    found: set[str] = set()
    source = from_arrow(source)
    if isinstance(source, pd.DataFrame):
        name, parts = "chain", _quotes(FrameTable(source, given.spelling), symbol, found)
    else:
        files = list_files(source)
        name, parts, rows = files[0].name.partition(".")[0], [], 0
        for file in files:
            with naming(file):
                more = _quotes(open_table(file, given.spelling, given.sheet), symbol, found)
            parts, rows = parts + more, rows + sum(map(len, more))
            limits.ROWS.check(rows)
    symbols = sorted(found - {""})
    if len(symbols) > 1 and not symbol:
        raise InputError(
            f"The chain covers {listed(symbols)}. Pick one, as in --series {symbols[0]}."
        )
    if not any(map(len, parts)):
        wanted = f" on {symbol}, only on {listed(symbols)}" if symbol and symbols else ""
        raise InputError(f"The chain holds no calls or puts{wanted}.")
    quotes = _last_of_each_day(_joined(parts))
    if given.start or given.end:
        (first, after), dates = given.span, quotes["date"].to_numpy()
        quotes = quotes[(dates >= first) & (dates < after)]
        if quotes.empty:
            raise InputError("The chain has no quotes between --start and --end.")
    return Chain(symbol or next(iter(symbols), name), quotes, given.periods_per_year)


def is_chain(path: str) -> bool:
    return {"strike", "expiry"} <= set(_peek(path, _ALIASES))


def traded_close(prices: str | pd.DataFrame) -> str | None:
    """The column to set against strikes, in a price table whose reader would take adjusted ones."""
    names = _peek(prices, roles.ALIASES)
    return names.get("close") if "adjusted" in names else None


def _peek(source: str | pd.DataFrame, aliases: Aliases) -> dict[str, str]:
    """The name of each role's column in a frame, a file or a folder's first file."""
    header = []
    with suppress(InputError):  # the reader proper has the user's settings, and reports faults
        if isinstance(source, pd.DataFrame):
            header = FrameTable(source[:5], Spelling()).header(aliases)
        elif (file := list_files(source)[0]).is_file():  # a pipe can be read only once
            with naming(file):
                header = open_table(file).header(aliases)
    return {role: header[at] for role, at in match_columns(header, aliases).items()}


def _find_columns(table: RawTable) -> tuple[list[str], dict[str, int]]:
    header = table.header(_ALIASES)
    names = list(header)
    for at, name in enumerate(map(plain, header)):  # two names that vendors use in two senses
        if name == "underlying" and table.contents[at] == "text":
            names[at] = "underlying_symbol"
        elif name in ("symbol", "ticker") and any(
            map(_CONTRACT_SYMBOL.fullmatch, table.sample[at])
        ):
            names[at] = "option_symbol"
    return header, match_columns(names, _ALIASES)


def _quotes(table: RawTable, symbol: str, found: set[str]) -> list[pd.DataFrame]:
    """The table's quotes on `symbol`, a frame per leg of a row. `found` gains every symbol."""
    header, at = _find_columns(table)
    prefixes = [""] if "type" in at else [f"{side}_" for side in SIDES]
    _require(header, at, prefixes)
    columns = _read(table, header, at)
    values = {role: columns[position] for role, position in at.items()}

    wanted = ~np.isnat(values["date"])
    if "symbol" in values:
        found.update(values["symbol"].categories)
        if symbol:
            wanted &= _mapped(values["symbol"], lambda name: _bare(name) == _bare(symbol))
    terms = {role: values[role] for role in ("date", "expiry", "strike")}
    if "cpflag" in map(plain, header):
        terms["strike"] = _in_price_units(terms["strike"], values)
    root, underlying = _roots(values), _underlying(values)

    frames = []
    for leg, prefix in enumerate(prefixes):
        if prefix:
            sides = np.full(len(wanted), leg, np.int8)
        else:
            sides = _mapped(values["type"], lambda name: np.int8(_SIDE_OF.get(name.lower(), -1)))
        side = pd.Categorical.from_codes(sides, pd.Index(SIDES))
        cells = {"type": side, "root": root, **_prices(values, prefix), "underlying": underlying}
        frame = pd.DataFrame(terms | cells, copy=False)
        keep = wanted & (sides >= 0)  # futures have no side
        frame = frame if keep.all() else frame[keep]
        if (undefined := frame["expiry"].isna() | ~(frame["strike"] > 0)).any():
            day = frame["date"][undefined].iloc[0]
            raise InputError(f"An option on {day:%Y-%m-%d} has no expiry or no strike.")
        frames.append(frame)
    return frames


def _require(header: Sequence[str], at: Mapping[str, int], prefixes: Sequence[str]) -> None:
    missing = [role for role in ("date", "expiry", "strike") if role not in at]
    priced = [
        {f"{leg}bid", f"{leg}ask"} <= set(at) or {f"{leg}close", f"{leg}mark"} & set(at)
        for leg in {"", *prefixes}
    ]
    if sum(map(bool, priced)) < len(prefixes):
        missing.append("type" if any(priced) else "bid and ask (or close)")
    if missing:
        raise InputError(
            f"An option chain needs a column for {', '.join(missing)}. "
            f"This one has {', '.join(filter(None, header)) or 'no names'}."
        )


def _read(table: RawTable, header: Sequence[str], at: Mapping[str, int]) -> Columns:
    dates = [at["date"], at["expiry"]]
    labels = [at[role] for role in _LABELS if role in at]
    numbers = [position for position in at.values() if position not in (*dates, *labels)]
    columns = table.read(dates=dates, labels=labels, numbers=numbers)
    for position, (_, text) in columns.unreadable.items():
        raise InputError(f"{text!r} in the column {header[position]} is not a number.")
    return columns


def _prices(values: Mapping[str, Any], prefix: str) -> dict[str, Floats]:
    blank = np.broadcast_to(np.nan, len(values["date"]))
    bid, ask, close, volume, mark = (values.get(prefix + role) for role in _LEG)
    if close is not None and volume is not None:
        close = np.where(volume == 0, np.nan, close)  # an earlier day's trade
    close = mark if close is None else close
    prices = {"bid": bid, "ask": ask, "close": close}
    return {name: blank if column is None else column for name, column in prices.items()}


def _underlying(values: Mapping[str, Any]) -> Floats:
    """The closing mid where there is one. Vendors write 0 for an index that they may not show."""
    price = values.get("underlying", np.broadcast_to(np.nan, len(values["date"])))
    if "underlying_bid" in values and "underlying_ask" in values:
        bid, ask = values["underlying_bid"], values["underlying_ask"]
        price = np.where((bid > 0) & (ask > 0), (bid + ask) / 2, price)
    unusable = (price <= 0) | (price == np.inf)
    return np.where(unusable, np.nan, price) if unusable.any() else price


def _in_price_units(strikes: Floats, values: Mapping[str, Any]) -> Floats:
    """OptionMetrics multiplies strikes by 1,000, which some of its users have already undone."""
    premiums = next(values[role] for role in ("ask", "close", "mark") if role in values)
    return strikes / 1000 if np.nansum(strikes) > 1000 * np.nansum(premiums) else strikes


def _roots(values: Mapping[str, Any]) -> "pd.Categorical[Any]":
    if "root" not in values:
        return pd.Categorical.from_codes(np.zeros(len(values["date"]), np.int8), pd.Index([""]))
    names = values["root"].categories
    matches = [_CONTRACT_SYMBOL.fullmatch(name) for name in names]
    roots = [match[1] if match else name for match, name in zip(matches, names, strict=True)]
    codes, distinct = pd.factorize(np.array(roots, object))
    return pd.Categorical.from_codes(codes[values["root"].codes], pd.Index(distinct, dtype=str))


def _mapped(labels: pd.Categorical, convert: Any) -> np.ndarray:
    return np.array([convert(name) for name in labels.categories])[labels.codes]


def _bare(symbol: str) -> str:
    return symbol.lstrip("^$").casefold()


def _joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0]
    roots = union_categoricals([part["root"] for part in parts])
    joined = pd.concat([part.drop(columns="root") for part in parts], ignore_index=True)
    joined.insert(4, "root", pd.Series(roots))
    return joined


def _last_of_each_day(quotes: pd.DataFrame) -> pd.DataFrame:
    """Without clock times, and with each contract's latest quote where a day has several."""
    times = pd.DatetimeIndex(quotes["date"].unique())
    if not pd.DatetimeIndex(quotes["expiry"].unique()).is_normalized:
        quotes = quotes.assign(expiry=quotes["expiry"].dt.normalize())
    if times.is_normalized:
        return quotes
    if times.normalize().is_unique:
        return quotes.assign(date=quotes["date"].dt.normalize())
    quotes = quotes.sort_values("date", kind="stable")
    quotes = quotes.assign(date=quotes["date"].dt.normalize())
    return quotes.drop_duplicates(["date", "expiry", "strike", "type", "root"], keep="last")
