"""The options that say where a command's data comes from and how to read it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from volcore.cli.options import CommaSeparated

if TYPE_CHECKING:
    from volcore.data.panel import Panel

Command = Callable[..., Any]

_SOURCES: dict[str, dict[str, Any]] = {
    "market": {"metavar": "NAME", "help": "Use bundled data: ftse, dax, sp500 or stocks."},
    "ticker": {"type": CommaSeparated(), "metavar": "A,B", "help": "Download from Yahoo Finance."},
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "series": {"type": CommaSeparated(), "metavar": "A,B", "help": "Use only these series."},
    "column": {"metavar": "NAME", "help": "The column that holds the values."},
    "kind": {
        "type": click.Choice(["prices", "returns", "log-returns", "volatility"]),
        "help": "What the values are.",
    },
    "units": {"type": click.Choice(["percent", "decimal"]), "help": "Of returns or volatility."},
    "date_format": {"metavar": "FORMAT", "help": "How dates are written, such as %d/%m/%Y."},
    "decimal": {"type": click.Choice(["point", "comma"]), "help": "The decimal mark."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "start": {"metavar": "DATE", "help": "The first date to use."},
    "end": {"metavar": "DATE", "help": "The last date to use."},
    "periods_per_year": {"type": float, "help": "For annualising (default: from the dates)."},
}


def takes_data(
    default_market: str | None = None, required: bool = True
) -> Callable[[Command], Command]:
    """Add the input options, and hand the command their outcome as the Panel `data`.

    `data` is None where none is given, no market is the default, and none is `required`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(files: tuple[str, ...], market: str | None, ticker: Any, **options: Any) -> Any:
            settings = {name: options.pop(name) for name in _SETTINGS}
            given = sum(map(bool, (files, market, ticker)))
            if given > 1 or (required and not given and not default_market):
                raise click.UsageError("Give one of FILE, --market NAME and --ticker SYMBOL.")
            return command(data=_load(files, ticker, market or default_market, settings), **options)

        decorated: Command = run
        for name, option in reversed((_SOURCES | _SETTINGS).items()):
            decorated = click.option(f"--{name.replace('_', '-')}", **option)(decorated)
        return click.argument("files", nargs=-1, metavar="[FILE]...")(decorated)

    return decorate


def _load(
    files: tuple[str, ...], tickers: Any, market: str | None, settings: dict[str, Any]
) -> Panel | None:
    if files:
        from volcore.data.read import read_prices

        return read_prices(files, **settings)
    if tickers:
        from volcore.data.yahoo import download_prices

        return download_prices(tickers, **settings)
    if market:
        from volcore.data.markets import load_market

        return load_market(market, **settings)
    return None
