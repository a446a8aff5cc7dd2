"""The walk-forward engine: fit at each cut-off, and forecast from every day until the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.data.history import History
from volcore.errors import InputError
from volcore.evaluation.table import FALLBACK, IN_SAMPLE, OK, Block, forecast_table
from volcore.evaluation.tasks import Jobs, run_tasks
from volcore.models.baselines import NO_CHANGE
from volcore.models.protocol import Fitted, Forecast, Model, PooledForecaster, Window
from volcore.models.target import Target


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
    forecasts: pd.DataFrame
    failed_fits: list[FailedFit] = field(default_factory=list)


def walk_forward(
    models: Sequence[Model],
    histories: Sequence[History],
    target: Target,
    schedule: Schedule,
    jobs: Jobs = None,
) -> WalkForward:
    """Every model's forecasts from the same origins. A failed fit falls back to no change."""
    scored = [history for history in histories if schedule.windows(history)]
    if not scored:
        raise InputError(f"No series has {schedule.min_days} days before a cut-off.")
    tasks = []
    for model in models:
        shared = _fit_pooled(model, histories, target, schedule)
        tasks += [partial(_walk, model, shared, history, target, schedule) for history in scored]
    blocks, failures = zip(*run_tasks(tasks, jobs), strict=True)
    return WalkForward(forecast_table(blocks), [fit for failed in failures for fit in failed])


def _fit_pooled(
    model: Model, histories: Sequence[History], target: Target, schedule: Schedule
) -> list[Fitted | Exception]:
    """A pooled model's fit, or its error, at each cut-off. Other models have none."""
    if not isinstance(model, PooledForecaster):
        return []
    fits: list[Fitted | Exception] = []
    for refit in range(len(schedule.cutoffs)):
        spans = [schedule.training(history, refit) for history in histories]
        try:
            fits.append(model.fit_pooled([s for s in spans if len(s) >= schedule.min_days], target))
        except Exception as error:
            fits.append(error)
    return fits


def _walk(
    model: Model,
    shared: Sequence[Fitted | Exception],
    history: History,
    target: Target,
    schedule: Schedule,
) -> tuple[Block, list[FailedFit]]:
    def fit(refit: int, window: Window) -> Fitted:
        if not isinstance(model, PooledForecaster):
            return model.fit(window.training(history), target)
        if isinstance(fitted := shared[refit], Exception):
            raise fitted
        return fitted

    windows = schedule.windows(history)
    first = min(window.first for window in windows.values())
    origins = np.arange(first, len(history))
    value, lower, upper = np.full((3, len(origins), len(target.horizons)), np.nan)
    status = np.full(len(origins), OK)
    failures = []
    for refit, window in windows.items():
        rows = slice(window.first - first, window.stop - first)
        try:
            fitted = fit(refit, window)
            forecast = _checked(window.forecast(fitted, history), value[rows].shape)
            status[rows][history.dates[origins[rows]] < fitted.trained_until] = IN_SAMPLE
        except Exception as error:  # any model may fail, and one failure must not lose the run
            reason = str(error) or type(error).__name__
            failures.append(FailedFit(history.name, model.name, schedule.cutoffs[refit], reason))
            forecast = window.forecast(NO_CHANGE.fit(window.training(history), target), history)
            status[rows] = FALLBACK
        value[rows] = forecast.value
        if forecast.lower is not None:
            lower[rows], upper[rows] = forecast.lower, forecast.upper
    block = Block(history, model.name, target, origins, Forecast(value, lower, upper), status)
    return block, failures


def _checked(forecast: Forecast, shape: tuple[int, ...]) -> Forecast:
    if forecast.value.shape != shape:
        raise ValueError(f"expected origin × horizon forecasts {shape}, not {forecast.value.shape}")
    if not np.isfinite(forecast.value).all():
        raise ValueError("a forecast is not a finite number")
    return forecast
