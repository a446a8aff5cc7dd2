"""`train`: the pooled network, fine-tuned or trained afresh on the user's own panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.readers.frames import Data, DataOrFile, as_panel
from volcore.data.universe import Universe, calendar_of
from volcore.engine.executors import Jobs
from volcore.engine.problem import HORIZONS, Knowledge, pose, require_any
from volcore.engine.run import run_once
from volcore.engine.schedule import Schedule
from volcore.errors import InputError
from volcore.models import registry
from volcore.models.destination import require_destination
from volcore.models.pretrained import PooledNetwork, TrainedNetwork, load, shipped
from volcore.models.pretrained.features import check_history
from volcore.models.protocol import Model
from volcore.models.target import Target
from volcore.report.document import Document, Table
from volcore.report.result import Result
from volcore.report.training import gains_chart
from volcore.scoring.losses import common_losses

MODEL_FILE = "model.safetensors"
_BASELINE = registry.build("gjr-t")
_TARGET = Target("forward", HORIZONS)
_MIN_CHECK_DAYS, _MIN_TRAIN_DAYS = 126, 250
_COLUMNS = ["model", "horizon", "qlike", "gain", "coverage"]


@dataclass(frozen=True, repr=False, eq=False)
class Training(Result):
    """`model` has learnt from every date. `scores` come from a trial run that ended at `cutoff`.

    `gain` is the share by which QLIKE lies under GJR-t's. With no room for a trial, `scores` is
    empty and `cutoff` None.
    """

    model: TrainedNetwork
    scores: pd.DataFrame
    cutoff: np.datetime64 | None
    _failures: Mapping[str, str]

    def document(self) -> Document:
        settings = self.settings
        origin = f"Fine-tuned from {settings['start']}" if settings["start"] else "Trained afresh"
        body: list[str | Table] = [
            f"{origin} on {settings['series']} series ({settings['days']:,} days) in "
            f"{settings['steps']:,} steps. Origins before {self.model.trained_until} are in-sample."
        ]
        if settings["saved"]:
            body.append(f"Use it with: volcore forecast FILE --model {settings['saved']}")
        if self.scores.empty:
            return Document("Training", body, self.verdict)
        title = f"A trial run, trained to {self.cutoff} and scored after it (gain over gjr-t)"
        body.append(Table(self.scores, {"qlike": ".4f", "gain": ".1%", "coverage": ".1%"}, title))
        return Document("Training", body, self.verdict, [gains_chart(self.scores)])

    def facts(self) -> dict[str, Any]:
        dates = {"trained_until": self.model.trained_until, "cutoff": self.cutoff}
        return {**dates, **self.tables()}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scores": self.scores}

    def failures(self) -> Mapping[str, str]:
        return self._failures

    def save_model(self, folder: Path) -> None:
        self.model.save(folder / MODEL_FILE)

    @property
    def verdict(self) -> str:
        if not self.settings["check_share"]:
            return "Not checked: no dates were held out."
        if self.scores.empty:
            return (
                f"Not checked: a trial needs {_MIN_TRAIN_DAYS} days to train on, and "
                f"{_MIN_CHECK_DAYS} held out that are new to the starting model too."
            )
        qlike = self.scores.pivot(index="horizon", columns="model", values="qlike")
        relative = (qlike.div(qlike[self.model.name], axis=0)).mean().drop(self.model.name)
        rival, gain = relative.idxmin(), 1 - 1 / relative.min()
        if gain <= 0:
            return f"Training did not help: {rival} did better in the trial, by {-gain:.1%}."
        return (
            f"In the trial, QLIKE was {gain:.1%} under that of {rival}, the best rival. "
            "`volcore compare` can test that on later dates."
        )


def train(
    data: Data,
    save: str | Path | None = None,
    *,
    events: DataOrFile | None = None,
    implied: DataOrFile | None = None,
    alone: bool = False,
    start: str | Path | None = "pretrained",
    steps: int | None = None,
    check_share: float = 0.2,
    device: str = "auto",
    seed: int = 0,
    jobs: Jobs = None,
    progress: bool | None = False,
) -> Training:
    """Fine-tune `start` (the shipped model or a file; None for random weights) on all of `data`.

    First a trial run holds out the last `check_share` of the dates, to show whether that helps.
    The model is written to `save`, and `result.model` can be passed to `forecast` and `compare`.
    `events`, `implied` and `alone` are as in `compare`, and teach the model their own use.
    """
    if not 0 <= check_share < 1:
        raise InputError(f"The share to hold out must be from 0 to under 1, not {check_share}.")
    if save is not None:
        require_destination(save, start)
    problem = pose(as_panel(data), _TARGET, Knowledge(None, events, implied, alone))
    histories, failures = [], dict(problem.failures)
    for history in problem.histories:
        try:
            check_history(traded(history))
            histories.append(history)
        except InputError as error:
            failures[history.name] = str(error)
    require_any(histories, failures)
    universe = replace(problem.universe, histories=histories)

    base = None
    if start is not None:
        base = shipped() if start == "pretrained" else load(start)
    name = "trained" if base is None else "fine-tuned"
    learner = PooledNetwork(name, base, steps, seed, device, progress)
    cutoff = _cutoff(histories, check_share, base)
    scores = [] if cutoff is None else _trial(learner, universe, cutoff, jobs)
    model = _fitted(learner, universe)
    if save is not None:
        model.save(save)
    settings = {
        "source": problem.source,
        "series": len(histories),
        "days": sum(map(len, histories)),
        "start": start and str(start),
        "steps": learner.steps_for(histories),
        "check_share": check_share,
        "seed": seed,
        **{name: problem.settings()[name] for name in ("events", "implied", "alone")},
        "saved": save and str(save),
    }
    table = pd.DataFrame(scores, columns=_COLUMNS)
    return Training(model, table, cutoff, failures, settings=settings, reading=problem.reading)


def _fitted(learner: PooledNetwork, universe: Universe) -> TrainedNetwork:
    seen = replace(universe, histories=list(map(traded, universe.histories)))
    return replace(learner.fit_universes([(seen, 1.0)]), target=_TARGET)


def _cutoff(
    histories: Sequence[History], share: float, base: TrainedNetwork | None
) -> np.datetime64 | None:
    """The trial's last training date. The starting model must not have seen what follows it."""
    calendar = calendar_of(histories)
    last = int((1 - share) * (len(calendar) - 1))
    if base is not None:
        last = max(last, int(np.searchsorted(calendar, base.trained_until)))
    if len(calendar) - last <= _MIN_CHECK_DAYS:
        return None
    longest = max(history.rows_through(calendar[last]) for history in histories)
    return calendar[last] if longest >= _MIN_TRAIN_DAYS else None


def _trial(
    learner: PooledNetwork, universe: Universe, cutoff: np.datetime64, jobs: Jobs
) -> list[tuple[Any, ...]]:
    schedule = Schedule(np.array([cutoff]))
    spans = [schedule.training(history, 0) for history in universe.histories]
    rival = learner.start or shipped()
    if rival.name in (learner.name, _BASELINE.name):
        rival = replace(rival, name="start")
    models: list[Model] = [_BASELINE, _fitted(learner, replace(universe, histories=spans))]
    if rival.trained_until <= cutoff:
        # Its later vintages have learnt from the held-out dates, and would make the trial unfair.
        models.insert(1, replace(rival, vintages=[rival.vintage_for(cutoff)]))
    blocks, _ = run_once(models, universe, _TARGET, schedule, jobs)
    rows = []
    for losses in common_losses([blocks], HORIZONS):
        means = losses.by_series.groupby("model", sort=False)[["qlike", "coverage"]].mean()
        baseline = means["qlike"][_BASELINE.name]
        rows += [
            (model, losses.horizon, qlike, 1 - qlike / baseline, coverage)
            for model, qlike, coverage in means.itertuples()
        ]
    return rows
