"""`compare`: one walk-forward contest between forecasting models."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.data.forecasts import read_forecasts
from volcore.errors import InputError
from volcore.evaluation.contest import Contest, Entrant
from volcore.evaluation.risk import RISK_LEVEL, horizons_with_risk
from volcore.evaluation.standings import Standings
from volcore.evaluation.supplied import supplied_blocks
from volcore.evaluation.table import Block
from volcore.evaluation.tasks import Jobs
from volcore.evaluation.walk_forward import Schedule
from volcore.models import registry
from volcore.models.baselines import KNOWN_RETURNS
from volcore.models.protocol import Model, too_recent, trained_until
from volcore.models.target import Target
from volcore.workflows.comparison import Comparison
from volcore.workflows.task import (
    HORIZONS,
    TRAIN_DAYS,
    ContestTarget,
    Task,
    checked_horizons,
    set_task,
)

TEST_DAYS = 2520  # by default the test span is the later half of the dates, up to this many
MAX_MODELS = 100
_MIN_DAYS, _JOINING_DAYS = 100, 250


def compare(
    data: Any,
    models: str | Sequence[str | Path | Model] | None = None,
    horizons: int | Iterable[int] | None = None,
    *,
    test_start: Any = None,
    refit_every: int | None = None,
    train_days: int | None = TRAIN_DAYS,
    baseline: str | None = None,
    target: ContestTarget | None = None,
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
    inputs: Any = None,
    forecasts: Any = None,
    risk: bool = False,
    risk_level: float = RISK_LEVEL,
    seed: int = 0,
    jobs: Jobs = None,
) -> Comparison:
    """Forecast from every day since `test_start` with each model, and say which to trust.

    `models` holds names, averages such as "gjr+har", model files, or objects that follow
    `Forecaster` or `PooledForecaster`. The first is the `baseline`. Each is refitted every
    `refit_every` days on the last `train_days` (None: on all days so far). `forecasts`, a file or a
    frame like the forecast table, enters forecasts made elsewhere. With `inputs`, a file or dated
    pandas object, each model that can use them runs with and without. `risk` adds value at risk
    and its backtests.
    """
    if refit_every is not None and not (isinstance(refit_every, Integral) and refit_every >= 1):
        raise InputError(f"Models can be refitted every 1 or more days, not {refit_every}.")
    asked = HORIZONS if horizons is None else horizons
    task = set_task(data, target, asked, inputs, train_days, measure, window, level)
    supplied = None if forecasts is None else _read_supplied(forecasts, task)
    if supplied is not None and horizons is None:
        aim = replace(task.target, horizons=checked_horizons(supplied["horizon"].unique().tolist()))
        task = replace(task, target=aim)
    origins = _test_origins(task, test_start, supplied)
    task, schedule = _with_schedule(task, origins, train_days)
    entrants, notes = _entrants(models, baseline, task, seed)
    aim = task.target
    if risk:
        aim = replace(aim, horizons=horizons_with_risk(aim, risk_level))

    names = list(entrants)
    if supplied is not None:
        own = supplied["model"]
        supplied["model"] = own.mask(own.isin(names), own + " (supplied)")
        names += list(supplied["model"].unique())
    if not 1 <= len(names) <= MAX_MODELS:
        raise InputError(f"A contest takes 1 to {MAX_MODELS} models, not {len(names):,}.")
    if baseline is not None and baseline not in names:
        raise InputError(f"The baseline {baseline!r} is none of the models: {', '.join(names)}.")

    given = [] if supplied is None else _supplied_blocks(supplied, task, aim, origins[0])
    field = []
    for name, model in entrants.items():
        days = refit_every or registry.refit_days(name)
        own = replace(schedule, cutoffs=origins[::days])
        field.append(Entrant.of(model, task.histories, aim, own, days))
    contest = Contest(
        field, given, task.histories, aim, task.target.horizons, risk_level if risk else None
    )
    standings = Standings.of(contest, jobs)
    if failed := _wholly_failed(standings):
        if asked_for := [name for name in failed if models is not None or name == baseline]:
            raise InputError(failed[asked_for[0]])
        notes += failed.values()
        field = [entrant for entrant in field if entrant.model.name not in failed]
        standings = Standings.of(replace(contest, entrants=field), jobs)
    settings = {"test_start": origins[0], "train_days": train_days, "seed": seed}
    settings["risk_level"] = contest.risk_level
    return Comparison.of(task, standings, baseline, notes, settings)


def _wholly_failed(standings: Standings) -> dict[str, str]:
    return {
        name: f"Every fit of {name} failed: {tally.failed_fits[0].reason}"
        for name, tally in standings.tallies.items()
        if tally.failed_fits and tally.fallback_days == tally.days
    }


def _supplied_blocks(
    table: pd.DataFrame, task: Task, aim: Target, start: np.datetime64
) -> list[Block]:
    return [
        block
        for name, rows in table.groupby("model", sort=False)
        for block in supplied_blocks(name, rows, task.histories, aim, start)
    ]


def _read_supplied(forecasts: Any, task: Task) -> pd.DataFrame:
    names = [history.name for history in task.histories]
    return read_forecasts(forecasts, names, [task.target.kind])


def _test_origins(task: Task, test_start: Any, supplied: pd.DataFrame | None) -> Dates:
    calendar = np.unique(np.concatenate([history.dates for history in task.histories]))
    if test_start is not None:
        first = int(np.searchsorted(calendar, _date(test_start)))
        if first == len(calendar):
            raise InputError(
                f"The test cannot start on {test_start}: the data ends {calendar[-1]}."
            )
        return calendar[first:]
    begun = int(np.searchsorted(calendar, min(_inputs_begin(task))))
    days = len(calendar) - begun
    if days <= (least := _MIN_DAYS + max(task.target.horizons)):
        having = " that have every input" if task.inputs else ""
        raise InputError(f"A contest needs more than {least} days{having}, and there are {days}.")
    first = max(days // 2, days - TEST_DAYS, _MIN_DAYS)
    if supplied is not None:
        earliest = np.searchsorted(calendar, supplied["origin"].min().to_datetime64()) - begun
        first = int(np.clip(earliest, min(first, _JOINING_DAYS), days - 1))
    return calendar[begun + first :]


def _date(value: Any) -> np.datetime64:
    try:
        return np.datetime64(pd.Timestamp(str(value)).date())
    except ValueError as error:
        raise InputError(f"The test start {value!r} is not a date such as 2020-01-31.") from error


def _inputs_begin(task: Task) -> Iterable[np.datetime64]:
    for history in task.histories:
        waits = [np.isnan(history.fields[name]).argmin() for name in task.inputs]
        yield history.dates[max(waits, default=0)]


def _with_schedule(task: Task, origins: Dates, train_days: int | None) -> tuple[Task, Schedule]:
    """A series joins once it has a year of days, or as many as the longest had at the start."""
    longest = max(history.rows_through(origins[0]) for history in task.histories)
    if longest < _MIN_DAYS:
        raise InputError(
            f"No series has {_MIN_DAYS} days to train on by {origins[0]}. Start the test later."
        )
    min_days = min(longest, _JOINING_DAYS, train_days or longest)
    failures = {
        history.name: f"It has {len(history)} days, and needs over {min_days} to be scored."
        for history in task.histories
        if len(history) <= min_days
    }
    task = replace(task, failures={**task.failures, **failures})
    return task, Schedule(origins[:1], train_days, min_days)


def _entrants(
    models: str | Sequence[str | Path | Model] | None, baseline: str | None, task: Task, seed: int
) -> tuple[dict[str, Model], list[str]]:
    """The models by name, in order, and a note for each that left the default set."""
    has_returns = task.histories[0].kind == "returns"
    listed: Any = models.split(",") if isinstance(models, str) else models
    chosen: list[Any] = list(listed) if isinstance(listed, Iterable) else [listed]
    if models is None:
        chosen = registry.default_names(task.target.kind, has_returns)
    if task.target.kind == "rolling" and has_returns:
        chosen.insert(0, KNOWN_RETURNS.name)
    if baseline in registry.names():
        chosen.append(baseline)
    if task.inputs:
        variants = [registry.with_inputs(name) for name in chosen if isinstance(name, str)]
        chosen += filter(None, variants)
    entrants: dict[str, Model] = {}
    choices: dict[str, Any] = {}
    notes = []
    for choice in chosen:
        model = registry.build(choice, task.inputs, seed)
        if choices.setdefault(model.name, choice) != choice:
            raise InputError(f"Two models are named {model.name!r}.")
        until = trained_until(model) if models is None and choice != baseline else None
        if until and (note := too_recent(model.name, until, (h.dates for h in task.histories))):
            notes.append(note)
        else:
            entrants[model.name] = model
    return entrants, notes
