from typing import Any

import click

from volcore.cli.options import shows_result


@click.command()
@shows_result
def command(**_: Any) -> Any:
    """List the bundled data, with dates and credits."""
    from volcore.workflows.markets import list_markets

    return list_markets()
