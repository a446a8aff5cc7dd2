"""One model on one series: fit at each cut-off, and forecast from every day until the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from volcore.arrays import Floats
from volcore.data.halts import traded, traded_rows
from volcore.data.history import History
from volcore.engine.record import RECORD_DAYS
from volcore.engine.schedule import Window
from volcore.engine.statuses import FALLBACK, IN_SAMPLE, OK, row_statuses
from volcore.engine.table import NO_DATE, Block, FitDates, Stint
from volcore.models.baselines import NO_CHANGE
from volcore.models.protocol import Fitted, Forecast, PanelModel
from volcore.models.target import Target

_WARM_UP = 15


class Refit(NamedTuple):
    """`model` has been through its steps on the panel, or is the error that stopped it there."""

    cutoff: np.datetime64
    window: Window
    model: PanelModel | Exception


@dataclass(frozen=True)
class FailedFit:
    series: str
    model: str
    cutoff: np.datetime64
    reason: str


def walk(
    name: str, history: History, target: Target, refits: Sequence[Refit]
) -> tuple[Block, list[FailedFit]]:
    """The forecasts of consecutive refits. A failed one falls back to no change."""
    first = refits[0].window.first
    status = np.full(refits[-1].window.stop - first, OK, np.int8)
    forecasts, failures, stints, fit_dates = [], [], [], []
    for cutoff, window, model in refits:
        own_status = status[window.first - first : window.stop - first]
        span, origin = history[window.start : window.stop], window.first - window.start
        training = traded(window.training(history))
        try:
            if isinstance(model, Exception):
                raise model
            fitted = model.fit(training, target)
            forecast = _checked(_over_halts(fitted, span, origin), len(own_status), target)
            own_status[span.dates[origin:] < fitted.trained_until] = IN_SAMPLE
            fit_dates.append(NO_DATE if model.fits_nothing(target) else training.dates[-1])
        except Exception as error:  # any model may fail, and one failure must not lose the run
            reason = str(error) or type(error).__name__
            failures.append(FailedFit(history.name, name, cutoff, reason))
            fitted = NO_CHANGE.fit(training, target)
            forecast = _over_halts(fitted, span, origin)
            own_status[:] = FALLBACK
            fit_dates.append(NO_DATE)
        forecasts.append(forecast)
        earlier = partial(_earlier_forecasts, fitted, span[: origin + 1], target)
        stints.append(Stint(len(own_status), earlier, None if FALLBACK in own_status else fitted))
    fits = FitDates(np.array([stint.origins for stint in stints]), np.array(fit_dates))
    return Block(history, name, target, first, _stacked(forecasts), status, stints, fits), failures


def joined(parts: Sequence[Block], history: History) -> Block:
    """Consecutive parts as one block, on `history` itself and not on a worker's copy."""
    forecast = _stacked([part.forecast for part in parts]) if parts[1:] else parts[0].forecast
    status = np.concatenate([part.status for part in parts])
    status = np.maximum(status, row_statuses(history)[parts[0].first :])
    stints = [stint for part in parts for stint in part.stints]
    columns = zip(*(part.fit_dates for part in parts if part.fit_dates), strict=True)
    fits = FitDates(*map(np.concatenate, columns))
    head = parts[0]
    return Block(history, head.model, head.target, head.first, forecast, status, stints, fits)


def _over_halts(fitted: Fitted, span: History, first: int) -> Forecast:
    """Through a halt, the forecast from the last day of trading stands."""
    if (seen := traded(span)) is span:
        return fitted.forecast(span, first)
    rows = traded_rows(span)[first:]
    return fitted.forecast(seen, int(rows[0])).picked(rows - rows[0])


def _checked(forecast: Forecast, origins: int, target: Target) -> Forecast:
    shape = (origins, len(target.horizons))
    bounds = () if forecast.lower is None else (forecast.lower, forecast.upper)
    for part in (forecast.value, *bounds):
        if (given := getattr(part, "shape", type(part).__name__)) != shape:
            raise ValueError(f"expected origin × horizon arrays of shape {shape}, not {given}")
    if not np.isfinite(forecast.value).all():
        raise ValueError("a forecast is not a finite number")
    if target.kind == "forward" and forecast.value.min() < 0:
        raise ValueError("a forecast is negative")
    return forecast


def _earlier_forecasts(fitted: Fitted, span: History, target: Target) -> Floats:
    """A fit's forecasts over the end of `span`, but for its last row, which is the first origin."""
    first = max(len(span) - 1 - RECORD_DAYS, min(_WARM_UP, len(span) - 1))
    shape = (len(span) - first, len(target.horizons))
    try:
        return _over_halts(fitted, span, first).value.reshape(shape)[:-1]
    except Exception:  # no model is bound to forecast the past; its record then starts empty
        return np.full(shape, np.nan)[:-1]


def _stacked(forecasts: Sequence[Forecast]) -> Forecast:
    """One after another. Where only some have intervals or events, the others' are NaN."""
    stacked = {}
    for name in vars(forecasts[0]):
        if any(getattr(each, name) is not None for each in forecasts):
            stacked[name] = np.concatenate([each.part(name) for each in forecasts], dtype=float)
    return Forecast(**stacked)
