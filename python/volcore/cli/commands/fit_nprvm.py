from typing import Any

import click

import volcore
from volcore.cli.options import shows_result
from volcore.cli.trading import takes_market


@click.command("fit-nprvm")
@shows_result
@takes_market
def command(**options: Any) -> Any:
    """Run the NPRVM study: can it call tomorrow's move in volatility?

    Works on historical volatility from prices, or on an implied-volatility series with
    --kind volatility. With --options or --implied it trades straddles and reports money.
    """
    return volcore.fit_nprvm(**options)
