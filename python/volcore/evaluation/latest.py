"""Each series' forecast from its last day."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from volcore.data.history import History
from volcore.evaluation.table import IN_SAMPLE, OK, Block
from volcore.evaluation.tasks import Jobs, run_tasks
from volcore.evaluation.walk_forward import checked_forecast, earlier_forecasts, reason_for
from volcore.models.protocol import Model, PooledForecaster, Prefitted, Window
from volcore.models.target import Target

_SERIES_PER_TASK = 16


def latest_forecasts(
    model: Model,
    histories: Sequence[History],
    target: Target,
    train_days: int | None = None,
    jobs: Jobs = None,
) -> tuple[list[Block], dict[str, str]]:
    """A block for each series that the model can forecast, and the reason for each other one."""
    if isinstance(model, PooledForecaster):
        spans = [_window(history, train_days).training(history) for history in histories]
        model = Prefitted(model.name, model.fit_pooled(spans, target))
    tasks = [
        partial(_forecast_each, model, histories[i : i + _SERIES_PER_TASK], target, train_days)
        for i in range(0, len(histories), _SERIES_PER_TASK)
    ]
    parts = run_tasks(tasks, jobs)
    blocks = [block for done, _ in parts for block in done]
    return blocks, {name: reason for _, failed in parts for name, reason in failed.items()}


def _window(history: History, train_days: int | None) -> Window:
    rows = len(history)
    return Window(max(rows - (train_days or rows), 0), rows - 1, rows - 1, rows)


def _forecast_each(
    model: Any, histories: Sequence[History], target: Target, train_days: int | None
) -> tuple[list[Block], dict[str, str]]:
    blocks, failures = [], {}
    for history in histories:
        window = _window(history, train_days)
        try:
            fitted = model.fit(window.training(history), target)
            forecast = checked_forecast(fitted, history, window, target)
        except Exception as error:  # one series must not lose the others
            failures[history.name] = reason_for(error)
            continue
        origins = np.array([window.first])
        status = np.array([IN_SAMPLE if history.dates[-1] < fitted.trained_until else OK])
        earlier = partial(earlier_forecasts, fitted, history, window, target)
        blocks.append(Block(history, model.name, target, origins, forecast, status, earlier))
    return blocks, failures
