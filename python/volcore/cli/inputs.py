"""The options that say where a command's data comes from and how to read it."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import click

import volcore
from volcore.cli.options import CommaSeparated

Command = Callable[..., Any]

_SOURCES: dict[str, dict[str, Any]] = {
    "market": {
        "metavar": "NAME",
        "help": "Use bundled data: ftse, dax, sp500, stocks or simulated.",
    },
    "ticker": {"type": CommaSeparated(), "metavar": "A,B", "help": "Download from Yahoo Finance."},
}
SETTINGS: dict[str, dict[str, Any]] = {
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
    "encoding": {"metavar": "NAME", "help": "The text's encoding, such as cp1252 or shift_jis."},
    "raw": {"is_flag": True, "help": "Repair nothing: take the values as the file has them."},
}


def with_options(options: Mapping[str, Mapping[str, Any]], command: Command) -> Command:
    for name, option in reversed(list(options.items())):
        command = click.option(f"--{name.replace('_', '-')}", **option)(command)
    return command


def with_sources(command: Command) -> Command:
    files = click.argument("files", nargs=-1, metavar="[FILE]...")
    return files(with_options(_SOURCES | SETTINGS, command))


def takes_data(default_market: str = "") -> Callable[[Command], Command]:
    """Add the input options, and hand the command their outcome as the Panel `data`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(files: tuple[str, ...], market: str | None, ticker: Any, **options: Any) -> Any:
            settings = {name: options.pop(name) for name in SETTINGS}
            given = sum(map(bool, (files, market, ticker)))
            if given > 1 or not (given or default_market):
                raise click.UsageError("Give one of FILE, --market NAME and --ticker SYMBOL.")
            if files:
                return command(data=volcore.read_prices(files, **settings), **options)
            if ticker:
                return command(data=volcore.download_prices(ticker, **settings), **options)
            return command(
                data=volcore.load_market(market or default_market, **settings), **options
            )

        return with_sources(run)

    return decorate
