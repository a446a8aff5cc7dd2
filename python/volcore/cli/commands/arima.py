from typing import Any

import click

import volcore
from volcore.cli.inputs import takes_data
from volcore.cli.options import CommaSeparated, shows_result


@click.command()
@click.option("--max-p", type=int, default=3, help="The highest AR order to try, up to 5.")
@click.option("--max-q", type=int, default=3, help="The highest MA order to try, up to 5.")
@click.option("--d", type=int, help="Differences, from 0 to 2 (default: by KPSS tests).")
@click.option(
    "--horizons",
    type=CommaSeparated(click.INT),
    default="1,5,21",
    help="Days ahead. 1 is always included.",
)
@click.option("--level", type=float, default=0.9, help="Coverage of the intervals.")
@click.option("--vol-window", type=int, default=21, help="Days in the volatility.")
@click.option("--train-share", type=float, default=0.7, help="Share of the dates to fit on.")
@shows_result
@takes_data()
def command(seed: int, **options: Any) -> Any:
    """Choose an ARIMA model for each series, and test its forecasts.

    The target is the trailing volatility. Each model is fitted once, on the earlier dates, and
    then forecasts from every later day.
    """
    return volcore.evaluate_arima(**options)
