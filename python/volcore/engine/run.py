"""The engine: every model over every series, a chunk of series at a time so that memory is bounded.

A contest, a study and today's forecast differ only in their schedules.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
from tqdm import tqdm

from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.engine.executors import Jobs, run_tasks
from volcore.engine.schedule import Schedule
from volcore.engine.table import Block
from volcore.engine.walk import FailedFit, Refit, joined, walk
from volcore.models.combine import Average, as_panel_model
from volcore.models.outliers import with_outliers_noted
from volcore.models.protocol import Model, PanelModel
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
                members = _members_run(entrant, entrants, target)
                reusable = [block for block in blocks if block.model in members]
                blocks += _walk_chunk(entrant, models, chunk, reusable, target, jobs)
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
    members: Sequence[Block],
    target: Target,
    jobs: Jobs,
) -> list[Block]:
    tasks, edges = [], [0]
    for history in chunk:
        refits = _refits(entrant, models, history, target)
        if own := [block for block in members if block.history is history]:
            refits = list(_reusing_fits(refits, own))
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


def _refits(
    entrant: Entrant, models: Sequence[PanelModel | Exception], history: History, target: Target
) -> list[Refit]:
    schedule = entrant.schedule
    windows = schedule.windows(history)
    refits = [Refit(schedule.cutoffs[at], windows[at], models[at]) for at in windows]
    if refits and entrant.model.fits_nothing(target):
        whole = replace(refits[0].window, start=0, stop=len(history))
        return [refits[0]._replace(window=whole)]
    return refits


def _members_run(entrant: Entrant, others: Sequence[Entrant], target: Target) -> set[str]:
    """Those members of an average that are entrants too, and are fitted on its cut-offs."""
    average, cutoffs = entrant.model, entrant.schedule.cutoffs
    if not isinstance(average, Average):
        return set()
    alike = [other.model for other in others if np.array_equal(other.schedule.cutoffs, cutoffs)]
    return {m.name for m in average.members if m in alike and not m.fits_nothing(target)}


def _reusing_fits(refits: Sequence[Refit], members: Sequence[Block]) -> Iterator[Refit]:
    """An average's refits, with the fits that its members' own blocks hold."""
    for at, refit in enumerate(refits):
        fits = {block.model: fit for block in members if (fit := block.stints[at].fitted)}
        model = refit.model
        yield refit._replace(model=model.reusing(fits) if isinstance(model, Average) else model)
