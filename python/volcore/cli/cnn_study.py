"""`cnn` and `arima`."""

from pathlib import Path
from typing import Any

import click

import volcore
from volcore.cli.inputs import takes_data
from volcore.cli.options import CommaSeparated, shows_result

_POSITIVE = click.IntRange(min=1)


@click.command()
@click.option(
    "--mode",
    type=click.Choice(["individual", "joint", "all"]),
    help="A network per tested series, one that learns from the other series, or both beside "
    "ARIMA (default: joint, unless there is one series).",
)
@click.option(
    "--holdout",
    type=CommaSeparated(),
    metavar="A,B",
    help="The series to test on (default: the paper's ten if present, else one in five).",
)
@click.option("--depth", type=_POSITIVE, help="Layers (default: 6, or what the window needs).")
@click.option("--filters", type=_POSITIVE, help="Filters per layer (default: 8).")
@click.option("--window", type=_POSITIVE, help="Days that the network sees (default: 2^depth).")
@click.option("--optimiser", "--optimizer", help="adadelta (the default), adam or sgd.")
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, min_open=True),
    help="Default: 1 for adadelta, 0.001 for adam, 0.01 for sgd.",
)
@click.option("--epochs", type=_POSITIVE, help="Passes over the training data (default: 300).")
@click.option(
    "--vol-window", type=click.IntRange(min=2), help="Days in the volatility (default: 21)."
)
@click.option("--train-share", type=float, help="Share of the dates to train on (default: 0.7).")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the trained model (in mode all, the joint one) to this safetensors file.",
)
@click.option("--model", metavar="PATH", help="Score this saved model instead of training it.")
@shows_result("forecasts", "scores")
@takes_data(default_market="stocks")
def cnn(**options: Any) -> Any:
    """Train the dilated causal CNN, and test it on held-out series.

    The target is tomorrow's trailing volatility. Without data, the bundled stocks are used.
    """
    given = {name: value for name, value in options.items() if value is not None}
    return volcore.cnn_study(**given, progress=True)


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
@shows_result("forecasts", "scores", "candidates")
@takes_data()
def arima(seed: int, **options: Any) -> Any:
    """Choose an ARIMA model for each series, and test its forecasts.

    The target is the trailing volatility. Each model is fitted once, on the earlier dates, and
    then forecasts from every later day.
    """
    return volcore.evaluate_arima(**options)
