from typing import Any

import click

import volcore
from volcore.cli.options import CommaSeparated, shows_result
from volcore.cli.trading import takes_market

_STRATEGIES = (
    "Strategies: nprvm, rvm, laplace, ar, net and mixture-net (continuous); markov, "
    "variable-markov and fractal (quantised); always-sell, always-buy, copy, reverse, simple and "
    "known-returns; pretrained (forecast against implied variance); X+simple for any X; and the "
    "sets default, study and all."
)


@click.command(epilog=_STRATEGIES)
@click.option(
    "--strategies", type=CommaSeparated(), default="default", metavar="A,B", help="See below."
)
@click.option("--forecasts", metavar="FILE", help="Also trade your own forecasts, from a table.")
@shows_result
@takes_market
def command(**options: Any) -> Any:
    """Trade straddles on volatility forecasts, and say whether it pays.

    Prices come from --options, or are modelled from --implied or with --market sp500. FILE holds
    the underlying's prices, which a chain may have itself.
    """
    return volcore.backtest(**options)
