"""ARIMA order selection for each series, and a test of its forecasts on the later dates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.evaluation.holdout import hold_out
from volcore.evaluation.scores import (
    TRAIN_SHARE,
    against_baselines,
    average_scores,
    series_scores,
    split_by_date,
)
from volcore.evaluation.tasks import Jobs, run_tasks
from volcore.evaluation.walk_forward import walk_forward
from volcore.models.arima import Arima, FittedArima
from volcore.models.arima.selection import candidate_table
from volcore.models.baselines import KNOWN_RETURNS, NO_CHANGE
from volcore.models.target import Target
from volcore.report.arima import arima_document
from volcore.report.cnn import rmse_verdict
from volcore.report.document import Document
from volcore.workflows.result import Result
from volcore.workflows.task import HORIZONS, set_task

_LEAST_VALUES = 80  # of volatility, that a series must have before the split


def evaluate_arima(
    data: Any,
    *,
    max_p: int = 3,
    max_q: int = 3,
    d: int | None = None,
    horizons: int | Iterable[int] = HORIZONS,
    level: float = 0.9,
    vol_window: int = 21,
    train_share: float = TRAIN_SHARE,
    jobs: Jobs = None,
) -> ArimaStudy:
    """Select a model of each series' trailing volatility on the first `train_share` of the dates,
    and forecast from every later day without refitting. `horizons` always includes 1."""
    arima = Arima(max_p, max_q, d)
    asked = [1, *horizons] if isinstance(horizons, Iterable) else [1, horizons]
    task = set_task(data, "rolling", asked, None, None, window=vol_window, level=level)
    target, has_returns = task.target, task.histories[0].kind == "returns"
    least = _LEAST_VALUES + target.warm_up(task.histories[0])
    schedule = split_by_date(task.histories, train_share, least)
    series = hold_out(task.histories, schedule, [history.name for history in task.histories])

    spans = {history.name: schedule.training(history, 0) for history in series.tested}
    tasks = [partial(arima.fit, span, target) for span in spans.values()]
    fits = dict(zip(spans, run_tasks(tasks, jobs), strict=True))
    baselines = [NO_CHANGE, KNOWN_RETURNS] if has_returns else [NO_CHANGE]
    walked = walk_forward([_Chosen(fits), *baselines], series.tested, target, schedule, jobs)
    settings = {
        "source": task.source,
        "split": schedule.cutoffs[0],
        "train_share": train_share,
        "vol_window": vol_window if has_returns else None,
        "horizons": target.horizons,
        "period": task.period,
        "level": level,
        "max_p": max_p,
        "max_q": max_q,
        "d": d,
    }
    tables = {name: candidate_table(fit.candidates) for name, fit in fits.items()}
    return ArimaStudy(
        walked.forecasts,
        pd.concat(tables, names=["series", None]).reset_index(0).reset_index(drop=True),
        {history.name: target.current(history) for history in series.tested},
        {**task.failures, **series.unfit, **{f.series: f.reason for f in walked.failed_fits}},
        settings,
    )


@dataclass(frozen=True)
class _Chosen:
    """Hands the engine each series' own fit, whose candidates the study also reports."""

    fits: Mapping[str, FittedArima]
    name: str = Arima.name

    def fit(self, history: History, target: Target) -> FittedArima:
        return self.fits[history.name]


@dataclass(frozen=True, repr=False)
class ArimaStudy(Result):
    """`candidates` lists every order tried for every series."""

    forecasts: pd.DataFrame
    candidates: pd.DataFrame
    volatility: Mapping[str, Floats]
    untested: Mapping[str, str]
    settings: Mapping[str, Any]

    @property
    def orders(self) -> pd.DataFrame:
        """Each series' chosen model."""
        chosen = self.candidates[self.candidates["chosen"]]
        return chosen.drop(columns=["converged", "chosen"]).reset_index(drop=True)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The next-day scores of each series and model."""
        return series_scores(self.forecasts[self.forecasts["horizon"] == 1])

    @property
    def table(self) -> pd.DataFrame:
        return average_scores(self.scores)

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """Each model's RMSE, and the share of outcomes in its intervals, averaged over series."""
        rows = self.forecasts.dropna(subset="actual")
        inside = rows["actual"].between(rows["lower"], rows["upper"]).astype(float)
        daily = pd.DataFrame({"rmse": (rows["forecast"] - rows["actual"]) ** 2, "coverage": inside})
        daily.loc[rows["lower"].isna(), "coverage"] = np.nan
        each = daily.groupby([rows["horizon"], rows["model"], rows["series"]], observed=True).mean()
        each["rmse"] **= 0.5
        return each.groupby(["horizon", "model"], observed=True).mean().reset_index()

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """ARIMA's next-day RMSE relative to each baseline's, and the p-value of the gap."""
        return against_baselines(self.forecasts[self.forecasts["horizon"] == 1], Arima.name)

    @cached_property
    def latest(self) -> pd.DataFrame:
        """ARIMA's rows of `forecasts` from each series' last day."""
        rows = self.forecasts[self.forecasts["model"] == Arima.name]
        return rows.groupby("series", observed=True).tail(len(self.settings["horizons"]))

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"forecasts": self.forecasts, "scores": self.scores, "candidates": self.candidates}

    def failures(self) -> Mapping[str, str]:
        return self.untested

    def facts(self) -> Mapping[str, Any]:
        return {
            "orders": self.orders,
            "table": self.table,
            "by_horizon": self.by_horizon,
            "comparisons": self.comparisons,
            "verdict": rmse_verdict(self.comparisons),
            "latest": self.latest,
            "scores": self.scores,
            "candidates": self.candidates,
            "settings": self.settings,
        }

    def document(self) -> Document:
        return arima_document(self.facts(), self.volatility)
