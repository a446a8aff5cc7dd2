"""The engine: every model over every series, a chunk of series at a time so that memory is bounded.

A contest, a study and today's forecast differ only in their schedules.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
from tqdm import tqdm

from volcore.arrays import Floats
from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.engine.executors import Jobs, run_tasks
from volcore.engine.schedule import Schedule
from volcore.engine.statuses import FALLBACK
from volcore.engine.table import Block
from volcore.engine.walk import FailedFit, Refit, joined, walk
from volcore.models.combine import Average, as_panel_model, mean_forecast
from volcore.models.outliers import with_outliers_noted
from volcore.models.protocol import Forecast, Model, PanelModel
from volcore.models.target import Target

SERIES_PER_CHUNK = 100
_REFITS_PER_TASK = 16  # few enough to spread one series over the cores, and for Ctrl-C to be prompt


@dataclass
class Entrant:
    """A model with its schedule. The run fills in what became of it."""

    model: PanelModel
    schedule: Schedule
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    failed_fits: list[FailedFit] = field(default_factory=list)


def run_once(
    models: Sequence[Model], universe: Universe, target: Target, schedule: Schedule, jobs: Jobs
) -> tuple[list[Block], list[FailedFit]]:
    """All blocks at once, model by model, for a run that is small enough to hold."""
    entrants = [Entrant(as_panel_model(model), schedule) for model in models]
    names = [model.name for model in models]
    blocks = [block for chunk in run(entrants, universe, target, jobs) for block in chunk]
    blocks.sort(key=lambda block: names.index(block.model))
    return blocks, [fit for entrant in entrants for fit in entrant.failed_fits]


def run(
    entrants: Sequence[Entrant],
    universe: Universe,
    target: Target,
    jobs: Jobs,
    supplied: Sequence[Block] = (),
) -> Iterator[list[Block]]:
    """Each chunk's blocks, model by model. `supplied` forecasts join their series' chunk."""
    universe = replace(universe, histories=list(map(with_outliers_noted, universe.histories)))
    seen = replace(universe, histories=list(map(traded, universe.histories)))
    prepared = [_through_panel_steps(entrant, seen, target) for entrant in entrants]
    starts = range(0, len(universe.histories), SERIES_PER_CHUNK)
    with tqdm(total=len(starts) * len(entrants), leave=False, disable=None, delay=1) as progress:
        for start in starts:
            chunk = universe.histories[start : start + SERIES_PER_CHUNK]
            blocks: list[Block] = []
            for entrant, models in zip(entrants, prepared, strict=True):
                progress.set_description(entrant.model.name, refresh=False)
                started = time.perf_counter()
                reused = _from_members(entrant, entrants, blocks)
                blocks += reused or _walk_chunk(entrant, models, chunk, target, jobs)
                entrant.seconds += time.perf_counter() - started
                progress.update()
            names = {history.name for history in chunk}
            blocks += [block for block in supplied if block.history.name in names]
            if blocks:
                yield blocks


def _through_panel_steps(
    entrant: Entrant, universe: Universe, target: Target
) -> list[PanelModel | Exception]:
    """The model for each cut-off. Pooled fits are long, so they run where Ctrl-C reaches them."""
    started, schedule = time.perf_counter(), entrant.schedule
    model = entrant.model.read_panel(universe)
    entrant.notes = model.notes()
    models: list[PanelModel | Exception] = [model] * len(schedule.cutoffs)
    if model.is_pooled:
        for refit in range(len(models)):
            try:
                models[refit] = model.fit_panel(schedule.past(universe, refit), target)
            except Exception as error:  # each series' walk then records a failed fit
                models[refit] = error
    entrant.seconds += time.perf_counter() - started
    return models


def _walk_chunk(
    entrant: Entrant,
    models: Sequence[PanelModel | Exception],
    chunk: Sequence[History],
    target: Target,
    jobs: Jobs,
) -> list[Block]:
    schedule, tasks, edges = entrant.schedule, [], [0]
    for history in chunk:
        windows = schedule.windows(history)
        refits = [Refit(schedule.cutoffs[at], windows[at], models[at]) for at in windows]
        for start in range(0, len(refits), _REFITS_PER_TASK):
            some = refits[start : start + _REFITS_PER_TASK]
            tasks.append(partial(walk, entrant.model.name, history, target, some))
        edges.append(len(tasks))
    parts = []
    for part, failures in run_tasks(tasks, jobs):
        parts.append(part)
        entrant.failed_fits += failures
    return [
        joined(parts[start:stop], history)
        for history, (start, stop) in zip(chunk, pairwise(edges), strict=True)
        if start < stop
    ]


def _from_members(entrant: Entrant, others: Sequence[Entrant], done: list[Block]) -> list[Block]:
    """An average's blocks from its members' own, if all have run alike and none has failed."""
    average, cutoffs = entrant.model, entrant.schedule.cutoffs
    if not isinstance(average, Average):
        return []
    alike = [other.model for other in others if np.array_equal(other.schedule.cutoffs, cutoffs)]
    by_model = defaultdict(list)
    for block in done:
        by_model[block.model].append(block)
    walks = [by_model[member.name] for member in average.members]
    if not all(walks) or any(member not in alike for member in average.members):
        return []
    if any(FALLBACK in block.status for blocks in walks for block in blocks):
        return []
    return [_mean_block(average.name, blocks) for blocks in zip(*walks, strict=True)]


def _mean_block(name: str, blocks: Sequence[Block]) -> Block:
    value = mean_forecast([block.forecast.value for block in blocks], blocks[0].target)
    status = np.max([block.status for block in blocks], axis=0)
    earlier = partial(_mean_earlier, blocks)
    return replace(blocks[0], model=name, forecast=Forecast(value), status=status, earlier=earlier)


def _mean_earlier(blocks: Sequence[Block]) -> Floats:
    return mean_forecast([block.earlier() for block in blocks if block.earlier], blocks[0].target)
