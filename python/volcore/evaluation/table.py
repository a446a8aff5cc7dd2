"""The forecast table that every command returns, and writes as forecasts.csv."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.models.protocol import Forecast
from volcore.models.target import Target

#: A block's `status` holds positions in this tuple.
STATUSES = ("ok", "fallback", "in-sample")
OK, FALLBACK, IN_SAMPLE = range(3)


@dataclass(frozen=True)
class Block:
    """One model's forecasts for one series, from the rows `origins`, with a status for each."""

    history: History
    model: str
    target: Target
    origins: Integers
    forecast: Forecast
    status: Integers


def forecast_table(blocks: Sequence[Block]) -> pd.DataFrame:
    """One row per block, origin and horizon, in that order."""
    sizes = [len(block.origins) * len(block.target.horizons) for block in blocks]

    def label(values: list[str]) -> pd.Categorical:
        codes, names = pd.factorize(pd.Index(values))
        return pd.Categorical.from_codes(np.repeat(codes.astype(np.int32), sizes), names)

    columns = {
        "series": label([block.history.name for block in blocks]),
        "model": label([block.model for block in blocks]),
        "target": label([block.target.kind for block in blocks]),
    }
    for block, stop, size in zip(blocks, np.cumsum(sizes), sizes, strict=True):
        for name, values in _cells(block).items():
            if name not in columns:
                columns[name] = np.empty(sum(sizes), values.dtype)
            columns[name][stop - size : stop].reshape(-1, len(block.target.horizons))[:] = values
    columns["status"] = pd.Categorical.from_codes(columns["status"], STATUSES)
    return pd.DataFrame(columns, copy=False)


def _cells(block: Block) -> dict[str, np.ndarray]:
    """The block's other columns, each broadcastable to origin × horizon."""
    history, forecast, origins = block.history, block.forecast, block.origins[:, None]
    horizons = np.array(block.target.horizons, dtype=np.int32)
    dates = np.append(history.dates, np.datetime64("NaT")).astype("datetime64[s]")
    lower, upper = _or_nan(forecast.lower), _or_nan(forecast.upper)
    return {
        "horizon": horizons,
        "origin": dates[origins],
        "target_date": dates[np.minimum(origins + horizons, len(history))],
        "forecast": forecast.value,
        "actual": block.target.outcomes(history)[block.origins],
        "lower": lower,
        "upper": upper,
        "level": np.where(np.isnan(lower), np.nan, block.target.level),
        "status": block.status[:, None].astype(np.int8),
    }


def _or_nan(bound: Floats | None) -> Floats:
    return np.array(np.nan) if bound is None else bound
