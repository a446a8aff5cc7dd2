"""`risk` and `compare-covariance`."""

from functools import partial
from typing import Any

import click

import volcore
from volcore.cli.forecasting import OPTIONS
from volcore.cli.inputs import takes_data, with_options
from volcore.cli.options import CommaSeparated, runs_on_cluster, shows_result

_AS_IN_FORECAST = {name: OPTIONS[name] for name in ("train_days", "events", "implied", "alone")}
_TABLES = (
    "portfolio positions exceptions worst_days backtests pooled_tests by_year history kept_returns"
)


@click.command()
@click.option(
    "--positions",
    required=True,
    metavar="FILE",
    help="The book: series, and value, weight or shares. A short is negative.",
)
@click.option(
    "--positions-decimal", type=click.Choice(["point", "comma"]), help="That file's decimal mark."
)
@click.option(
    "--levels", type=CommaSeparated(click.FLOAT), default="0.99,0.975", help="Of VaR and ES."
)
@click.option("--previous", metavar="DIR", help="Last night's folder, to find revised prices.")
@click.option("--test-start", metavar="DATE", help="Of the validation (default: four years back).")
@click.option("--model", metavar="NAME|PATH", help="Of volatility (default: pretrained).")
@partial(with_options, _AS_IN_FORECAST)
@shows_result(*_TABLES.split())
@runs_on_cluster
@takes_data()
def risk(train_days: int, **options: Any) -> Any:
    """Give a portfolio's risk tonight, with its exceptions and backtests."""
    return volcore.portfolio_risk(train_days=train_days or None, **options)


@click.command("compare-covariance")
@click.option(
    "--models",
    type=CommaSeparated(),
    metavar="A,B",
    help="Models of volatility, and the rivals (default: pretrained,ewma-125,ledoit-wolf,dcc).",
)
@click.option("--horizon", default=5, help="Days between origins, and scored after each.")
@click.option("--test-start", metavar="DATE", help="The first origin (default: as in compare).")
@shows_result("scores", "losses")
@runs_on_cluster
@takes_data()
def compare_covariance(**options: Any) -> Any:
    """Run a walk-forward contest between forecasts of covariance."""
    return volcore.compare_covariance(**options)
