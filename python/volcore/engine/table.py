"""The forecast table that every command returns, and writes as forecasts.csv."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats, Integers
from volcore.data.history import History
from volcore.engine.statuses import STATUSES, scored_outcomes
from volcore.models.protocol import Fitted, Forecast
from volcore.models.target import Target

NO_DATE = np.datetime64("NaT", "D")


class Stint(NamedTuple):
    """A run of origins that one fit serves.

    `earlier` gives, on demand, its forecasts from the rows just before them, NaN where it has none.
    They are never scored: they start the record of its errors.
    """

    origins: int
    earlier: Callable[[], Floats]
    fitted: Fitted | None = None  # unless the fit failed, or the forecasts were made elsewhere


class FitDates(NamedTuple):
    """For each stint: its count of origins, and the last date that its fit saw, if one was made."""

    origins: Integers
    dates: Dates


@dataclass(frozen=True)
class Block:
    """One model's forecasts for one series, from row `first` on, with a status for each origin."""

    history: History
    model: str
    target: Target
    first: int
    forecast: Forecast
    status: np.ndarray
    stints: Sequence[Stint] = ()
    fit_dates: FitDates | None = None  # kept when the stints, which are large, are let go

    @property
    def origins(self) -> Integers:
        return self.first + np.arange(len(self.status))

    def outcomes(self) -> Floats:
        """Origin × horizon, NaN beyond the data and where the origin is not to be scored."""
        if self.first == len(self.history) - 1:
            return np.full(self.forecast.value.shape, np.nan)
        return scored_outcomes(self.history, self.target)[self.origins]

    def at(self, horizons: tuple[int, ...]) -> "Block":
        """The forecasts at some of the horizons, without the stints."""
        if horizons == self.target.horizons:
            return self
        columns = [self.target.horizons.index(horizon) for horizon in horizons]
        forecast = self.forecast.picked((slice(None), columns))
        target = replace(self.target, horizons=horizons)
        return replace(self, target=target, forecast=forecast, stints=())


def forecast_table(blocks: Sequence[Block], with_events: bool = False) -> pd.DataFrame:
    """One row per block, origin and horizon, in that order."""
    parts = [(block.forecast.value.shape, _cells(block)) for block in blocks]
    if with_events:
        for block, (_, cells) in zip(blocks, parts, strict=True):
            cells["event_move"] = block.forecast.part("event")
    return long_table(parts)


def long_table(parts: Sequence[tuple[tuple[int, ...], dict[str, Any]]]) -> pd.DataFrame:
    """Each part has a shape, and for each column a name or whatever broadcasts to that shape."""
    sizes = [math.prod(shape) for shape, _ in parts]
    columns: dict[str, Any] = {}
    for name, example in parts[0][1].items():
        if isinstance(example, str):
            codes, labels = pd.factorize(pd.Index([cells[name] for _, cells in parts]))
            columns[name] = pd.Categorical.from_codes(codes.astype(np.int32).repeat(sizes), labels)
            continue
        column = columns[name] = np.empty(sum(sizes), np.asarray(example).dtype)
        for (shape, cells), stop, size in zip(parts, accumulate(sizes), sizes, strict=True):
            column[stop - size : stop].reshape(shape)[:] = cells[name]
    columns["status"] = pd.Categorical.from_codes(columns["status"], pd.Index(STATUSES))
    return pd.DataFrame(columns, copy=False)


def _cells(block: Block) -> dict[str, Any]:
    history, forecast, origins = block.history, block.forecast, block.origins[:, None]
    horizons = np.array(block.target.horizons, dtype=np.int32)
    start = block.first
    dates = np.concatenate([history.dates[start:], [NO_DATE]], dtype="datetime64[s]")
    lower, upper = forecast.part("lower"), forecast.part("upper")
    fits = block.fit_dates
    fit_date = NO_DATE if fits is None else fits.dates.repeat(fits.origins)[:, None]
    return {
        "series": history.name,
        "model": block.model,
        "target": block.target.kind,
        "horizon": horizons,
        "origin": dates[origins - start],
        "target_date": dates[np.minimum(origins + horizons, len(history)) - start],
        "forecast": forecast.value,
        "actual": block.outcomes(),
        "lower": lower,
        "upper": upper,
        "level": np.where(np.isnan(lower), np.nan, block.target.level),
        "status": block.status[:, None].astype(np.int8),
        "fit_date": fit_date.astype("datetime64[s]"),
    }
