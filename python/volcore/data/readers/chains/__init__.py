"""Vendors' option chains, in one plain long form."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
from pandas.api.types import union_categoricals

from volcore.data.labels import ArrowData, from_arrow
from volcore.data.outputs import paths_among
from volcore.data.readers import limits, roles
from volcore.data.readers.chains.columns import ALIASES, ColumnNames, named_columns
from volcore.data.readers.chains.rows import ChainReader, as_labels
from volcore.data.readers.settings import ReadingKeywords, Settings
from volcore.data.readers.tables import (
    FrameTable,
    Spelling,
    list_files,
    match_columns,
    naming,
    open_table,
    plain,
)
from volcore.data.readers.tables.aliases import Aliases
from volcore.data.readers.tables.sources import Paths
from volcore.data.reading import Reading, listed
from volcore.errors import InputError

_LABELS = ["root", "series"]


@dataclass(frozen=True)
class Chain:
    """`quotes` has one row per contract and day, in any order.

    Its columns are `date`, `expiry`, `strike`, `type` (call or put), `root` (which tells SPX from
    SPXW), `bid`, `ask`, `close`, `underlying` and `series`. What a file lacks is NaN, as is the
    close of a contract that did not trade. In a market that never closes,
    `overhang` is the part of a day that the hours of quote and expiry add to a contract's life.
    """

    name: str
    quotes: pd.DataFrame
    periods_per_year: float | None = None  # if the user named it
    reading: Reading = field(default_factory=Reading, repr=False)
    named_by_file: bool = False  # nothing in the rows says what the underlying is

    @property
    def names(self) -> list[str]:
        return list(self.quotes["series"].cat.categories)

    def as_one(self, name: str) -> "Chain":
        """With all its quotes on one underlying."""
        series = as_labels(name, len(self.quotes))
        return replace(self, name=name, quotes=self.quotes.assign(series=series))


ChainSource = Chain | pd.DataFrame | ArrowData | Paths | Sequence[Any] | None


def read_chain(
    source: Any,
    columns: ColumnNames | None = None,
    date: Any = None,
    **settings: Unpack[ReadingKeywords],
) -> Chain:
    """Read the options on one underlying from files, a folder, frames or yfinance's `option_chain`.

    `columns` names the columns that are not recognised, as in `{"bid": "b1"}`, and `date` dates a
    snapshot. `series` picks one underlying from among several. `date_format`, `decimal`, `sheet`,
    `encoding`, `start`, `end` and `periods_per_year` are as for `read_prices`.
    """
    given = Settings(**settings)
    wanted = _wanted(given)
    if len(wanted) > 1:
        raise InputError("Straddles are traded on one series at a time.")
    reader = ChainReader(wanted, named_columns(columns), date)
    chain = _read(source, reader, given)
    stated = sorted(reader.stated)
    if not stated and len(reader.rooted) > 1 and not _share_an_underlying(chain.quotes):
        stated = sorted(reader.rooted)
    if len(stated) > 1 and not wanted:
        raise InputError(
            f"The chain covers {listed(stated)}. Pick one, as in --series {stated[0]}."
        )
    return chain.as_one(next(iter(wanted or stated), chain.name))


def read_chains(
    source: Any,
    columns: ColumnNames | None = None,
    date: Any = None,
    **settings: Unpack[ReadingKeywords],
) -> Chain:
    """As `read_chain`, for any number of underlyings."""
    given = Settings(**settings)
    return _read(source, ChainReader(_wanted(given), named_columns(columns), date), given)


def is_chain(path: str) -> bool:
    found = set(_peek(path, ALIASES))
    return "strike" in found and bool(found & {"expiry", "root"})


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


def _share_an_underlying(quotes: pd.DataFrame) -> bool:
    """Before 2010 one underlying had many roots. Only the prices given for it can show that."""
    spots = quotes.groupby(["date", "series"], observed=True)["underlying"].first()
    return bool((spots.groupby("date").nunique() <= 1).all())


def _wanted(given: Settings) -> list[str]:
    return [given.series] if isinstance(given.series, str) else list(given.series or [])


def _read(source: Any, reader: ChainReader, given: Settings) -> Chain:
    parts: list[pd.DataFrame] = []
    if frames := list(frames_in(source)):
        frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        name, parts = "chain", reader.quotes(FrameTable(frame, given.spelling), "chain")
    elif not isinstance(source, str | PathLike | Iterable):
        raise InputError(f"A chain comes in files or frames, not a {type(source).__name__}.")
    else:
        files, rows = list_files(source), 0
        name, reader.log.files = _stem(files[0]), paths_among(files)
        for file in files:
            with naming(file):
                table = open_table(file, given.spelling, given.sheet)
                more = reader.quotes(table, _stem(file))
            parts += more
            rows += sum(map(len, more))
            limits.ROWS.check(rows)
    if not any(map(len, parts)):
        raise InputError(_why_empty(reader))
    quotes = _last_of_each_day(_joined(parts))
    if given.start or given.end:
        (first, after), dates = given.span, quotes["date"].to_numpy()
        quotes = quotes[(dates >= first) & (dates < after)]
        if quotes.empty:
            raise InputError("The chain has no quotes between --start and --end.")
    named = sorted(reader.stated | reader.rooted)
    name = named[0] if len(named) == 1 else name
    reader.log.warn()
    return Chain(name, quotes, given.periods_per_year, reader.log, named_by_file=not named)


def frames_in(source: Any) -> Iterator[pd.DataFrame]:
    """Those of a frame, of yfinance's `option_chain`, or of a list of either."""
    source = from_arrow(source)
    if isinstance(source, pd.DataFrame):
        yield source
    elif hasattr(source, "calls") and hasattr(source, "puts"):
        quote, known = getattr(source, "underlying", None) or {}, {}
        if price := quote.get("regularMarketPrice"):
            known["underlying_price"] = price
        if seconds := quote.get("regularMarketTime"):
            known["quote_date"] = pd.Timestamp(seconds, unit="s").normalize()
        legs = (source.calls, source.puts)
        yield from (leg.assign(**known) for leg in legs if leg is not None and len(leg))
    elif isinstance(source, list | tuple):
        for each in source:
            yield from frames_in(each)


def _stem(file: Path) -> str:
    return file.name.partition(".")[0]


def _why_empty(reader: ChainReader) -> str:
    symbols = sorted(reader.stated)
    if reader.wanted and symbols and not {*map(plain, symbols)} & {*map(plain, reader.wanted)}:
        return (
            f"The chain holds no calls or puts on {listed(reader.wanted)}, "
            f"only on {listed(symbols)}."
        )
    causes = [finding.detail for finding in reader.log.findings if finding.action == "dropped"]
    return f"The chain holds no calls or puts{': ' + causes[0] if causes else ''}."


def _joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0]
    labels = {name: union_categoricals([part[name] for part in parts]) for name in _LABELS}
    joined = pd.concat([part.drop(columns=_LABELS) for part in parts], ignore_index=True)
    return joined.assign(**labels)[list(max(parts, key=lambda part: part.shape[1]).columns)]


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
    return quotes.drop_duplicates(["date", "expiry", "strike", "type", *_LABELS], keep="last")
