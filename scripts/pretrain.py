"""Rebuild the shipped vintages.

python scripts/pretrain.py DATA_FOLDER
"""

import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pretraining_data as data

from volcore import DataWarning
from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.universe import Universe, calendar_of
from volcore.models.pretrained import WEIGHTS, PooledNetwork, TrainedNetwork
from volcore.models.pretrained.vintages import Vintage

YEARS = (1999, 2004, 2009, 2014, 2019, 2024)
STEPS = 6000

#: A panel's share of the examples is its emphasis times the root of its number of days.
EMPHASIS = {
    "us_ohlcv_2000_2019": 2.0,
    "us_ohlcv_2019_2024": 1.3,
    "us_2023_2025": 1.0,
    "us_small": 1.0,
    "us_former_members": 0.6,
    "us_industries": 0.5,
    "japan": 1.0,
    "singapore": 1.0,
    "france": 1.0,
    "china": 1.0,
    "brazil": 1.0,
    "hangseng_stocks": 0.7,
    "australia_unadjusted": 0.7,
    "indices": 1.5,
    "majors": 1.0,
    "funds": 1.3,
    "futures": 2.0,
    "currencies": 2.0,
    "coins": 2.0,
    "coins_binance": 1.5,
}
#: These are shown once more, with the VIX as their market's implied volatility.
WITH_VIX = ("us_ohlcv_2000_2019", "us_ohlcv_2019_2024", "funds", "indices", "france", "futures")
VIX_EMPHASIS = 0.12
#: The series that have an implied volatility of their own are shown once more with it.
OWN_IMPLIED_EMPHASIS = {
    "majors": 4.0,
    "funds": 1.5,
    "us_ohlcv_2000_2019": 1.5,
    "us_ohlcv_2019_2024": 1.5,
    "australia_unadjusted": 0.5,
}
_LEAST_DAYS, _DAYS_BEFORE_IMPLIED = 100, 300


def panels(folder: Path) -> Iterator[tuple[Universe, float]]:
    """Each with its emphasis."""
    earnings, vix, own = (
        data.earnings(folder),
        data.market_implied(folder),
        data.own_implied(folder),
    )
    for market, emphasis in EMPHASIS.items():
        panel = data.prices(folder, market)
        if market in data.INDICES:
            panel = data.with_realised_variance(folder, panel)
        universe = Universe(list(map(traded, panel.histories())))
        if market.startswith("us_"):
            universe = replace(universe, events=earnings)
        yield universe, emphasis
        if market in WITH_VIX:
            yield replace(universe, implied=vix), VIX_EMPHASIS * emphasis
        if market in OWN_IMPLIED_EMPHASIS:
            quoted = [_while_quoted(h, own[h.name]) for h in universe.histories if h.name in own]
            yield replace(universe, histories=quoted, implied=own), OWN_IMPLIED_EMPHASIS[market]


def _while_quoted(history: History, implied: pd.Series) -> History:
    first, last = implied.dropna().index[[0, -1]].to_numpy().astype("datetime64[D]")
    start = max(history.rows_through(first) - _DAYS_BEFORE_IMPLIED, 0)
    return history[start : history.rows_through(last)]


def vintage(world: list[tuple[Universe, float]], end: np.datetime64, steps: int) -> Vintage:
    """Trained afresh on the rows through `end`."""
    shares = []
    for universe, emphasis in world:
        past = [history[: history.rows_through(end)] for history in universe.histories]
        past = [history for history in past if len(history) >= _LEAST_DAYS]
        shares.append((replace(universe, histories=past), emphasis * sum(map(len, past)) ** 0.5))
    learner = PooledNetwork(steps=steps, device="cpu", progress=False)
    return Vintage(end, learner.fit_universes(shares).vintages[0].layers)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--steps", default=STEPS, help="For each vintage.")
@click.option(
    "--jobs", default=1, help="Vintages to train at once. The weights do not depend on it."
)
@click.option("--save", default=WEIGHTS, type=click.Path(dir_okay=False, path_type=Path))
def main(folder: Path, steps: int, jobs: int, save: Path) -> None:
    warnings.simplefilter("ignore", DataWarning)
    world = list(panels(folder))
    last = calendar_of([history for universe, _ in world for history in universe.histories])[-1]
    ends = [*(np.datetime64(f"{year}-12-31") for year in YEARS), last]
    with ProcessPoolExecutor(jobs) as pool:
        vintages = list(pool.map(partial(vintage, world, steps=steps), ends))
    TrainedNetwork("pretrained", vintages).save(save, np.float16)


if __name__ == "__main__":
    main()
