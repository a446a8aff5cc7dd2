"""Print the model card's tables: the shipped weights from 2020 on, or a --validation model.

python scripts/score_pretrained.py DATA_FOLDER
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pretraining_data as data

from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.engine.run import run_once
from volcore.engine.schedule import Schedule
from volcore.engine.table import Block
from volcore.models.garch import Garch
from volcore.models.har import Har
from volcore.models.pretrained import TrainedNetwork, load, shipped
from volcore.models.target import Target
from volcore.scoring.losses import common_losses

TARGET = Target("forward", (1, 5, 21))
NETWORK = "network"

#: A row's label, its series, and the first and last year of its origins.
Sample = tuple[str, list[History], int, int]


def validation_samples(folder: Path) -> Iterator[Sample]:
    seen, unseen = data.validation_stocks(folder)
    yield "US stocks", seen + unseen, 2016, 2018
    yield "The quarter left out", unseen, 2016, 2018
    yield "US stocks, closes alone", closes(seen + unseen), 2016, 2018
    yield "Indices", data.through(data.indices(folder), data.CUTOFF), 2016, 2019
    yield "Hang Seng stocks, closes alone", data.stocks(folder, "hangseng_stocks"), 2011, 2015


def later_samples(folder: Path) -> Iterator[Sample]:
    stocks = data.stocks(folder, "us_ohlcv_2019_2024")
    yield "US stocks", stocks, 2021, 2024
    yield "US stocks, closes alone", closes(stocks), 2021, 2024
    yield "Indices", data.indices(folder), 2020, 2026


def closes(histories: list[History]) -> list[History]:
    return [replace(history, fields={}) for history in histories]


def scores(network: TrainedNetwork, histories: list[History], first: int, last: int) -> list[str]:
    """One row's cells. The rivals are refitted at the start of each year, on all earlier days."""
    cutoffs = np.array([f"{year}-01-01" for year in range(first, last + 1)], "datetime64[D]")
    end = np.datetime64(f"{last}-12-31")
    histories = [h[: h.rows_through(end) + max(TARGET.horizons)] for h in histories]
    # The Hang Seng stocks are new to the validation model, though their dates are not.
    network = replace(network, name=NETWORK, trained_until=min(network.trained_until, cutoffs[0]))
    models = [Garch("gjr", "t"), Har(), network]
    blocks, _ = run_once(models, Universe(histories), TARGET, Schedule(cutoffs, min_days=250), 1)
    blocks = [_ending(block, end) for block in blocks]
    columns = []
    for horizon in TARGET.horizons:
        losses = common_losses([blocks], [horizon])[0].by_series.set_index(["model", "series"])
        own, gjr, har = (losses["qlike"][name] for name in (NETWORK, "gjr-t", "har"))
        gains = 1 - pd.Series(
            [own.mean() / gjr.mean(), (own / gjr).median(), own.mean() / har.mean()]
        )
        figures = [*gains, (own < gjr).mean(), losses["coverage"][NETWORK].mean()]
        columns.append([f"{gjr.mean():.3f}", *(f"{100 * figure:.1f}" for figure in figures)])
    return [str(len(own)), *(" / ".join(cells) for cells in zip(*columns, strict=True))]


def _ending(block: Block, end: np.datetime64) -> Block:
    """With no forecast from the days after `end`, which are there for their outcomes only."""
    late = block.history.dates[block.origins, None] > end
    value = np.where(late, np.nan, block.forecast.value)
    return replace(block, forecast=replace(block.forecast, value=value))


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--validation", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(folder: Path, validation: Path | None) -> None:
    network = load(validation) if validation else shipped()
    print(
        "| Sample | Series | GJR-t's QLIKE | % under GJR-t | Median series | % under HAR "
        "| % of series that beat GJR-t | 90% interval covers |\n" + 8 * "|---" + "|"
    )
    for label, histories, first, last in (validation_samples if validation else later_samples)(
        folder
    ):
        cells = [f"{label}, {first}–{last}", *scores(network, histories, first, last)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
