"""`forecast` and `compare`."""

from functools import partial
from typing import Any

import click

import volcore
from volcore.cli.inputs import takes_data, with_options
from volcore.cli.options import CommaSeparated, runs_on_cluster, shows_result

_MEASURES = ["returns", "parkinson", "garman-klass", "rogers-satchell", "yang-zhang", "realised"]

_MODELS_HELP = (
    "Models include pretrained, har, har-leverage, har-semivariance, har-pooled, ewma, no-change, "
    "average, arima, nprvm, rvm, cnn-joint, cnn-individual, and the GARCH family that `volcore "
    "garch --help` lists, such as gjr-t. A+B is the average of two, and a path is a saved model."
)

OPTIONS: dict[str, dict[str, Any]] = {
    "horizons": {"type": CommaSeparated(click.INT), "help": "Days ahead (default: 1,5,21)."},
    "target": {
        "type": click.Choice(["forward", "rolling"]),
        "help": "Volatility over the next days (default), or the trailing window's by then.",
    },
    "measure": {
        "type": click.Choice(_MEASURES),
        "help": "The daily variance behind the forward target (default: returns, if any).",
    },
    "window": {"type": int, "help": "Days in the trailing window (default: 21)."},
    "level": {"default": 0.9, "help": "Coverage of the intervals."},
    "train_days": {
        "type": click.IntRange(min=0),
        "default": 2500,
        "help": "Days that a fit sees; 0 for an expanding window.",
    },
    "inputs": {"metavar": "FILE|vix", "help": "Dated outside inputs for GARCH and HAR."},
    "events": {"metavar": "FILE", "help": "Dates of reports or meetings, future ones included."},
    "implied": {"metavar": "FILE|vix", "help": "Implied volatility, for the default model."},
    "alone": {"is_flag": True, "help": "Forecast each series without reading the others."},
    "risk": {"is_flag": True, "help": "Add 1- and 10-day value at risk and shortfall."},
    "risk_level": {"default": 0.99, "help": "With --risk, its confidence."},
}

_poses_problem = partial(with_options, OPTIONS)


@click.command(epilog=_MODELS_HELP)
@click.option("--model", metavar="NAME|PATH", help="The model (default: pretrained).")
@_poses_problem
@shows_result("forecasts")
@runs_on_cluster
@takes_data()
def forecast(train_days: int, **options: Any) -> Any:
    """Forecast volatility from each series' last date, with an interval."""
    return volcore.outlook(train_days=train_days or None, **options)


@click.command(epilog=_MODELS_HELP)
@click.option("--models", type=CommaSeparated(), metavar="A,B", help="(default: the fast ones)")
@click.option("--baseline", metavar="MODEL", help="The model to beat (default: the first).")
@click.option(
    "--test-start",
    metavar="DATE",
    help="The first origin (default: halfway, and at most ten years from the end).",
)
@click.option(
    "--refit-every",
    metavar="DAYS,MODEL=DAYS",
    help="Days between fits, as in 21 or 21,arima=252 (default: 63, and more for the slow models).",
)
@click.option("--forecasts", metavar="FILE", help="Enter your own forecasts, from a table.")
@_poses_problem
@shows_result(
    "forecasts", "scores", "margins", "by_year", "by_series", "erratic_days", "failed_fits"
)
@runs_on_cluster
@takes_data()
def compare(train_days: int, **options: Any) -> Any:
    """Run a walk-forward contest, and say which model to use."""
    return volcore.compare(train_days=train_days or None, **options)
