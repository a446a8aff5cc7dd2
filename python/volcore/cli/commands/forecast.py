from typing import Any

import click

import volcore
from volcore.cli.forecasting import MODELS_HELP, sets_task
from volcore.cli.inputs import takes_data
from volcore.cli.options import CommaSeparated, runs_on_cluster, shows_result


@click.command(epilog=MODELS_HELP)
@click.option("--model", metavar="NAME|PATH", help="The model (default: pretrained).")
@click.option("--horizons", type=CommaSeparated(click.INT), help="Days ahead (default: 1,5,21).")
@sets_task
@shows_result
@runs_on_cluster
@takes_data()
def command(**options: Any) -> Any:
    """Forecast volatility from each series' last date, with an interval."""
    return volcore.outlook(**options)
