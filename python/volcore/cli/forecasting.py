"""The options that `compare` and `forecast` share."""

from collections.abc import Callable
from typing import Any

import click

_MEASURES = ["returns", "parkinson", "garman-klass", "rogers-satchell", "yang-zhang", "realised"]

MODELS_HELP = (
    "Models include pretrained, garch, gjr, garch-t, gjr-t, har, ewma, no-change, average, arima, "
    "nprvm, rvm, cnn-joint and cnn-individual. A+B is the average of two, and a path is a saved "
    "model."
)

_OPTIONS = [
    click.option(
        "--target",
        type=click.Choice(["forward", "rolling"]),
        help="Volatility over the next days (default), or the trailing window's as it will stand.",
    ),
    click.option(
        "--measure",
        type=click.Choice(_MEASURES),
        help="The daily variance behind the forward target (default: returns, if there are any).",
    ),
    click.option("--window", type=int, help="Days in the trailing window (default: 21)."),
    click.option("--level", default=0.9, help="Coverage of the intervals."),
    click.option(
        "--train-days",
        type=click.IntRange(min=0),
        default=2500,
        callback=lambda _, __, days: days or None,
        help="Days that a fit sees; 0 for an expanding window.",
    ),
    click.option(
        "--inputs",
        metavar="FILE|vix",
        help="Dated outside inputs for GARCH and HAR, such as implied volatility.",
    ),
    click.option("--risk", is_flag=True, help="Add 1- and 10-day value at risk and shortfall."),
    click.option("--risk-level", default=0.99, help="With --risk, its confidence."),
]


def sets_task(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
