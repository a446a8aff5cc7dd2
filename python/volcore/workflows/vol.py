"""Past volatility, and an account of how the data was read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore import volatility
from volcore.arrays import Floats
from volcore.data.halts import traded, traded_rows
from volcore.data.history import History, Mark
from volcore.data.panel import Panel
from volcore.data.readers.frames import Data, as_panel
from volcore.data.reading import Origin, listed
from volcore.engine.problem import extended
from volcore.engine.statuses import STATUSES, most_trusted, row_statuses, stale_series
from volcore.errors import InputError
from volcore.report.document import Document, Table
from volcore.report.levels import volatility_chart
from volcore.report.result import Result

ESTIMATORS = ("close-to-close", "ewma", *volatility.RANGE_ESTIMATORS, "realised")
_SERIES_SHOWN = 25


@dataclass(frozen=True, repr=False)
class VolatilityResult(Result):
    """`volatility` is date × series, annualised. `series` has a row for each, with the latest."""

    volatility: pd.DataFrame
    series: pd.DataFrame
    panel: Panel
    failed: Mapping[str, str]

    def document(self) -> Document:
        reading = self.reading
        shown = self.series.head(_SERIES_SHOWN).rename(columns=lambda c: c.replace("_", " "))
        shown = shown.drop(columns=["column", "volatility date"]).rename(columns={"name": "series"})
        if (shown["status"] == "ok").all():
            shown = shown.drop(columns="status")
        formats = {"last value": ".10g", "periods per year": "g", "volatility": ".1%"}
        body: list[str | Table] = [
            "\n".join([self._origin(), *reading.notes]),
            Table(shown, formats),
        ]
        if len(self.series) > _SERIES_SHOWN:
            body.append(
                f"{len(self.series) - _SERIES_SHOWN:,} more series are in --json and --out."
            )
        if reading.dropped:
            reasons = [f"{rows:,} {reason}" for reason, rows in reading.dropped.items()]
            body.append(f"Rows dropped: {'; '.join(reasons)}.")
        if concerns := reading.warnings():
            body.append("\n".join(concerns))
        title = f"Annualised volatility, {self._method()}"
        return Document(title, body, self.verdict, [volatility_chart(title, self.volatility)])

    def facts(self) -> Mapping[str, Any]:
        reading = self.reading
        return {
            "series": self.series,
            "source": self.panel.source,
            "kind": self.panel.kind,
            "periods_per_year": self.panel.periods_per_year,
            "notes": reading.notes,
            "dropped": reading.dropped,
            "warnings": reading.warnings(),
        }

    def tables(self) -> Mapping[str, pd.DataFrame]:
        long = self.volatility.melt(value_name="volatility", ignore_index=False).dropna()
        long = long.reset_index()[["series", "date", "volatility"]]
        return {"series": self.series, "volatility": long}

    def failures(self) -> Mapping[str, str]:
        return self.failed

    def _origin(self) -> str:
        columns = self.series["column"].unique().tolist()
        is_wide = len(columns) == len(self.series) > 1
        where = "a column per series" if is_wide else f"column {listed(list(map(repr, columns)))}"
        source = f" from {self.panel.source}" if self.panel.source else ""
        return f"Read {self.panel.kind}{source}, {where}."

    def _method(self) -> str:
        if self.panel.kind == "volatility":
            return "as given"
        if self.settings["estimator"] == "ewma":
            return f"ewma with decay {self.settings['decay']:g}"
        return f"{self.settings['estimator']} over {self.settings['window']} periods"

    @property
    def verdict(self) -> str:
        known = self.series.dropna(subset="volatility").sort_values("volatility")
        known = most_trusted(known)
        if known.empty:
            return f"Fewer than {self.settings['window']} periods: try a smaller --window."
        low, high = known.iloc[0], known.iloc[-1]
        if len(known) > 1:
            return (
                f"The latest volatility runs from {low['volatility']:.1%} ({low['name']}) "
                f"to {high['volatility']:.1%} ({high['name']})."
            )
        past = self.volatility[high["name"]].dropna()
        return (
            f"{high['name']} stood at {high['volatility']:.1%} on "
            f"{high['volatility_date']:%Y-%m-%d}, above {(past < high['volatility']).mean():.0%} "
            "of its history."
        )


def measure_volatility(
    data: Data,
    window: int = 21,
    estimator: str = "close-to-close",
    decay: float = volatility.RISKMETRICS_DECAY,
) -> VolatilityResult:
    """Each series' trailing volatility on its own days. A volatility series is shown as given.

    `estimator` is close-to-close, ewma (with `decay`), parkinson, garman-klass, rogers-satchell,
    yang-zhang, or realised (from intraday bars or a column of realised variance).
    """
    if estimator not in ESTIMATORS:
        raise InputError(f"Unknown estimator {estimator!r}. Choose from {', '.join(ESTIMATORS)}.")
    if window < 2:
        raise InputError(f"The window must be at least 2, not {window}.")
    panel = as_panel(data)
    dates = panel.main.index.to_numpy().astype("datetime64[D]")
    paths, rows, failed = {}, [], {}
    histories = panel.histories()
    stale = stale_series(histories)
    for history in histories:
        try:
            values = _estimate(traded(history), estimator, min(window, len(history) + 2), decay)
        except InputError as error:
            failed[history.name] = str(error)
            continue
        path = paths[history.name] = np.full(len(dates), np.nan)
        path[np.searchsorted(dates, history.dates)] = values[traded_rows(history)]
        status = "stale" if history.name in stale else _status(history, estimator, window)
        rows.append(_describe(panel, history.name, path) | {"status": status})
    if not rows:
        raise InputError(next(iter(failed.values())))
    frame = pd.DataFrame(paths, panel.main.index).rename_axis(index="date", columns="series")
    settings = {"estimator": estimator, "window": window, "decay": decay}
    failed, reading = {**panel.rejected, **failed}, extended(panel.reading, stale.values())
    return VolatilityResult(
        frame, pd.DataFrame(rows), panel, failed, settings=settings, reading=reading
    )


def _status(history: History, estimator: str, window: int) -> str:
    """A window depends on its own rows alone."""
    if estimator == "ewma" or history.marks[-1]:
        return STATUSES[row_statuses(history)[-1]]
    return "check" if (history.marks[-window:] & Mark.DOUBTED).any() else "ok"


def _estimate(history: History, estimator: str, window: int, decay: float) -> Floats:
    periods = history.periods_per_year
    if history.kind == "volatility":
        return history.values
    if estimator == "close-to-close":
        return volatility.rolling_volatility(history.returns, window, periods)
    if estimator == "ewma":
        return volatility.ewma_volatility(history.returns, decay, periods)
    fields = {**history.fields, "close": history.returns}
    needed = volatility.RANGE_ESTIMATORS.get(estimator, ("realised_variance",))
    if missing := [name.replace("_", " ") for name in needed if name not in fields]:
        raise InputError(f"{history.name} has no {' or '.join(missing)}, which {estimator} needs.")
    complete = ~np.isnan([fields[name] for name in needed]).any(axis=0)  # a window skips the rest
    inputs = [fields[name][complete] for name in needed]
    values = np.full(len(history), np.nan)
    if estimator == "realised":
        values[complete] = np.sqrt(periods * volatility.rolling_mean(inputs[0], window))
    else:
        values[complete] = volatility.volatility_of_bars(inputs, estimator, window, periods)
    return values


def _describe(panel: Panel, name: str, path: Floats) -> dict[str, Any]:
    values, dates = panel.main[name].to_numpy(), panel.main.index
    known, measured = np.flatnonzero(~np.isnan(values)), np.flatnonzero(~np.isnan(path))
    origin = panel.reading.origins.get(name) or Origin(name, len(known), values[known[-1]])
    return {
        "name": name,
        "column": origin.column,
        "observations": origin.rows,
        "first_date": dates[known[0]],
        "last_date": dates[known[-1]],
        "last_value": origin.last_value,
        "periods_per_year": panel.periods_of(name),
        "volatility": path[measured[-1]] if len(measured) else np.nan,
        "volatility_date": dates[measured[-1]] if len(measured) else pd.NaT,
    }
