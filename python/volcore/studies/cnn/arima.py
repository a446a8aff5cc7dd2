"""ARIMA order selection for each series, and a test of its forecasts on the later dates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.readers.frames import Data, as_panel
from volcore.engine.executors import Jobs, run_tasks
from volcore.engine.problem import HORIZONS, Knowledge, aim_at, pose
from volcore.models.arima import Arima, FittedArima
from volcore.models.arima.selection import candidate_table
from volcore.models.target import Target
from volcore.report.document import Document, Table
from volcore.report.fan import fans
from volcore.studies.cnn import report
from volcore.studies.cnn.holdout import hold_out
from volcore.studies.cnn.scores import TRAIN_SHARE, split_by_date
from volcore.studies.cnn.split import SplitStudy, forecast_with_baselines

_LEAST_VALUES = 80  # of volatility, that a series must have before the split
_MOST_LISTED, _MOST_DRAWN = 20, 3  # series


def evaluate_arima(
    data: Data,
    *,
    max_p: int = 3,
    max_q: int = 3,
    d: int | None = None,
    horizons: int | Iterable[int] = HORIZONS,
    level: float = 0.9,
    vol_window: int = 21,
    train_share: float = TRAIN_SHARE,
    jobs: Jobs = None,
) -> "ArimaStudy":
    """Select a model of each series' trailing volatility on the first `train_share` of the dates,
    and forecast from every later day without refitting. `horizons` always includes 1."""
    arima = Arima(max_p, max_q, d)
    asked = [1, *horizons] if isinstance(horizons, Iterable) else [1, horizons]
    panel = as_panel(data)
    problem = pose(
        panel, aim_at(panel, "rolling", asked, window=vol_window, level=level), Knowledge()
    )
    target, has_returns = problem.target, problem.histories[0].kind == "returns"
    least = _LEAST_VALUES + target.warm_up(problem.histories[0])
    schedule = split_by_date(problem.histories, train_share, least)
    series = hold_out(problem.histories, schedule, [history.name for history in problem.histories])

    spans = {history.name: traded(schedule.training(history, 0)) for history in series.tested}
    tasks = [partial(arima.fit, span, target) for span in spans.values()]
    fits = dict(zip(spans, run_tasks(tasks, jobs), strict=True))
    models = [_Chosen(fits)]
    forecasts, failed_fits = forecast_with_baselines(models, series.tested, target, schedule, jobs)
    settings = {
        "source": problem.source,
        "split": schedule.cutoffs[0],
        "train_share": train_share,
        "vol_window": vol_window if has_returns else None,
        "horizons": target.horizons,
        "period": problem.period,
        "level": level,
        "max_p": max_p,
        "max_q": max_q,
        "d": d,
    }
    tables = {name: candidate_table(fit.candidates) for name, fit in fits.items()}
    return ArimaStudy(
        forecasts,
        {**problem.failures, **series.unfit, **{fit.series: fit.reason for fit in failed_fits}},
        pd.concat(tables, names=["series", None]).reset_index(0).reset_index(drop=True),
        {history.name: target.current(history) for history in series.tested},
        settings=settings,
        reading=problem.reading,
    )


@dataclass(frozen=True)
class _Chosen:
    """Hands the engine each series' own fit, whose candidates the study also reports."""

    fits: Mapping[str, FittedArima]
    name: str = Arima.name

    def fit(self, history: History, target: Target) -> FittedArima:
        return self.fits[history.name]


@dataclass(frozen=True, repr=False, eq=False)
class ArimaStudy(SplitStudy):
    """`candidates` lists every order tried for every series, and `volatility` has their past."""

    candidates: pd.DataFrame
    volatility: Mapping[str, Floats]

    @property
    def orders(self) -> pd.DataFrame:
        """Each series' chosen model."""
        chosen = self.candidates[self.candidates["chosen"]]
        return chosen.drop(columns=["converged", "chosen"]).reset_index(drop=True)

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
    def latest(self) -> pd.DataFrame:
        """ARIMA's rows of `forecasts` from each series' last day."""
        rows = self.forecasts[self.forecasts["model"] == Arima.name]
        return rows.groupby("series", observed=True).tail(len(self.settings["horizons"]))

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"candidates": self.candidates}

    def facts(self) -> dict[str, Any]:
        names = ["orders", "by_horizon", "latest", "candidates"]
        return super().facts() | {name: getattr(self, name) for name in names}

    def document(self) -> Document:
        settings, latest, names = self.settings, self.latest, list(self.volatility)
        window, period, level = settings["vol_window"], settings["period"], settings["level"]
        subject = f"{window}-{period} volatility" if window else "volatility"
        body: list[str | Table] = [
            f"Fitted up to {settings['split']}, then run to {latest['origin'].max():%Y-%m-%d} "
            "without refitting."
        ]
        charts = fans(latest, dict(islice(self.volatility.items(), _MOST_DRAWN)), subject, period)
        if len(names) == 1:
            title = f"ARIMA on the {subject} of {names[0]}"
            body += report.aic_grid(self.candidates)
        else:
            title = f"ARIMA on the {subject} of {len(names)} series"
            body.append(report.common_orders(self.orders))
            charts += report.score_heat_maps(self.scores)
        body += [
            *report.score_table(self.table, window),
            report.horizon_table(self.by_horizon, level, period),
        ]
        if len(names) <= _MOST_LISTED:
            body.append(report.latest_table(latest, self.orders, level, period))
        return Document(title, body, self.verdict, charts)
