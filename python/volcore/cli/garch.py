"""`garch`."""

from typing import Any

import click

import volcore
from volcore.cli.inputs import takes_data
from volcore.cli.options import CommaSeparated, shows_result


@click.command(
    epilog="A name is garch, gjr, egarch, aparch, figarch, component or realised. Add -t, -skew-t "
    "or -ged for other shocks than normal ones, two digits for the orders p and q of the first "
    "four, and constant- or ar1- in front for a mean, as in ar1-gjr21-t."
)
@click.option(
    "--models",
    type=CommaSeparated(),
    metavar="A,B",
    help="(default: each recursion with each distribution)",
)
@click.option("--mean", metavar="NAME", help="constant, or ar1, ar2…, for names that give none.")
@click.option(
    "--inputs", metavar="FILE|vix", help="Dated outside inputs: models also run as NAME-x."
)
@shows_result("ranking", "parameters", "diagnostics", "fitted", "failed_fits")
@takes_data()
def garch(seed: int, **options: Any) -> Any:
    """Fit a set of GARCH models, and rank them by BIC."""
    return volcore.rank_garch(**options)
