"""The options that say where a command's data comes from and how to read it."""

import functools
from collections.abc import Callable
from typing import Any

import click

from volcore.cli.options import CommaSeparated

Command = Callable[..., Any]

_READING: dict[str, dict[str, Any]] = {
    "series": {"type": CommaSeparated(), "metavar": "A,B", "help": "Use only these series."},
    "column": {"help": "The column that holds the values."},
    "kind": {
        "type": click.Choice(["prices", "returns", "volatility"]),
        "help": "What the values are.",
    },
    "units": {"type": click.Choice(["percent", "decimal"]), "help": "Of returns or volatility."},
    "date_format": {"help": "How the dates are written, such as %d/%m/%Y."},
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
        def run(files: tuple[str, ...], market: str | None, **options: Any) -> Any:
            reading = {name: options.pop(name) for name in _READING}
            if files:
                from volcore.data.read import read_prices

                return command(data=read_prices(files, **reading), **options)
            if name := market or default_market:
                from volcore.data.markets import load_market

                return command(data=load_market(name, **reading), **options)
            if required:
                raise click.UsageError("Give a FILE, --market NAME or --ticker SYMBOL.")
            return command(data=None, **options)

        decorated: Command = run
        for name, settings in reversed(_READING.items()):
            decorated = click.option(f"--{name.replace('_', '-')}", **settings)(decorated)
        decorated = click.option("--market", help="A bundled market.")(decorated)
        return click.argument("files", nargs=-1, metavar="[FILE]...")(decorated)

    return decorate
