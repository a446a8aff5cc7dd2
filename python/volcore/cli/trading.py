"""`screen`, `backtest` and `fit-nprvm`."""

import functools
from collections.abc import Callable
from typing import Any

import click

import volcore
from volcore.cli.inputs import SETTINGS, Command, with_options, with_sources
from volcore.cli.options import CommaSeparated, shows_result

_DAYS = click.IntRange(min=1)
_POSITIVE = CommaSeparated(click.FloatRange(min=0, min_open=True))

Options = dict[str, dict[str, Any]]


def _hold(value: str) -> int | str:
    return value if value == "expiry" else int(value)


_CHAINS: Options = {
    "options": {"multiple": True, "metavar": "FILE...", "help": "Option chains."},
    "columns": {"metavar": "ROLE=NAME,...", "help": "The chain's columns, as in bid=b1,ask=a1."},
}
_CALENDAR: Options = {
    "calendar": {"metavar": "CODE", "help": "Count sessions by this exchange's, such as XNYS."}
}
_SCREEN: Options = {
    "date": {"metavar": "DATE", "help": "The day to screen (default: the chain's last)."},
    "model": {"metavar": "NAME|PATH", "help": "The model (default: pretrained)."},
    "events": {"metavar": "FILE", "help": "Dates of reports or meetings, future ones included."},
    "level": {"default": 0.9, "help": "Coverage of the intervals."},
    "rate": {"type": float, "help": "Interest, such as 0.04 (default: from the quotes)."},
}
_BACKTEST: Options = {
    "days": {"type": _DAYS, "help": "Take the expiry nearest this many calendar days."},
    "hold": {"type": _hold, "default": "1", "metavar": "N|expiry", "help": "Trading days held."},
    "strike": {
        "type": click.Choice(["spot", "forward"]),
        "help": "What the strike is nearest (default: spot; forward with --days or --hold).",
    },
    "threshold": {
        "type": float,
        "help": "Fix the models' flat zone, such as 0.1 (default: chosen on earlier days).",
    },
    "spread": {"default": 1.0, "help": "Share of the quoted spread paid: 0 fills at the mid."},
    "commission": {"default": 0.0, "help": "Money for each contract bought or sold."},
    "multiplier": {"default": 100.0, "help": "Units of the underlying in a contract."},
    "hedge_cost": {"default": 0.0, "help": "Fraction of the hedge's value paid to trade it."},
    "rate": {"default": 0.0, "help": "Interest a year on premiums, such as 0.04."},
    "size": {
        "type": click.Choice(["premium", "vega"]),
        "default": "premium",
        "help": "What the stake fixes.",
    },
    "stake": {"type": float, "help": "A trade's premium, or its gain from a volatility point."},
    "capital": {"type": float, "help": "Give results in money, and returns on this amount."},
    "symbols": {"default": 2, "help": "Symbols that the quantised models read."},
}
_TRADING: Options = {
    "implied": {"metavar": "FILE|vix", "help": "Model prices from this implied volatility."},
    "signal": {
        "type": click.Choice(["implied", "historical"]),
        "help": "The volatility whose moves are forecast (default: implied, if there is one).",
    },
    "cost": {"default": 0.0, "help": "Fraction of the premium paid each way, beside the spread."},
    "round_trip": {"is_flag": True, "help": "Pay to close and reopen daily, as the study does."},
    "delay": {"type": click.IntRange(min=0), "default": 0, "help": "Days from signal to trade."},
    "hedge": {"is_flag": True, "help": "Hedge delta daily, in the options' own forward."},
    "skip_dates": {
        "type": CommaSeparated(),
        "metavar": "A,B",
        "help": "Dates on which contracts were adjusted. Trades held into them are left out.",
    },
}
_PROTOCOL: Options = {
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
    "known-returns; any model, such as pretrained, gjr-t or model-nprvm, which trades its "
    "forecast against the implied variance; X+simple for any X; and the sets default, study and "
    "all."
)


def _takes_market(options: Options, lists_options: bool = False) -> Callable[[Command], Command]:
    """Add the options for data and chains, and these. The workflow reads the files itself.

    With `lists_options`, `--ticker` without `--options` downloads today's chains too.
    """

    def decorate(command: Command) -> Command:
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
            elif ticker and lists_options:
                given["ticker"] = ticker
            elif ticker:
                from volcore.data.readers.yahoo import download_table

                data = download_table([symbol.upper() for symbol in ticker])
            given = {name: value for name, value in given.items() if value not in (None, ())}
            return command(data=data, reading=reading, **given)

        return with_options(_CHAINS | options, with_sources(run))

    return decorate


@click.command()
@shows_result("expiries")
@_takes_market(_SCREEN | _CALENDAR, lists_options=True)
def screen(**options: Any) -> Any:
    """Say which options are dear or cheap today, against a forecast to each expiry.

    FILE holds the underlyings' price history. --ticker downloads both that and the chains, and
    --market simulated has made-up ones.
    """
    return volcore.screen(**options)


@click.command(epilog=_STRATEGIES)
@click.option(
    "--strategies", type=CommaSeparated(), default="default", metavar="A,B", help="See below."
)
@click.option("--forecasts", metavar="FILE", help="Also trade your own forecasts, from a table.")
@shows_result("trades", "ledger", "equity", "forecasts")
@_takes_market(_TRADING | _BACKTEST | _CALENDAR | _PROTOCOL)
def backtest(**options: Any) -> Any:
    """Trade straddles on volatility forecasts, and say whether it pays.

    Prices come from --options, or are modelled from --implied or with --market sp500. FILE holds
    the underlying's prices, which a chain may have itself. --market simulated has a made-up chain.
    """
    return volcore.backtest(**options)


@click.command("fit-nprvm")
@shows_result("forecasts", "windows")
@_takes_market(_TRADING | _PROTOCOL)
def fit_nprvm(**options: Any) -> Any:
    """Run the NPRVM study: can it call tomorrow's move in volatility?

    Works on historical volatility from prices, or on an implied-volatility series with
    --kind volatility. With --options or --implied it trades straddles and reports money.
    """
    return volcore.fit_nprvm(**options)
