"""A user's own forecasts as entrants in a contest."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.reading import warn
from volcore.engine.statuses import STATUSES, row_statuses
from volcore.engine.table import Block, Stint
from volcore.errors import InputError
from volcore.models.protocol import Forecast
from volcore.models.target import Target

_DOUBTFUL_SCALE, _WRONG_SCALE = 3, 10


def supplied_blocks(
    table: pd.DataFrame, histories: Sequence[History], target: Target, start: np.datetime64
) -> list[Block]:
    """Blocks from `start` on, for the rows from `read_forecasts`. Absent days are NaN."""
    by_name, blocks = {history.name: history for history in histories}, []
    for model, rows in table.groupby("model", sort=False):
        own: list[Block] = []
        for name, part in rows[rows["horizon"].isin(target.horizons)].groupby("series"):
            if name in by_name:
                own += filter(None, [_block(str(model), part, by_name[str(name)], target, start)])
        if not own:
            raise InputError(
                f"No forecast by {model!r} has a series, a horizon and an origin in this contest "
                f"(horizons {list(target.horizons)}, origins from {start})."
            )
        _check_scale(own)
        blocks += own
    return blocks


def _block(
    model: str, rows: pd.DataFrame, history: History, target: Target, start: np.datetime64
) -> Block | None:
    positions = pd.Index(history.dates).get_indexer(pd.Index(rows["origin"]))
    first = int(np.searchsorted(history.dates, start))
    if positions.max() < first:
        return None
    stray = rows["origin"][(positions < 0) & rows["origin"].between(start, history.dates[-1])]
    if len(stray):
        warn(
            f"{len(stray):,} forecasts by {model!r} are left out because {history.name} has no row "
            f"on their origin, the first on {stray.min():%Y-%m-%d}."
        )
    rows, positions = rows[positions >= 0], positions[positions >= 0]
    columns = pd.Index(target.horizons).get_indexer(pd.Index(rows["horizon"]))
    grid = np.full((3, len(history), len(target.horizons)), np.nan)
    grid[:, positions, columns] = rows[["forecast", "lower", "upper"]].to_numpy().T
    unfit = ~np.isclose(rows["level"], target.level) | np.isnan(rows["upper"].to_numpy())
    grid[1:, positions[unfit], columns[unfit]] = np.nan
    status = row_statuses(history)
    np.maximum.at(status, positions, pd.Index(STATUSES).get_indexer(pd.Index(rows["status"])))
    forecast = Forecast(*grid[:, first:])
    stint = Stint(len(history) - first, partial(np.array, grid[0, :first]))
    return Block(history, model, target, first, forecast, status[first:], [stint])


def _check_scale(blocks: Sequence[Block]) -> None:
    """Forecasts in other units would lose the contest for a reason that is no fault of theirs."""
    forecasts = np.concatenate([block.forecast.value for block in blocks])
    outcomes = np.concatenate([block.outcomes() for block in blocks])
    known = ~np.isnan(forecasts) & (outcomes > 0)
    scale = np.median(forecasts[known]) / outcomes[known].mean() if known.any() else 1.0
    message = (
        f"The forecasts by {blocks[0].model!r} are about {scale:.2g} times the outcomes. "
        "They must be annualised decimal volatility, such as 0.20."
    )
    if not 1 / _WRONG_SCALE < scale < _WRONG_SCALE:
        raise InputError(message)
    if not 1 / _DOUBTFUL_SCALE < scale < _DOUBTFUL_SCALE:
        warn(message)
