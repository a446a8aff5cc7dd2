"""`forecast`: each series' volatility from its last date on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from volcore.data.reading import warn
from volcore.errors import InputError
from volcore.evaluation.latest import latest_forecasts
from volcore.evaluation.record import with_intervals
from volcore.evaluation.risk import RISK_LEVEL, horizons_with_risk, risk_table
from volcore.evaluation.table import forecast_table
from volcore.evaluation.tasks import Jobs
from volcore.models import registry
from volcore.models.protocol import Model
from volcore.models.target import Target
from volcore.report import fan
from volcore.report.document import Document, Table, span
from volcore.workflows.result import Result
from volcore.workflows.task import HORIZONS, TRAIN_DAYS, ContestTarget, Task, require_any, set_task

_CHARTED_SERIES = 6


@dataclass(frozen=True, repr=False, eq=False)
class Outlook(Result):
    """`forecasts` is the forecast table. `risk`, if asked for, has value at risk and shortfall."""

    forecasts: pd.DataFrame
    risk: pd.DataFrame | None
    settings: dict[str, Any]
    _task: Task

    def document(self) -> Document:
        target, period, table = self._task.target, self._task.period, self.forecasts
        charted = [h for h in self._task.histories if h.name not in self.failures()]
        trailing = {history.name: target.current(history) for history in charted[:_CHARTED_SERIES]}
        is_given = charted[0].kind == "volatility"
        label = "past values" if is_given else f"past {span(target.window, period)}"
        body: list[str | Table] = [
            f"Target: {self._task.describe_target()}.\n"
            f"The bounds hold the outcome {target.level:.0%} of the time.",
            fan.term_structure(table, period),
            *(() if self.risk is None else fan.risk_figures(self.risk, period)),
        ]
        if table["lower"].isna().any() or (self.risk is not None and self.risk["var"].isna().any()):
            body.append("A dash means that the history is too short, or too flat, for that figure.")
        if (table["status"] == "in-sample").any():
            body.append("in-sample: the model was trained on dates after that origin.")
        if len(charted) > _CHARTED_SERIES:
            label += f"\n(first {_CHARTED_SERIES} series)"
        title = f"Volatility forecast by {self.settings['model']}"
        return Document(title, body, self._verdict(), fan.fans(table, trailing, label, period))

    def facts(self) -> dict[str, Any]:
        return {**self.tables(), "settings": self.settings}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"forecasts": self.forecasts, **({} if self.risk is None else {"risk": self.risk})}

    def failures(self) -> Mapping[str, str]:
        return self._task.failures

    def _verdict(self) -> str:
        horizon = max(self._task.target.horizons)
        rows = self.forecasts[self.forecasts["horizon"] == horizon].sort_values("forecast")
        low, high = (
            f"{row.forecast:.1%} for {row.series}" for row in rows.iloc[[0, -1]].itertuples()
        )
        expected = low if len(rows) == 1 else f"between {low} and {high}"
        return f"At {span(horizon, self._task.period)}, expect {expected}."


def outlook(
    data: Any,
    horizons: int | Iterable[int] | None = None,
    model: str | Path | Model | None = None,
    *,
    train_days: int | None = TRAIN_DAYS,
    target: ContestTarget | None = None,
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
    inputs: Any = None,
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
    saved = registry.stored(model)
    usual = getattr(saved.model if saved else model, "fixed_target", None)
    if usual is not None and target is None:
        target = "forward" if usual.kind == "forward" else "rolling"
    usual = usual or Target(horizons=HORIZONS)
    horizons = usual.horizons if horizons is None else horizons
    window = usual.window if window is None else window
    task = set_task(data, target, horizons, inputs, train_days, measure, window, level)
    if model is None:
        model = registry.default_model(task.histories, task.target, bool(task.inputs))
    if task.inputs and isinstance(model, str | Path):
        if (variant := registry.with_inputs(str(model))) is None:
            raise InputError(f"{model} takes no outside inputs. The GARCH models and har do.")
        model = variant
    forecaster, aim = saved or registry.build(model, task.inputs, seed), task.target
    if risk:
        aim = replace(aim, horizons=horizons_with_risk(aim, risk_level))
    blocks, failures = latest_forecasts(forecaster, task.histories, aim, train_days, jobs)
    task = replace(task, failures={**task.failures, **failures})
    require_any(blocks, failures)
    table = forecast_table([with_intervals(block).at(task.target.horizons) for block in blocks])
    risks = risk_table(blocks, risk_level).drop(columns="loss") if risk else None
    settings = {"model": forecaster.name, **task.settings(), "train_days": train_days}
    settings["risk_level"] = risk_level if risk else None
    return Outlook(table, risks, settings, task)


def forecast(
    data: Any,
    horizons: int | Iterable[int] | None = None,
    model: str | Path | Model | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The forecast table of `outlook`, with a warning for each series that it leaves out.

    With `risk`, a last four columns hold the series' `var_1`, `es_1`, `var_10` and `es_10`.
    """
    result = outlook(data, horizons, model, **options)
    for name, reason in result.failures().items():
        warn(f"No forecast for {name!r}: {reason}")
    table = result.forecasts
    if result.risk is not None:
        for horizon, rows in result.risk.groupby("horizon"):
            figures = rows.set_index("series")[["var", "es"]].add_suffix(f"_{horizon}")
            table = table.join(figures, on="series")
    return table
