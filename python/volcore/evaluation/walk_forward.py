"""The walk-forward engine: fit at each cut-off, and forecast from every day until the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.evaluation.table import FALLBACK, IN_SAMPLE, OK, Block, forecast_table
from volcore.evaluation.tasks import Jobs, run_tasks
from volcore.models.baselines import NO_CHANGE
from volcore.models.protocol import Fitted, Forecast, Model, PooledForecaster, Window
from volcore.models.target import Target

RECORD_DAYS = 2000  # of past errors, behind intervals and value at risk
_WARM_UP = 66
_REFITS_PER_TASK = 16  # few enough to spread one series over the cores, and for Ctrl-C to be prompt


PooledFits = list[Fitted | Exception]


@dataclass(frozen=True)
class Schedule:
    """When models are fitted. All series share the calendar dates `cutoffs`.

    Each fit sees the last `train_days` rows through its cut-off (None: all of them). A series joins
    at the first cut-off that gives it `min_days` rows.
    """

    cutoffs: Dates
    train_days: int | None = None
    min_days: int = 100

    def training(self, history: History, refit: int) -> History:
        rows = history.rows_through(self.cutoffs[refit])
        return history[max(rows - (self.train_days or rows), 0) : rows]

    def windows(self, history: History) -> dict[int, Window]:
        """The series' rows for each refit that it takes part in."""
        seen = np.searchsorted(history.dates, self.cutoffs, side="right").tolist()
        firsts = np.searchsorted(history.dates, self.cutoffs).tolist()
        stops = [*firsts[1:], len(history)]
        return {
            refit: Window(max(rows - (self.train_days or rows), 0), rows - 1, first, stop)
            for refit, (rows, first, stop) in enumerate(zip(seen, firsts, stops, strict=True))
            if rows >= self.min_days and first < stop
        }


@dataclass(frozen=True)
class FailedFit:
    series: str
    model: str
    cutoff: np.datetime64
    reason: str


@dataclass(frozen=True)
class WalkForward:
    blocks: list[Block]
    failed_fits: list[FailedFit]

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        return forecast_table(self.blocks)


class _Refit(NamedTuple):
    cutoff: np.datetime64
    window: Window
    pooled: Fitted | Exception | None


def walk_forward(
    models: Sequence[Model],
    histories: Sequence[History],
    target: Target,
    schedule: Schedule,
    jobs: Jobs = None,
    pooled: Mapping[str, PooledFits] | None = None,
) -> WalkForward:
    """Every model's forecasts from the same origins. A failed fit falls back to no change.

    `pooled` holds each model's `fit_pooled`, for a caller who walks one chunk of series at a time.
    """
    scored = [(history, windows) for history in histories if (windows := schedule.windows(history))]
    if not scored:
        raise InputError(f"No series has {schedule.min_days} days before a cut-off.")
    tasks, ends = [], []
    for model in models:
        shared = pooled[model.name] if pooled else fit_pooled(model, histories, target, schedule)
        for history, windows in scored:
            refits = [
                _Refit(schedule.cutoffs[refit], window, shared[refit] if shared else None)
                for refit, window in windows.items()
            ]
            for i in range(0, len(refits), _REFITS_PER_TASK):
                tasks.append(
                    partial(_walk, model, history, target, refits[i : i + _REFITS_PER_TASK])
                )
            ends.append(len(tasks))
    parts, failures = zip(*run_tasks(tasks, jobs), strict=True)
    blocks = [_joined(parts[start:end]) for start, end in pairwise([0, *ends])]
    return WalkForward(blocks, [fit for failed in failures for fit in failed])


def checked_forecast(fitted: Fitted, history: History, window: Window, target: Target) -> Forecast:
    """The window's forecasts, or a ValueError that says why they cannot be used."""
    forecast = window.forecast(fitted, history)
    shape = (window.stop - window.first, len(target.horizons))
    bounds = () if forecast.lower is None else (forecast.lower, forecast.upper)
    for part in (forecast.value, *bounds):
        if (given := getattr(part, "shape", type(part).__name__)) != shape:
            raise ValueError(f"expected origin × horizon arrays of shape {shape}, not {given}")
    if not np.isfinite(forecast.value).all():
        raise ValueError("a forecast is not a finite number")
    if target.kind == "forward" and forecast.value.min() < 0:
        raise ValueError("a forecast is negative")
    return forecast


def earlier_forecasts(fitted: Fitted, history: History, window: Window, target: Target) -> Floats:
    """A fit's forecasts over the end of its own training span: what `Block.earlier` returns."""
    span = history[window.start : window.first]
    first = max(len(span) - RECORD_DAYS, min(_WARM_UP, len(span) // 3))
    shape = (len(span) - first, len(target.horizons))
    try:
        return fitted.forecast(span, first).value.reshape(shape)
    except Exception:  # no model is bound to forecast the past; its record then starts empty
        return np.full(shape, np.nan)


def reason_for(error: Exception) -> str:
    return str(error) or type(error).__name__


def fit_pooled(
    model: Model, histories: Sequence[History], target: Target, schedule: Schedule
) -> PooledFits:
    """A pooled model's fit, or its error, at each cut-off. Other models have none.

    These fits are long, so they run on the calling thread, where Ctrl-C reaches them.
    """
    if not isinstance(model, PooledForecaster):
        return []
    fits: PooledFits = []
    for refit in range(len(schedule.cutoffs)):
        spans = [schedule.training(history, refit) for history in histories]
        try:
            fits.append(model.fit_pooled([s for s in spans if len(s) >= schedule.min_days], target))
        except Exception as error:
            fits.append(error)
    return fits


def _walk(
    model: Any, history: History, target: Target, refits: Sequence[_Refit]
) -> tuple[Block, list[FailedFit]]:
    origins = np.arange(refits[0].window.first, refits[-1].window.stop)
    status, forecasts, failures, earlier = np.full(len(origins), OK), [], [], None
    for cutoff, window, pooled in refits:
        rows = slice(window.first - origins[0], window.stop - origins[0])
        try:
            if isinstance(pooled, Exception):
                raise pooled
            fitted = model.fit(window.training(history), target) if pooled is None else pooled
            forecast = checked_forecast(fitted, history, window, target)
            if history.dates[window.first] < fitted.trained_until:
                status[rows][history.dates[origins[rows]] < fitted.trained_until] = IN_SAMPLE
        except Exception as error:  # any model may fail, and one failure must not lose the run
            failures.append(FailedFit(history.name, model.name, cutoff, reason_for(error)))
            fitted = NO_CHANGE.fit(window.training(history), target)
            forecast = window.forecast(fitted, history)
            status[rows] = FALLBACK
        forecasts.append(forecast)
        earlier = earlier or partial(earlier_forecasts, fitted, history, window, target)
    return Block(
        history, model.name, target, origins, _stacked(forecasts), status, earlier
    ), failures


def _joined(parts: Sequence[Block]) -> Block:
    return replace(
        parts[0],
        origins=np.concatenate([part.origins for part in parts]),
        forecast=_stacked([part.forecast for part in parts]),
        status=np.concatenate([part.status for part in parts]),
    )


def _stacked(forecasts: Sequence[Forecast]) -> Forecast:
    """One after another. Where only some have intervals, the others' are NaN."""
    value = np.concatenate([each.value for each in forecasts], dtype=float)
    if all(each.lower is None for each in forecasts):
        return Forecast(value)
    bounds: list[Any] = [
        np.full((2, *each.value.shape), np.nan) if each.lower is None else [each.lower, each.upper]
        for each in forecasts
    ]
    return Forecast(value, *np.concatenate(bounds, axis=1, dtype=np.float64))
