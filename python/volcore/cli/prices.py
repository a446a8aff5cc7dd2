"""`vol` and `markets`."""

from typing import Any

import click

import volcore
from volcore.cli.inputs import takes_data
from volcore.cli.options import shows_result


@click.command()
@click.option("--window", type=click.IntRange(min=2), default=21, help="Periods in each estimate.")
@click.option(
    "--estimator",
    default="close-to-close",
    metavar="NAME",
    help="close-to-close, ewma, parkinson, garman-klass, rogers-satchell, yang-zhang or realised.",
)
@click.option("--decay", type=float, default=0.94, help="For ewma: the weight of the past.")
@shows_result("series", "volatility")
@takes_data()
def vol(data: Any, window: int, estimator: str, decay: float, **_: Any) -> Any:
    """Read prices, say what was understood, and compute volatility."""
    return volcore.measure_volatility(data, window, estimator, decay)


@click.command()
@shows_result("markets")
def markets(**_: Any) -> Any:
    """List the bundled data, with dates and credits."""
    from volcore.workflows.catalogue import list_markets

    return list_markets()
