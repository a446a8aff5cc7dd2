from typing import Any

import click

from volcore.cli.inputs import takes_data
from volcore.cli.options import CommaSeparated, shows_result

_DAYS = click.IntRange(min=1)
_POSITIVE = CommaSeparated(click.FloatRange(min=0, min_open=True))


@click.command("fit-nprvm")
@click.option("--window", type=click.IntRange(min=2), default=21, help="Days in the volatility.")
@click.option("--train", type=click.IntRange(min=2), default=500, help="Training days.")
@click.option("--validation", type=_DAYS, default=125, help="Days on which candidates compete.")
@click.option("--test", type=_DAYS, default=5, help="Test days, and the shift between windows.")
@click.option("--dimension", type=_DAYS, default=10, help="Changes in one input.")
@click.option("--delay", type=_DAYS, default=1, help="Days between those changes.")
@click.option("--cuts", type=_POSITIVE, default="0.25,0.5", help="Pruning cuts (alpha max).")
@click.option("--widths", type=_POSITIVE, help="Squared kernel widths (default: d/8,d/4,d,4d).")
@click.option("--block", type=_DAYS, help="Days per block in the tests (default: 40; 60 for dax).")
@shows_result
@takes_data()
def command(seed: int, **options: Any) -> Any:
    """Run the NPRVM study: can it call tomorrow's move in volatility?

    Works on historical volatility from prices, or on an implied-volatility series with
    --kind volatility.
    """
    from volcore.workflows.study import fit_nprvm

    return fit_nprvm(**options)
