"""The paper's test, which its networks and ARIMA share: fit once, then score every later day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.engine.executors import Jobs
from volcore.engine.run import run_once
from volcore.engine.schedule import Schedule
from volcore.engine.table import forecast_table
from volcore.engine.walk import FailedFit
from volcore.models.baselines import KNOWN_RETURNS, NO_CHANGE
from volcore.models.protocol import Model
from volcore.models.target import Target
from volcore.report.result import Result
from volcore.scoring.verdicts import rmse_verdict
from volcore.studies.cnn.scores import BASELINES, MEASURES, against_baselines, series_scores


def forecast_with_baselines(
    models: Sequence[Model], tested: Sequence[History], target: Target, split: Schedule, jobs: Jobs
) -> tuple[pd.DataFrame, list[FailedFit]]:
    baselines = [NO_CHANGE, KNOWN_RETURNS] if tested[0].kind == "returns" else [NO_CHANGE]
    blocks, failed_fits = run_once([*models, *baselines], Universe(tested), target, split, jobs)
    return forecast_table(blocks), failed_fits


@dataclass(frozen=True, repr=False, eq=False)
class SplitStudy(Result):
    """`scores` has the next day's by series and model, and `table` their averages over series."""

    forecasts: pd.DataFrame
    untested: Mapping[str, str]

    @cached_property
    def scores(self) -> pd.DataFrame:
        return series_scores(self._next_day)

    @property
    def table(self) -> pd.DataFrame:
        return self.scores.groupby("model", sort=False)[MEASURES].mean().reset_index()

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The best model's RMSE relative to each baseline's, and the p-value of the gap."""
        rmse = self.table.set_index("model")["rmse"]
        return against_baselines(
            self._next_day, str(rmse.drop(BASELINES, errors="ignore").idxmin())
        )

    @property
    def verdict(self) -> str:
        return rmse_verdict(self.comparisons)

    def facts(self) -> dict[str, Any]:
        return {"table": self.table, "scores": self.scores, "comparisons": self.comparisons}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"forecasts": self.forecasts, "scores": self.scores}

    def failures(self) -> Mapping[str, str]:
        return self.untested

    @property
    def _next_day(self) -> pd.DataFrame:
        return self.forecasts[self.forecasts["horizon"] == 1]
