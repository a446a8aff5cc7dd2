"""Several models' walks over a panel, a chunk of series at a time, so that memory stays bounded."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from tqdm import tqdm

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.evaluation.record import with_intervals
from volcore.evaluation.risk import risk_table
from volcore.evaluation.table import FALLBACK, IN_SAMPLE, Block
from volcore.evaluation.tasks import Jobs
from volcore.evaluation.walk_forward import (
    FailedFit,
    PooledFits,
    Schedule,
    fit_pooled,
    walk_forward,
)
from volcore.models.combine import Average, mean_forecast
from volcore.models.protocol import Forecast, Model, trained_until
from volcore.models.target import Target

SERIES_PER_HEAT = 100


@dataclass(frozen=True)
class Entrant:
    """A model with its cut-offs. A pooled one is fitted once, on all series, for every heat."""

    model: Model
    schedule: Schedule
    refit_every: int | None
    pooled: PooledFits
    seconds: float

    @classmethod
    def of(
        cls,
        model: Model,
        histories: Sequence[History],
        target: Target,
        schedule: Schedule,
        refit_every: int,
    ) -> "Entrant":
        started = time.perf_counter()
        pooled = fit_pooled(model, histories, target, schedule)
        refitted = len(schedule.cutoffs) > 1 and trained_until(model) is None
        seconds = time.perf_counter() - started
        return cls(model, schedule, refit_every if refitted else None, pooled, seconds)


@dataclass
class Tally:
    """What became of one model's fits and days. Supplied forecasts have no fits and no time."""

    refit_every: int | None = None
    seconds: float = np.nan
    failed_fits: list[FailedFit] = field(default_factory=list)
    days: int = 0
    fallback_days: int = 0
    in_sample_days: int = 0


@dataclass(frozen=True)
class Heat:
    """Every model's forecasts for one chunk of series, with any value at risk."""

    blocks: list[Block]
    risk: pd.DataFrame | None


@dataclass(frozen=True)
class Contest:
    """Models aim at `target`, which may have more horizons than those scored, for risk's sake."""

    entrants: Sequence[Entrant]
    supplied: Sequence[Block]
    histories: Sequence[History]
    target: Target
    horizons: tuple[int, ...]
    risk_level: float | None

    def blank_tallies(self) -> dict[str, Tally]:
        own = {each.model.name: Tally(each.refit_every, each.seconds) for each in self.entrants}
        return own | {block.model: Tally() for block in self.supplied}

    def heats(self, jobs: Jobs, tallies: dict[str, Tally]) -> Iterator[Heat]:
        """Run one heat after another, adding to `tallies`."""
        starts = range(0, len(self.histories), SERIES_PER_HEAT)
        with tqdm(total=len(starts) * len(self.entrants), leave=False, disable=None) as progress:
            for start in starts:
                chunk = self.histories[start : start + SERIES_PER_HEAT]
                blocks: list[Block] = []
                for entrant in self.entrants:
                    progress.set_description(entrant.model.name)
                    tally = tallies[entrant.model.name]
                    blocks += self._averaged(entrant, blocks) or self._walk(
                        entrant, chunk, jobs, tally
                    )
                    progress.update()
                names = {history.name for history in chunk}
                blocks += [block for block in self.supplied if block.history.name in names]
                if blocks:
                    yield self._heat(blocks, tallies)

    def _averaged(self, entrant: Entrant, done: Sequence[Block]) -> list[Block]:
        """An average's blocks from its members' own, if all have run alike and none has failed."""
        if not isinstance(entrant.model, Average):
            return []
        members = entrant.model.members
        alike = [
            other.model
            for other in self.entrants
            if np.array_equal(other.schedule.cutoffs, entrant.schedule.cutoffs)
        ]
        walks = [[block for block in done if block.model == member.name] for member in members]
        if not all(walks) or any(member not in alike for member in members):
            return []
        if any((block.status == FALLBACK).any() for walk in walks for block in walk):
            return []
        return [_mean_block(entrant.model.name, own) for own in zip(*walks, strict=True)]

    def _walk(
        self, entrant: Entrant, chunk: Sequence[History], jobs: Jobs, tally: Tally
    ) -> list[Block]:
        if not any(map(entrant.schedule.windows, chunk)):
            return []
        started = time.perf_counter()
        pooled = {entrant.model.name: entrant.pooled}
        walk = walk_forward([entrant.model], chunk, self.target, entrant.schedule, jobs, pooled)
        tally.seconds += time.perf_counter() - started
        tally.failed_fits += walk.failed_fits
        return walk.blocks

    def _heat(self, blocks: list[Block], tallies: dict[str, Tally]) -> Heat:
        for block in blocks:
            tally = tallies[block.model]
            tally.days += len(block.status)
            tally.fallback_days += int(np.sum(block.status == FALLBACK))
            tally.in_sample_days += int(np.sum(block.status == IN_SAMPLE))
        risk = None if self.risk_level is None else risk_table(blocks, self.risk_level)
        return Heat([with_intervals(block).at(self.horizons) for block in blocks], risk)


def _mean_block(name: str, blocks: Sequence[Block]) -> Block:
    value = mean_forecast([block.forecast.value for block in blocks], blocks[0].target)
    status = np.max([block.status for block in blocks], axis=0)
    earlier = partial(_mean_earlier, blocks)
    return replace(blocks[0], model=name, forecast=Forecast(value), status=status, earlier=earlier)


def _mean_earlier(blocks: Sequence[Block]) -> Floats:
    return mean_forecast([block.earlier() for block in blocks if block.earlier], blocks[0].target)
