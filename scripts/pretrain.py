"""Rebuild the shipped weights, or with --validation the model that the card's validation scores.

python scripts/pretrain.py DATA_FOLDER
"""

from pathlib import Path

import click
import pretraining_data as data

from volcore.models.pretrained import WEIGHTS, PooledNetwork
from volcore.models.target import Target

STEPS = 6000
REPEATS = 2  # how much more often a day of an index or a Hong Kong stock is drawn


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--validation",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Train to 2015, without Hong Kong and a quarter of the US stocks, and write this file.",
)
def main(folder: Path, validation: Path | None) -> None:
    histories = REPEATS * data.indices(folder)
    if validation:
        histories += data.validation_stocks(folder)[0]
    else:
        histories += data.stocks(folder, "us_ohlcv_2000_2019")
        histories += REPEATS * data.stocks(folder, "hangseng_stocks")
    histories = data.through(histories, data.VALIDATION_CUTOFF if validation else data.CUTOFF)
    learner = PooledNetwork(steps=STEPS, device="cpu", progress=None)
    learner.fit_pooled(histories, Target()).save(validation or WEIGHTS)


if __name__ == "__main__":
    main()
