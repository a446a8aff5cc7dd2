"""`backtest` and `fit-nprvm`."""

import functools
from typing import Any

import click

import volcore
from volcore.cli.inputs import SETTINGS, Command, with_options, with_sources
from volcore.cli.options import CommaSeparated, shows_result

_DAYS = click.IntRange(min=1)
_POSITIVE = CommaSeparated(click.FloatRange(min=0, min_open=True))

_TRADING: dict[str, dict[str, Any]] = {
    "options": {"multiple": True, "metavar": "FILE...", "help": "End-of-day option chains."},
    "implied": {"metavar": "FILE|vix", "help": "Model prices from this implied volatility."},
    "signal": {
        "type": click.Choice(["implied", "historical"]),
        "help": "The volatility whose moves are forecast (default: implied, if there is one).",
    },
    "cost": {"default": 0.0, "help": "Fraction of the premium paid each way, beside the spread."},
    "round_trip": {"is_flag": True, "help": "Pay to close and reopen daily, as the study does."},
    "delay": {"type": click.IntRange(min=0), "default": 0, "help": "Days from signal to trade."},
    "hedge": {"is_flag": True, "help": "Add a daily delta hedge in the underlying."},
    "skip_dates": {
        "type": CommaSeparated(),
        "metavar": "A,B",
        "help": "Dates on which contracts were adjusted. Trades held into them are left out.",
    },
}
_PROTOCOL: dict[str, dict[str, Any]] = {
    "window": {
        "type": click.IntRange(min=2),
        "default": 21,
        "help": "Days in historical volatility.",
    },
    "train": {"type": click.IntRange(min=2), "default": 500, "help": "Training days."},
    "validation": {"type": _DAYS, "default": 125, "help": "Days on which candidates compete."},
    "test": {"type": _DAYS, "default": 5, "help": "Test days, and the shift between windows."},
    "dimension": {"type": _DAYS, "default": 10, "help": "Changes in one input."},
    "embedding_delay": {"type": _DAYS, "default": 1, "help": "Days between those changes."},
    "cuts": {"type": _POSITIVE, "default": "0.25,0.5", "help": "NPRVM's pruning cuts (alpha max)."},
    "widths": {"type": _POSITIVE, "help": "Squared kernel widths (default: d/8,d/4,d,4d)."},
    "block": {"type": _DAYS, "help": "Days per block in the tests (default: 40; 60 for dax)."},
}
_STRATEGIES = (
    "Strategies: nprvm, rvm, laplace, ar, net and mixture-net (continuous); markov, "
    "variable-markov and fractal (quantised); always-sell, always-buy, copy, reverse, simple and "
    "known-returns; pretrained (forecast against implied variance); X+simple for any X; and the "
    "sets default, study and all."
)


def _takes_market(command: Command) -> Command:
    """Add the data, price, trading and protocol options. The workflow reads the files itself."""

    @functools.wraps(command)
    def run(files: tuple[str, ...], market: str | None, ticker: Any, **given: Any) -> Any:
        reading = {name: given.pop(name) for name in SETTINGS}
        sources = sum(map(bool, (files, market, ticker)))
        if sources > 1 or not (sources or given["options"]):
            raise click.UsageError("Give --options FILE, a price FILE or --market NAME.")
        data: Any = files or None
        if market:
            series = None if given["options"] else reading["series"]  # else it is the chain's
            settings: Any = reading | {"series": series}
            data = volcore.load_market(market, **settings)
        elif ticker:
            from volcore.data.readers.yahoo import download_table

            data = download_table([symbol.upper() for symbol in ticker])
        given = {name: value for name, value in given.items() if value not in (None, ())}
        return command(data=data, reading=reading, **given)

    return with_options(_TRADING | _PROTOCOL, with_sources(run))


@click.command(epilog=_STRATEGIES)
@click.option(
    "--strategies", type=CommaSeparated(), default="default", metavar="A,B", help="See below."
)
@click.option("--forecasts", metavar="FILE", help="Also trade your own forecasts, from a table.")
@shows_result("trades", "equity", "forecasts")
@_takes_market
def backtest(**options: Any) -> Any:
    """Trade straddles on volatility forecasts, and say whether it pays.

    Prices come from --options, or are modelled from --implied or with --market sp500. FILE holds
    the underlying's prices, which a chain may have itself.
    """
    return volcore.backtest(**options)


@click.command("fit-nprvm")
@shows_result("forecasts", "windows")
@_takes_market
def fit_nprvm(**options: Any) -> Any:
    """Run the NPRVM study: can it call tomorrow's move in volatility?

    Works on historical volatility from prices, or on an implied-volatility series with
    --kind volatility. With --options or --implied it trades straddles and reports money.
    """
    return volcore.fit_nprvm(**options)
