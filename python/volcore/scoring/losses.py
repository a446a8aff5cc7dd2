"""Losses of every model on the days that all of them forecast."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats
from volcore.engine.statuses import IN_SAMPLE
from volcore.engine.table import Block

LOSSES = ("qlike", "mse")
_FORECAST_FLOOR = 1e-3  # of the outcome, or of the series' mean outcome if that is less


def qlike(outcome: Floats, forecast: Floats) -> Floats:
    """On variances. It is 0 for a perfect forecast, and free of units."""
    ratio = outcome / forecast
    return ratio - np.log(ratio) - 1


@dataclass(frozen=True)
class Losses:
    """One horizon's losses.

    `by_series` has `series`, `model`, `days`, the `LOSSES` and `coverage`. `by_date` gives each
    loss as date × model, averaged over that date's series, which `counts` counts. `zeros` is the
    number of outcomes of exactly 0, where QLIKE is infinite: no model's losses include them.
    """

    horizon: int
    by_series: pd.DataFrame
    by_date: dict[str, pd.DataFrame]
    counts: pd.Series
    zeros: int

    @property
    def models(self) -> list[str]:
        return list(self.by_date["qlike"].columns)


def common_losses(chunks: Iterable[Sequence[Block]], horizons: Sequence[int]) -> list[Losses]:
    """For each horizon that has a day to score. A chunk holds all the blocks of some series."""
    parts: dict[int, list[Losses]] = {horizon: [] for horizon in horizons}
    for blocks in chunks:
        for horizon, found in parts.items():
            found += filter(None, [_chunk_losses(blocks, horizon)])
    return [_merged(found) for found in parts.values() if found]


def compared(
    blocks: Sequence[Block], horizon: int
) -> tuple[list[str], Iterator[tuple[str, Dates, Floats, Floats]]]:
    """The models that have a forecast out of sample, and what `_aligned` gives for them."""
    column = blocks[0].target.horizons.index(horizon)
    usable = [block for block in blocks if not np.isnan(_out_of_sample(block, column)).all()]
    models = list(dict.fromkeys(block.model for block in usable))
    return models, _aligned(usable, len(models), column)


def _chunk_losses(blocks: Sequence[Block], horizon: int) -> Losses | None:
    """None if no day can be scored."""
    models, series = compared(blocks, horizon)
    rows, dates, daily, zeros = [], [], [], 0
    for name, days, outcome, (value, lower, upper) in series:
        inside = ((lower <= outcome) & (outcome <= upper)).sum(axis=1)
        bounded = np.isfinite(lower).sum(axis=1)
        coverage = inside / np.where(bounded, bounded, np.nan)
        moved = outcome > 0
        zeros += int(np.sum(~moved))
        if moved.any():
            losses = daily_losses(outcome[moved] ** 2, value[:, moved] ** 2)
            means = zip(models, *losses.mean(axis=2), coverage, strict=True)
            rows += [(name, model, int(moved.sum()), *figures) for model, *figures in means]
            dates.append(days[moved])
            daily.append(losses)
    if not rows:
        return None
    by_series = pd.DataFrame(rows, columns=["series", "model", "days", *LOSSES, "coverage"])
    return Losses(horizon, by_series, *_date_means(dates, daily, models), zeros)


def _merged(parts: Sequence[Losses]) -> Losses:
    """The losses of several chunks of series, less any chunk in which a model took no part."""
    most = max(len(part.models) for part in parts)
    parts = [part for part in parts if len(part.models) == most]
    counts = pd.concat([part.counts for part in parts]).groupby(level=0).sum()
    by_date = {}
    for loss in LOSSES:
        totals = pd.concat([part.by_date[loss].mul(part.counts, axis=0) for part in parts])
        by_date[loss] = totals.groupby(level=0).sum().div(counts, axis=0)
    by_series = pd.concat([part.by_series for part in parts], ignore_index=True)
    return Losses(parts[0].horizon, by_series, by_date, counts, sum(part.zeros for part in parts))


def _out_of_sample(block: Block, column: int) -> Floats:
    return np.where(block.status == IN_SAMPLE, np.nan, block.forecast.value[:, column])


def _aligned(
    blocks: Sequence[Block], models: int, column: int
) -> Iterator[tuple[str, Dates, Floats, Floats]]:
    """Each series' name, common dates, outcomes, and (value, lower, upper) × model × date."""
    by_series = defaultdict(list)
    for block in blocks:
        by_series[block.history.name].append(block)
    for name, entrants in by_series.items():
        if len(entrants) < models:
            continue
        latest = min(entrants, key=lambda block: len(block.status))  # all end on the last row
        count = len(latest.status)
        parts = np.full((3, models, count), np.nan)
        for model, block in enumerate(entrants):
            parts[0, model] = _out_of_sample(block, column)[-count:]
            parts[1, model] = block.forecast.part("lower")[-count:, column]
            parts[2, model] = block.forecast.part("upper")[-count:, column]
        outcome = latest.outcomes()[:, column]
        common = ~np.isnan(outcome + parts[0].sum(axis=0))
        dates = latest.history.dates[latest.origins[common]]
        yield name, dates, outcome[common], parts[..., common]


def daily_losses(outcome: Floats, forecasts: Floats) -> Floats:
    """Loss × model × date, from variances. The floor makes a forecast of 0 costly, but finite."""
    floor = _FORECAST_FLOOR * np.minimum(outcome, outcome.mean())
    return np.array([qlike(outcome, np.maximum(forecasts, floor)), (forecasts - outcome) ** 2])


def _date_means(
    dates: Sequence[Dates], daily: Sequence[Floats], models: list[str]
) -> tuple[dict[str, pd.DataFrame], pd.Series]:
    calendar, counts = np.unique(np.concatenate(dates), return_counts=True)
    totals = np.zeros((len(LOSSES), len(models), len(calendar)))
    for days, losses in zip(dates, daily, strict=True):
        totals[..., np.searchsorted(calendar, days)] += losses
    index = pd.DatetimeIndex(calendar, name="origin")
    means = zip(LOSSES, totals / counts, strict=True)
    by_date = {loss: pd.DataFrame(mean.T, index, models) for loss, mean in means}
    return by_date, pd.Series(counts, index)
