"""`forecast`: each series' volatility from its last date on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
import pandas as pd

from volcore.data.readers.frames import Data, DataOrFile, as_panel
from volcore.data.reading import warn
from volcore.engine.executors import Jobs
from volcore.engine.intervals import with_intervals
from volcore.engine.problem import (
    HORIZONS,
    TRAIN_DAYS,
    ContestTarget,
    Knowledge,
    Problem,
    aim_at,
    extended,
    pose,
    require_a_reader,
    require_any,
    require_training_days,
)
from volcore.engine.run import Entrant, run
from volcore.engine.schedule import LastDay
from volcore.engine.statuses import STALE, most_trusted, stale_series
from volcore.engine.table import forecast_table
from volcore.errors import InputError
from volcore.models import registry
from volcore.models.protocol import Model, fixed_target
from volcore.models.target import Target
from volcore.report import fan
from volcore.report.document import Document, Table
from volcore.report.result import Result
from volcore.risk.value_at_risk import RISK_LEVEL, aimed_at_risk, lacking_risk, risk_table
from volcore.wording import span

_CHARTED_SERIES = 6
_LEGENDS = {
    "check": "a doubt about the data bears on that row. The findings say which.",
    "stale": "the series ends well before the others.",
    "in-sample": "the model was trained on dates after that origin.",
}
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True, repr=False, eq=False)
class Outlook(Result):
    """`forecasts` is the forecast table. `risk`, if asked for, has value at risk and shortfall."""

    forecasts: pd.DataFrame
    risk: pd.DataFrame | None
    notes: list[str]
    _problem: Problem

    def document(self) -> Document:
        target, period = self._problem.target, self._problem.period
        table = fan.ranked(self.forecasts, "forecast")
        histories = {history.name: history for history in self._problem.histories}
        charted = [histories[name] for name in table["series"].unique()]
        trailing = {history.name: target.current(history) for history in charted[:_CHARTED_SERIES]}
        is_given = charted[0].kind == "volatility"
        label = "past values" if is_given else f"past {span(target.window, period)}"
        body: list[str | Table] = [
            f"Target: {self._problem.describe_target()}.\n"
            f"The bounds hold the outcome {target.level:.0%} of the time.",
            fan.term_structure(table, period),
        ]
        if self.risk is not None:
            body += fan.risk_figures(fan.ranked(self.risk, "var"), period)
        if table["lower"].isna().any() or (self.risk is not None and self.risk["var"].isna().any()):
            body.append("A dash means that the history is too short, or too flat, for that figure.")
        legends = [
            f"{name}: {text}" for name, text in _LEGENDS.items() if name in {*table["status"]}
        ]
        body += ["\n".join(legends), "\n".join(dict.fromkeys(self.notes))]
        if len(charted) > _CHARTED_SERIES:
            label += f"\n(first {_CHARTED_SERIES} series)"
        title = f"Volatility forecast by {self.settings['model']}"
        return Document(title, body, self.verdict, fan.fans(table, trailing, label, period))

    def facts(self) -> dict[str, Any]:
        return {**self.tables(), "notes": self.notes}

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"forecasts": self.forecasts}
        return tables if self.risk is None else tables | {"risk": self.risk}

    def failures(self) -> Mapping[str, str]:
        return self._problem.failures

    @property
    def verdict(self) -> str:
        horizon = max(self._problem.target.horizons)
        rows = self.forecasts[self.forecasts["horizon"] == horizon]
        is_stale = rows["series"].isin(list(stale_series(self._problem.histories)))
        rows = most_trusted(rows.assign(status=rows["status"].mask(is_stale, "stale")))
        rows = rows.sort_values("forecast")
        low, high = (
            f"{row.forecast:.1%} for {row.series}" for row in rows.iloc[[0, -1]].itertuples()
        )
        expected = low if len(rows) == 1 else f"between {low} and {high}"
        verdict = f"At {span(horizon, self._problem.period)}, expect {expected}."
        if doubtful := self.forecasts["series"][self.forecasts["status"] == "check"].nunique():
            verdict += f" Check the data of {doubtful:,} series before you rely on it."
        return verdict


def outlook(
    data: Data,
    horizons: int | Iterable[int] | None = None,
    model: str | Path | Model | None = None,
    *,
    train_days: int | None = TRAIN_DAYS,
    target: ContestTarget | None = None,
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
    inputs: DataOrFile | None = None,
    events: DataOrFile | Sequence[Any] | None = None,
    implied: DataOrFile | None = None,
    alone: bool = False,
    risk: bool = False,
    risk_level: float = RISK_LEVEL,
    seed: int = 0,
    jobs: Jobs = None,
) -> Outlook:
    """Each series' latest forecast with an interval, as a result to print, plot or save.

    The default is the `pretrained` model, at 1, 5 and 21 days. `model` and the other options are as
    in `compare`. A series that cannot be forecast is listed in `failures()`, and the others are
    unaffected.
    """
    if inputs is None:
        model = registry.stored(model) or model
    if (fixed := fixed_target(model)) and target is None:
        target = "forward" if fixed.kind == "forward" else "rolling"
    usual = fixed or Target(horizons=HORIZONS)
    horizons = usual.horizons if horizons is None else horizons
    window = usual.window if window is None else window
    require_training_days(train_days)
    panel, known = as_panel(data), Knowledge(inputs, events, implied, alone)
    problem = pose(panel, aim_at(panel, target, horizons, measure, window, level), known)
    universe, aim = problem.universe, problem.target
    if model is None:
        model = registry.default_model(universe.histories, aim, bool(universe.inputs))
    if universe.inputs and isinstance(model, str | Path):
        if (variant := registry.with_inputs(str(model))) is None:
            raise InputError(f"{model} takes no outside inputs. Most GARCH models and har do.")
        model = variant
    last_date = max(history.dates[-1] for history in universe.histories)
    schedule = LastDay(np.array([last_date]), train_days, min_days=1)
    entrant = Entrant(registry.build(model, universe.inputs, seed), schedule)
    require_a_reader(universe, [entrant.model])
    if risk:
        aim = aimed_at_risk(aim, risk_level)

    stale = stale_series(universe.histories)
    blocks = [block for chunk in run([entrant], universe, aim, jobs) for block in chunk]
    failures = {fit.series: fit.reason for fit in entrant.failed_fits}
    blocks = [block for block in blocks if block.history.name not in failures]
    require_any(blocks, failures)
    for block in blocks:
        if block.history.name in stale:
            block.status[:] = np.maximum(block.status, STALE)
    risks = None
    if risk:
        risks = risk_table(blocks, risk_level).drop(columns="loss")
        failures |= lacking_risk(risks)
    blocks = [with_intervals(block).at(problem.target.horizons) for block in blocks]
    settings = {"model": entrant.model.name, **problem.settings(), "train_days": train_days}
    return Outlook(
        forecast_table(blocks, with_events=events is not None),
        risks,
        entrant.notes,
        problem.failing(failures),
        settings=settings | {"risk_level": risk_level if risk else None},
        reading=extended(problem.reading, stale.values()),
    )


def _with_arguments_of(
    _: Callable[Arguments, Outlook],
) -> Callable[[Callable[..., pd.DataFrame]], Callable[Arguments, pd.DataFrame]]:
    return lambda function: function


@_with_arguments_of(outlook)
def forecast(data: Any, horizons: Any = None, model: Any = None, **options: Any) -> pd.DataFrame:
    """The forecast table of `outlook`, with a warning for each series that fails.

    With `risk`, a last four columns hold the series' `var_1`, `es_1`, `var_10` and `es_10`.
    """
    result = outlook(data, horizons, model, **options)
    for name, reason in result.failures().items():
        warn(f"{name!r} failed: {reason}")
    table = result.forecasts
    if result.risk is not None:
        for horizon, rows in result.risk.groupby("horizon"):
            figures = rows.set_index("series")[["var", "es"]].add_suffix(f"_{horizon}")
            table = table.join(figures, on="series")
    return table
