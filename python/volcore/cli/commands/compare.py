from typing import Any

import click

import volcore
from volcore.cli.forecasting import MODELS_HELP, sets_task
from volcore.cli.inputs import takes_data
from volcore.cli.options import CommaSeparated, runs_on_cluster, shows_result


@click.command(epilog=MODELS_HELP)
@click.option("--models", type=CommaSeparated(), metavar="A,B", help="(default: the fast ones)")
@click.option("--baseline", metavar="MODEL", help="The model to beat (default: the first).")
@click.option("--horizons", type=CommaSeparated(click.INT), help="Days ahead (default: 1,5,21).")
@click.option(
    "--test-start",
    metavar="DATE",
    help="The first origin (default: halfway, and at most ten years from the end).",
)
@click.option(
    "--refit-every",
    type=click.IntRange(min=1),
    metavar="DAYS",
    help="Days between fits (default: 63, and more for the slow models).",
)
@click.option("--forecasts", metavar="FILE", help="Enter your own forecasts, from a table.")
@sets_task
@shows_result
@runs_on_cluster
@takes_data()
def command(**options: Any) -> Any:
    """Run a walk-forward contest, and say which model to trust."""
    return volcore.compare(**options)
