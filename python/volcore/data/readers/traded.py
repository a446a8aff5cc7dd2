"""What straddles are priced from: the underlying, with its chain or its implied volatility."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple, Unpack

import pandas as pd

from volcore.data.bundled import bundled_chain
from volcore.data.labels import from_arrow
from volcore.data.panel import Panel
from volcore.data.readers.chains import Chain, is_chain, read_chain, traded_close
from volcore.data.readers.chains.columns import ColumnNames
from volcore.data.readers.frames import Data, as_panel
from volcore.data.readers.implied import read_implied
from volcore.data.readers.prices import read_prices
from volcore.data.readers.records import chosen_names
from volcore.data.readers.settings import ReadingKeywords
from volcore.data.readers.tables.sources import Paths
from volcore.data.reading import Reading
from volcore.errors import InputError

_OF_IMPLIED = ("units", "date_format", "decimal", "encoding", "raw")

PriceSource = Data | Paths | None


class Traded(NamedTuple):
    underlying: Panel | None  # of one series
    chain: Chain | None
    implied: Panel | None  # of one series
    reading: Reading  # the findings and the files of all three
    raw: bool  # the user wants nothing repaired


def read_traded(
    data: Any,
    options: Any,
    implied: Any,
    columns: ColumnNames | None,
    **settings: Unpack[ReadingKeywords],
) -> Traded:
    """Each may be files, a frame, or already read. Files in `data` that hold chains count as such.

    Beside a chain, `series` picks its underlying, and prices are taken as they traded. Prices have
    no units, so `units` describes `implied`, which may also be "vix" for the bundled index.
    """
    data, options = sorted_sources(data, options, is_priced=implied is not None)
    if options is not None and implied is not None:
        raise InputError("Give --options or --implied, not both.")
    chain = options
    if options is not None and not isinstance(options, Chain):
        chain = read_chain(options, columns, **settings)
    index = None
    if implied is not None:
        index = read_implied(implied, **{name: settings.get(name) for name in _OF_IMPLIED})
        if len(index.names) != 1:
            raise InputError(f"The implied volatility must be one series, not {len(index.names)}.")
    panel, reading = None, Reading()
    if data is not None:
        panel = _one_series(_underlying(from_arrow(data), chain, settings), chain)
    for each in filter(None, (panel, chain, index)):
        reading.findings += each.reading.findings
        reading.files += each.reading.files
    return Traded(panel, chain, index, reading, settings.get("raw", False))


def sorted_sources(data: Any, options: Any, is_priced: bool = False) -> tuple[Any, Any]:
    """The prices and the chain. Files of chains may be among the prices', and unless the options
    are priced in another way, a bundled market brings its own.
    """
    if chains := [file for file in files_in(data) if is_chain(file)]:
        options = [*files_in(options), *chains]
        data = [file for file in files_in(data) if file not in chains] or None
    if options is None and isinstance(data, Panel) and not is_priced:
        options = bundled_chain(data)
    return data, options


def _underlying(data: Any, chain: Chain | None, settings: ReadingKeywords) -> Panel:
    files = files_in(data)
    if chain is not None and (files or isinstance(data, pd.DataFrame)):
        column = settings.get("column") or traded_close(files[0] if files else data)
        settings = {**settings, "series": None, "column": column}
    return read_prices(files, **settings) if files else as_panel(data, **settings)


def files_in(source: Any) -> list[Any]:
    if isinstance(source, str | PathLike):
        return [source]
    return list(source) if isinstance(source, list | tuple) else []


def _one_series(panel: Panel, chain: Chain | None) -> Panel:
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
