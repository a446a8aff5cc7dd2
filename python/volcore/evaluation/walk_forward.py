"""The walk-forward engine: fit at each cut-off, and forecast from every day until the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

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


#: A pooled model's fit at one cut-off, or why it failed.
_SharedFit = Fitted | Exception


def walk_forward(
    models: Sequence[Model],
    histories: Sequence[History],
    target: Target,
    schedule: Schedule,
    jobs: Jobs = None,
) -> WalkForward:
    """Every model's forecasts from the same origins. A failed fit falls back to no change."""
    scored = [(history, windows) for history in histories if (windows := schedule.windows(history))]
    if not scored:
        raise InputError(f"No series has {schedule.min_days} days before a cut-off.")
    tasks = []
    for model in models:
        shared = None
        if isinstance(model, PooledForecaster):
            refits = range(len(schedule.cutoffs))
            fit = partial(_fit_pooled, model, histories, target, schedule)
            shared = run_tasks([partial(fit, refit) for refit in refits], jobs)
        tasks += [partial(_walk, model, shared, *series, target, schedule) for series in scored]
    blocks, failures = zip(*run_tasks(tasks, jobs), strict=True)
    return WalkForward(list(blocks), [fit for failed in failures for fit in failed])


def checked_forecast(fitted: Fitted, history: History, window: Window, target: Target) -> Forecast:
    """The window's forecasts, or a ValueError that says why they cannot be used."""
    forecast = window.forecast(fitted, history)
    shape = (window.stop - window.first, len(target.horizons))
    for part in (forecast.value, forecast.lower, forecast.upper):
        if part is not None and part.shape != shape:
            raise ValueError(f"expected origin × horizon forecasts {shape}, not {part.shape}")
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


def _fit_pooled(
    model: PooledForecaster,
    histories: Sequence[History],
    target: Target,
    schedule: Schedule,
    refit: int,
) -> _SharedFit:
    spans = [schedule.training(history, refit) for history in histories]
    try:
        return model.fit_pooled([span for span in spans if len(span) >= schedule.min_days], target)
    except Exception as error:
        return error


def _walk(
    model: Any,
    shared: Sequence[_SharedFit] | None,
    history: History,
    windows: dict[int, Window],
    target: Target,
    schedule: Schedule,
) -> tuple[Block, list[FailedFit]]:
    first = min(window.first for window in windows.values())
    origins = np.arange(first, len(history))
    value = np.empty((len(origins), len(target.horizons)))
    lower = upper = earlier = None
    status = np.full(len(origins), OK)
    failures = []
    for refit, window in windows.items():
        rows = slice(window.first - first, window.stop - first)
        try:
            fitted = shared[refit] if shared else model.fit(window.training(history), target)
            if isinstance(fitted, Exception):
                raise fitted
            forecast = checked_forecast(fitted, history, window, target)
            if history.dates[window.first] < fitted.trained_until:
                status[rows][history.dates[origins[rows]] < fitted.trained_until] = IN_SAMPLE
        except Exception as error:  # any model may fail, and one failure must not lose the run
            cutoff = schedule.cutoffs[refit]
            failures.append(FailedFit(history.name, model.name, cutoff, reason_for(error)))
            fitted = NO_CHANGE.fit(window.training(history), target)
            forecast = window.forecast(fitted, history)
            status[rows] = FALLBACK
        value[rows] = forecast.value
        if forecast.lower is not None:
            if lower is None or upper is None:
                lower, upper = np.full((2, *value.shape), np.nan)
            lower[rows], upper[rows] = forecast.lower, forecast.upper
        earlier = earlier or partial(earlier_forecasts, fitted, history, window, target)
    forecast = Forecast(value, lower, upper)
    return Block(history, model.name, target, origins, forecast, status, earlier), failures
