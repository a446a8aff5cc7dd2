"""Setting up a contest, and running it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.data.invocation import Invocation, data_options
from volcore.data.outputs import paths_among
from volcore.data.panel import Panel
from volcore.data.readers.forecasts import read_forecasts
from volcore.data.readers.frames import Data, DataOrFile, as_panel
from volcore.data.reading import listed
from volcore.data.universe import calendar_of
from volcore.engine.archive import Archive
from volcore.engine.executors import Jobs
from volcore.engine.intervals import with_intervals
from volcore.engine.problem import (
    HORIZONS,
    TRAIN_DAYS,
    ContestTarget,
    Knowledge,
    Problem,
    aim_at,
    checked_horizons,
    extended,
    pose,
    require_a_reader,
    require_training_days,
)
from volcore.engine.run import Entrant, run
from volcore.engine.schedule import Schedule, first_day
from volcore.engine.statuses import FALLBACK, IN_SAMPLE
from volcore.engine.supplied import supplied_blocks
from volcore.errors import InputError
from volcore.models import registry
from volcore.models.baselines import KNOWN_RETURNS
from volcore.models.protocol import Model, PanelModel, trained_until
from volcore.models.target import Target
from volcore.risk.value_at_risk import RISK_LEVEL, aimed_at_risk, lacking_risk, risk_table
from volcore.scoring.losses import Losses, common_losses
from volcore.workflows.compare import refits
from volcore.workflows.compare.result import Comparison

TEST_DAYS = 2520  # by default the test span is the later half of the dates, up to this many
MAX_MODELS = 100
_MIN_DAYS, _JOINING_DAYS = 100, 250


def compare(
    data: Data,
    models: str | Sequence[str | Path | Model] | None = None,
    horizons: int | Iterable[int] | None = None,
    *,
    test_start: str | date | np.datetime64 | None = None,
    refit_every: refits.RefitEvery = None,
    train_days: int | None = TRAIN_DAYS,
    baseline: str | None = None,
    target: ContestTarget | None = None,
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
    inputs: DataOrFile | None = None,
    events: DataOrFile | Sequence[Any] | None = None,
    implied: DataOrFile | None = None,
    alone: bool = False,
    forecasts: DataOrFile | None = None,
    risk: bool = False,
    risk_level: float = RISK_LEVEL,
    seed: int = 0,
    jobs: Jobs = None,
) -> Comparison:
    """Forecast from every day since `test_start` with each model, and say which to use.

    `models` holds names, averages such as "gjr+har", model files, or objects that follow
    `Forecaster` or `PooledForecaster`. The first is the `baseline`. Each is refitted every
    `refit_every` days (a number, `{"har": 5}`, or both as "63,har=5") on the last `train_days`
    (None: on all days so far). `forecasts`, a file or a frame like the forecast table, enters
    forecasts made elsewhere. With `inputs`, a file or dated pandas object, each model that can use
    them runs with and without. `risk` adds value at risk and its backtests.

    `pretrained` reads the other series unless it is to forecast each `alone`. It also reads
    `events`, a table of report dates, and `implied` volatility.
    """
    arguments = dict(locals())
    require_training_days(train_days)
    panel, known = as_panel(data), Knowledge(inputs, events, implied, alone)
    aim = aim_at(panel, target, HORIZONS if horizons is None else horizons, measure, window, level)
    invocation = _invocation(arguments, panel, aim)
    problem = pose(panel, aim, known, within_inputs=True)
    supplied = None
    if forecasts is not None:
        series = [history.name for history in problem.histories]
        supplied = read_forecasts(forecasts, series, [problem.target.kind])
        if horizons is None:
            given = checked_horizons(supplied["horizon"].unique().tolist())
            problem = replace(problem, target=replace(problem.target, horizons=given))
    origins = _test_origins(problem, test_start, supplied)
    problem, min_days = _with_joining_days(problem, origins[0], train_days)
    chosen, notes = _models(models, baseline, problem, seed)
    names = _all_names(list(chosen), supplied, baseline)
    require_a_reader(problem.universe, chosen.values())

    aim, scored = problem.target, problem.target.horizons
    if risk:
        aim = aimed_at_risk(aim, risk_level)
    refit_days = refits.refit_days(refit_every, chosen)
    entrants = [
        Entrant(model, Schedule(origins[:: refit_days[name]], train_days, min_days))
        for name, model in chosen.items()
    ]
    others, archive = [], Archive(with_events=events is not None)
    if supplied is not None:
        others = supplied_blocks(supplied, problem.histories, aim, origins[0])
    for blocks in run(entrants, problem.universe, aim, jobs, others):
        risks = None
        if risk:
            risks = risk_table(blocks, risk_level)
            problem = problem.failing(lacking_risk(risks))
        archive.add([with_intervals(block).at(scored) for block in blocks], risks)

    for entrant in entrants:
        name = entrant.model.name
        if entrant.failed_fits and (archive.statuses(name) == FALLBACK).all():
            notes.append(f"Every fit of {name} failed: {entrant.failed_fits[0].reason}")
            if models is not None or name == baseline:
                raise InputError(notes[-1])
            archive.dropped.add(name)
            names.remove(name)
    entrants = [entrant for entrant in entrants if entrant.model.name in names]
    if not (losses := common_losses(archive.blocks(), scored)):
        raise InputError(
            "There is nothing to score: no day has an outcome above 0 and an out-of-sample "
            f"forecast from every model. {' '.join(notes)}".strip()
        )
    notes += dict.fromkeys(note for entrant in entrants for note in entrant.notes)
    notes += _model_notes(names, entrants, archive, losses)
    notes += _unscored_notes(problem, losses)
    settings = problem.settings() | {
        "models": names,
        "baseline": baseline or names[0],
        "test_start": origins[0],
        "refit_every": refit_days,
        "train_days": train_days,
        "seed": seed,
        "risk_level": risk_level if risk else None,
    }
    failed_fits = [fit for entrant in entrants for fit in entrant.failed_fits]
    runs = _runs(names, entrants, refit_days, aim)
    reading = extended(problem.reading, [], paths_among(forecasts))
    return Comparison(
        runs,
        notes,
        problem,
        losses,
        failed_fits,
        archive,
        settings=settings,
        reading=reading,
        invocation=invocation,
    )


def _invocation(arguments: dict[str, Any], panel: Panel, aim: Target) -> Invocation:
    """The call, as the command would spell it."""
    options = data_options(panel) | {n: value for n, value in arguments.items() if n != "data"}
    options["refit_every"] = refits.as_text(options["refit_every"])
    options["train_days"] = options["train_days"] or 0
    if options["horizons"] is not None:
        options["horizons"] = aim.horizons
    if isinstance(options["events"], list | tuple):  # the command takes no list of dates
        options["events"] = pd.Series(options["events"])
    return Invocation.of("compare", options)


def _all_names(own: list[str], supplied: pd.DataFrame | None, baseline: str | None) -> list[str]:
    """A supplied model that has the name of one that is run is renamed, in place."""
    names = list(own)
    if supplied is not None:
        given = supplied["model"]
        supplied["model"] = given.mask(given.isin(own), given + " (supplied)")
        names += list(supplied["model"].unique())
    if not 1 <= len(names) <= MAX_MODELS:
        raise InputError(f"A contest takes 1 to {MAX_MODELS} models, not {len(names):,}.")
    if baseline is not None and baseline not in names:
        raise InputError(f"The baseline {baseline!r} is none of the models: {', '.join(names)}.")
    return names


def _test_origins(problem: Problem, test_start: Any, supplied: pd.DataFrame | None) -> Dates:
    calendar = calendar_of(problem.histories)
    if test_start is not None:
        return calendar[first_day(calendar, test_start) :]
    begun = int(np.searchsorted(calendar, min(_inputs_begin(problem))))
    days = len(calendar) - begun
    if days <= (least := _MIN_DAYS + max(problem.target.horizons)):
        having = " that have every input" if problem.universe.inputs else ""
        raise InputError(f"A contest needs more than {least} days{having}, and there are {days}.")
    first = max(days // 2, days - TEST_DAYS, _MIN_DAYS)
    if supplied is not None:  # the test starts with them, if that leaves a year to train on
        earliest = np.searchsorted(calendar, supplied["origin"].min().to_datetime64()) - begun
        first = int(np.clip(earliest, min(first, _JOINING_DAYS), days - 1))
    return calendar[begun + first :]


def _inputs_begin(problem: Problem) -> Iterable[np.datetime64]:
    for history in problem.histories:
        waits = [np.isnan(history.fields[name]).argmin() for name in problem.universe.inputs]
        yield history.dates[max(waits, default=0)]


def _with_joining_days(
    problem: Problem, start: np.datetime64, train_days: int | None
) -> tuple[Problem, int]:
    """A series joins once it has a year of days, or as many as the longest had at the start."""
    longest = max(history.rows_through(start) for history in problem.histories)
    if longest < _MIN_DAYS:
        raise InputError(
            f"No series has {_MIN_DAYS} days to train on by {start}. Start the test later."
        )
    min_days = min(longest, _JOINING_DAYS, train_days or longest)
    too_short = {
        history.name: f"It has {len(history)} days, and needs over {min_days} to be scored."
        for history in problem.histories
        if len(history) <= min_days
    }
    return problem.failing(too_short), min_days


def _models(
    asked: Any, baseline: str | None, problem: Problem, seed: int
) -> tuple[dict[str, PanelModel], list[str]]:
    """The models by name, in order, and a note for each that left the default set."""
    has_returns, inputs = problem.histories[0].kind == "returns", problem.universe.inputs
    if asked is None:
        choices = registry.default_names(problem.target.kind, has_returns)
    elif isinstance(asked, str):
        choices = asked.split(",")
    else:
        choices = list(asked) if isinstance(asked, Iterable) else [asked]
    if problem.target.kind == "rolling" and has_returns:
        choices.insert(0, KNOWN_RETURNS.name)
    if baseline is not None and baseline in registry.names():
        choices.append(baseline)
    if inputs:
        variants = [registry.with_inputs(name) for name in choices if isinstance(name, str)]
        choices += filter(None, variants)
    models, notes = {}, []
    first_choice: dict[str, Any] = {}
    calendars = [history.dates for history in problem.histories]
    for choice in choices:
        model = registry.build(choice, inputs, seed)
        if first_choice.setdefault(model.name, choice) != choice:
            raise InputError(f"Two models are named {model.name!r}.")
        until = trained_until(model) if asked is None and choice != baseline else None
        if until and (note := registry.too_recent(model.name, until, calendars)):
            notes.append(note)
        else:
            models[model.name] = model
    return models, notes


def _runs(
    names: list[str], entrants: Sequence[Entrant], refit_days: dict[str, int], target: Target
) -> pd.DataFrame:
    """Supplied forecasts have no fits and no time."""
    rows: dict[str, Any] = {name: (name, None, 0, np.nan) for name in names}
    for entrant in entrants:
        name = entrant.model.name
        is_refitted = len(entrant.schedule.cutoffs) > 1 and not entrant.model.fits_nothing(target)
        days = refit_days[name] if is_refitted else None
        rows[name] = name, days, len(entrant.failed_fits), entrant.seconds
    runs = pd.DataFrame(rows.values(), columns=["model", "refit_every", "failed_fits", "seconds"])
    return runs.astype({"refit_every": "Int64", "seconds": float})


def _model_notes(
    names: list[str], entrants: Sequence[Entrant], archive: Archive, losses: Sequence[Losses]
) -> Iterator[str]:
    failed_fits = {entrant.model.name: entrant.failed_fits for entrant in entrants}
    for name in names:
        statuses = archive.statuses(name)
        if absent := [str(each.horizon) for each in losses if name not in each.models]:
            days = ", ".join(absent)
            yield f"{name} is not scored at horizon {days}: it has no forecast out of sample."
        elif IN_SAMPLE in statuses:
            yield (
                f"{name} was trained on the earlier dates, so no model is scored on them. "
                "Leave it out of --models to score the others there."
            )
        if fits := failed_fits.get(name):
            yield (
                f"{name}: {len(fits):,} of its fits failed, and no-change stood in on "
                f"{np.sum(statuses == FALLBACK):,} days. The first: {fits[0].reason}"
            )


def _unscored_notes(problem: Problem, losses: Sequence[Losses]) -> Iterator[str]:
    if empty := sorted(set(problem.target.horizons) - {each.horizon for each in losses}):
        yield f"No day can be scored at horizon {', '.join(map(str, empty))}."
    accounted = {name for each in losses for name in each.by_series["series"]} | {*problem.failures}
    if idle := [history.name for history in problem.histories if history.name not in accounted]:
        yield f"No day can be scored for {listed(idle, shown=5)}."
