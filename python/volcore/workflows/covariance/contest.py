"""`compare-covariance`: a walk-forward contest between forecasts of covariance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.readers.frames import Data, as_panel
from volcore.data.reading import listed
from volcore.engine.executors import Jobs
from volcore.engine.problem import TRAIN_DAYS, Knowledge, Problem, aim_at, pose
from volcore.engine.schedule import first_day
from volcore.engine.statuses import IN_SAMPLE
from volcore.errors import InputError
from volcore.models import registry
from volcore.report import covariances
from volcore.report.document import Document
from volcore.report.result import Result
from volcore.risk.covariance import rivals
from volcore.risk.covariance.rivals import ContestOrigin
from volcore.risk.covariance.scores import MEASURES, measures, score
from volcore.risk.joint import JointReturns
from volcore.risk.nightly import nightly_forecasts
from volcore.wording import in_words, span

MAX_SERIES = 1000
_JOINING_DAYS, _TEST_DAYS, _QUIET_DAYS = 250, 2520, 10


@dataclass(frozen=True, repr=False, eq=False)
class CovarianceComparison(Result):
    """`scores` has a row per model, and `losses` the measures behind it at each origin."""

    scores: pd.DataFrame
    losses: pd.DataFrame
    _problem: Problem

    @property
    def verdict(self) -> str:
        scores = self.scores
        best, calmest = scores["model"].iloc[0], scores.set_index("model")["volatility"].idxmin()
        if len(scores) == 1:
            return f"{best} has no rival."
        if scores["mcs_p"].isna().any():
            evidence = "on too few origins to test"
        elif others := [name for name in scores["model"][scores["in_mcs"]] if name != best]:
            evidence = f"but cannot be told from {in_words(others)}"
        else:
            evidence = "and is alone in the 90% confidence set"
        return f"{best} has the lowest loss, {evidence}. {calmest} gives the calmest portfolio."

    def document(self) -> Document:
        origins, baseline = self.losses["origin"], self.settings["models"][0]
        ahead = span(self.settings["horizon"], self._problem.period)
        body = [
            f"{origins.nunique():,} origins from {origins.min():%Y-%m-%d} to "
            f"{origins.max():%Y-%m-%d}, each scored on the returns of the next {ahead}.",
            *covariances.score_table(self.scores, baseline),
        ]
        title = f"Covariance contest on up to {self.losses['series'].max():,} series"
        return Document(title, body, self.verdict, [covariances.loss_chart(self.losses, baseline)])

    def facts(self) -> dict[str, Any]:
        return {"scores": self.scores}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scores": self.scores, "losses": self.losses}

    def failures(self) -> Mapping[str, str]:
        return self._problem.failures


def compare_covariance(
    data: Data,
    models: str | Sequence[str | Path] | None = None,
    horizon: int = 5,
    *,
    test_start: str | date | np.datetime64 | None = None,
    seed: int = 0,
    jobs: Jobs = None,
) -> CovarianceComparison:
    """Forecast the covariance every `horizon` days since `test_start`, and say which to trust.

    `models` holds the rivals `ewma-125`, `ledoit-wolf` and `dcc`, and any model of volatility,
    which stands for `covariance` on its forecasts. The first is the baseline.
    """
    panel = as_panel(data)
    problem = pose(panel, aim_at(panel, "forward", [horizon], "returns"), Knowledge())
    if not 2 <= len(problem.histories) <= MAX_SERIES:
        raise InputError(f"A covariance contest takes 2 to {MAX_SERIES:,} series.")
    joint = JointReturns.of(problem.histories)
    origins = _origins(joint, horizon, test_start)
    if models is None:
        default = registry.default_model(problem.histories, problem.target, has_inputs=False)
        models = [default, *rivals.PLAIN, rivals.DCC]
    names = list(dict.fromkeys(map(str, models.split(",") if isinstance(models, str) else models)))
    entrants = {name: _entrant(name, problem, joint, origins, seed, jobs) for name in names}
    by_origin = {}
    for name, matrices in entrants.items():
        rows = []
        for origin, matrix in zip(origins, matrices, strict=True):
            later = joint.values[origin.day + 1 : origin.day + 1 + horizon, origin.series]
            figures = measures(matrix, np.nan_to_num(later))
            rows.append((name, joint.dates[origin.day], len(matrix), *figures))
        by_origin[name] = pd.DataFrame(rows, columns=["model", "origin", "series", *MEASURES])
    settings = {"source": problem.source, "models": names, "horizon": horizon}
    return CovarianceComparison(
        score(by_origin, joint.periods_per_year, seed),
        pd.concat(by_origin.values(), ignore_index=True),
        problem,
        settings=settings | {"test_start": joint.dates[origins[0].day], "seed": seed},
        reading=problem.reading,
    )


def _origins(joint: JointReturns, horizon: int, test_start: Any) -> list[ContestOrigin]:
    """A series takes part once it has a year of returns, and while its price moves."""
    days = len(joint.dates)
    first = (
        max(days // 2, days - _TEST_DAYS)
        if test_start is None
        else first_day(joint.dates, test_start)
    )
    counts, origins = np.cumsum(~np.isnan(joint.values), axis=0), []
    for day in range(max(first, _QUIET_DAYS), days - horizon, horizon):
        moves = (np.abs(joint.values[day + 1 - _QUIET_DAYS : day + 1]) > 0).any(axis=0)
        if (series := (counts[day] >= _JOINING_DAYS) & moves).sum() > 1:
            origins.append(ContestOrigin(day, series))
    if not origins:
        raise InputError(f"No origin has two series with {_JOINING_DAYS} returns, and an outcome.")
    return origins


def _entrant(
    name: str,
    problem: Problem,
    joint: JointReturns,
    origins: list[ContestOrigin],
    seed: int,
    jobs: Jobs,
) -> Iterator[Floats]:
    if name in rivals.PLAIN:
        return rivals.PLAIN[name](joint, origins)
    [horizon], series = problem.target.horizons, [history.name for history in problem.histories]
    if name == rivals.DCC:
        target = replace(problem.target, horizons=tuple(sorted({1, horizon})))
        dates = joint.dates[max(origins[0].day - rivals.DCC_DAYS, 0) :]
        margins = replace(problem, target=target)
        blocks, _ = nightly_forecasts(
            margins, rivals.DCC_MARGINS, series, dates, TRAIN_DAYS, seed, jobs
        )
        return rivals.dcc(joint, origins, blocks, horizon)
    dates = joint.dates[origins[0].day :]
    blocks, _ = nightly_forecasts(problem, name, series, dates, TRAIN_DAYS, seed, jobs)
    if seen := [block.history.name for block in blocks if IN_SAMPLE in block.status]:
        raise InputError(
            f"{name} was trained on the first test days of {listed(seen)}. Start later."
        )
    return rivals.structured(joint, origins, blocks, horizon)
