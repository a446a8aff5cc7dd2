"""The options that `backtest` and `fit-nprvm` share: the protocol, the prices and the trading."""

import functools
from typing import Any

import click
from click.core import ParameterSource

from volcore.cli.inputs import Command, takes_data
from volcore.cli.options import CommaSeparated

_DAYS = click.IntRange(min=1)
_POSITIVE = CommaSeparated(click.FloatRange(min=0, min_open=True))

_TRADING: dict[str, dict[str, Any]] = {
    "options": {"multiple": True, "metavar": "FILE...", "help": "End-of-day option chains."},
    "implied": {"metavar": "FILE|vix", "help": "Model prices from this implied volatility."},
    "signal": {
        "type": click.Choice(["implied", "historical"]),
        "default": "implied",
        "help": "The volatility whose moves are forecast, where there are option prices.",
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
_CHAIN_SETTINGS = ("series", "date_format", "decimal", "sheet", "start", "end", "periods_per_year")


def takes_market(command: Command) -> Command:
    """Add the data, price, trading and protocol options. Trading ones pass only if given."""
    with_data = takes_data(required=False)(command)

    @functools.wraps(with_data)
    def run(**given: Any) -> Any:
        context = click.get_current_context()
        for name in _TRADING:
            if context.get_parameter_source(name) is ParameterSource.DEFAULT:
                del given[name]
        if "options" in given or given["files"]:
            given |= _with_chain(given)
        elif not (given["market"] or given["ticker"]):
            raise click.UsageError("Give --options FILE, a price FILE or --market NAME.")
        if "implied" in given:
            given |= _with_implied(given)
        return with_data(**given)

    decorated: Command = run
    for name, option in reversed((_TRADING | _PROTOCOL).items()):
        decorated = click.option(f"--{name.replace('_', '-')}", **option)(decorated)
    return decorated


def _with_chain(given: dict[str, Any]) -> dict[str, Any]:
    """To click, all but the first of `--options *.csv` are FILEs. Their columns tell the chains."""
    from volcore.data.chains import is_chain, read_chain, traded_close

    chains = [file for file in given["files"] if is_chain(file)]
    prices = tuple(file for file in given["files"] if file not in chains)
    if not (chains := [*given.get("options", ()), *chains]):
        return {}
    traded = traded_close(prices[0]) if prices else "Close" if given["ticker"] else None
    settings = {name: given[name] for name in _CHAIN_SETTINGS}
    return {
        "options": read_chain(chains, **settings),
        "files": prices,
        "series": None,  # the chain's name picks among a price file's series
        "column": given["column"] or traded,
    }


def _with_implied(given: dict[str, Any]) -> dict[str, Any]:
    """Prices have no units, so `--units` describes the implied volatility."""
    from volcore.data.markets import load_implied
    from volcore.data.read import read_prices

    if given["implied"] == "vix":
        return {"implied": load_implied("sp500")}
    settings = {name: given[name] for name in ("units", "date_format", "decimal")}
    return {"implied": read_prices(given["implied"], kind="volatility", **settings), "units": None}
