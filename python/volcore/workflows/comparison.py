"""The result of a contest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from volcore.errors import InputError
from volcore.evaluation.breaches import backtest_risk, summarise_backtests
from volcore.evaluation.losses import Losses, common_losses
from volcore.evaluation.table import FALLBACK, IN_SAMPLE, Block, forecast_table
from volcore.evaluation.verdict import score, score_years, verdict, winner
from volcore.evaluation.walk_forward import FailedFit
from volcore.report import contest
from volcore.report.document import Document
from volcore.workflows.result import Result
from volcore.workflows.task import Task


@dataclass(frozen=True)
class Run:
    """One model's part in a contest. Supplied forecasts have no fits and no time."""

    model: str
    blocks: Sequence[Block]
    failed_fits: Sequence[FailedFit] = ()
    refit_every: int | None = None
    seconds: float | None = None

    def count(self, status: int) -> int:
        return sum(int(np.sum(block.status == status)) for block in self.blocks)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """`scores` has a row per horizon and model; `by_year` and `by_series` break it down.

    `forecasts` is the forecast table. With risk, `risk` has every day's value at risk, and
    `risk_backtests` its tests.
    """

    scores: pd.DataFrame
    risk: pd.DataFrame | None
    notes: list[str]
    settings: dict[str, Any]
    _task: Task
    _runs: Sequence[Run]
    _losses: Sequence[Losses]
    _baselines: Mapping[int, str]

    @classmethod
    def of(
        cls,
        task: Task,
        runs: Sequence[Run],
        baseline: str | None,
        risk: pd.DataFrame | None,
        notes: Sequence[str],
        settings: Mapping[str, Any],
    ) -> Comparison:
        """At each horizon the baseline is `baseline`, or else the first model that is scored."""
        blocks = [block for run in runs for block in run.blocks]
        found = [common_losses(blocks, horizon) for horizon in task.target.horizons if blocks]
        losses = [each for each in found if each]
        if not losses:
            raise InputError(
                "There is nothing to score: no day has an outcome above 0 and an out-of-sample "
                f"forecast from every model. {' '.join(notes)}".strip()
            )
        baselines: dict[int, Any] = {}
        for each in losses:
            scored = each.by_date["qlike"].columns
            baselines[each.horizon] = baseline if baseline in scored else scored[0]
        scores = [score(each, baselines[each.horizon], settings["seed"]) for each in losses]
        models = [run.model for run in runs]
        settings = {
            **task.settings(),
            "models": models,
            "baseline": baseline or models[0],
            **settings,
        }
        notes = [*notes, *_notes(task, runs, losses)]
        table = pd.concat(scores, ignore_index=True)
        return cls(table, risk, notes, settings, task, runs, losses, baselines)

    @property
    def verdict(self) -> str:
        return verdict(self.scores)

    @property
    def winners(self) -> dict[int, str | None]:
        """By horizon: the one model in the 90% confidence set, or None if there are several."""
        return {int(horizon): winner(rows) for horizon, rows in self.scores.groupby("horizon")}

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        table = forecast_table([block for run in self._runs for block in run.blocks])
        given = table["forecast"].notna()  # supplied forecasts may skip days
        return table if given.all() else table[given].reset_index(drop=True)

    @property
    def by_series(self) -> pd.DataFrame:
        tables = {each.horizon: each.by_series for each in self._losses}
        return pd.concat(tables, names=["horizon"]).reset_index(level=0).reset_index(drop=True)

    @property
    def by_year(self) -> pd.DataFrame:
        years = [score_years(each, self._baselines[each.horizon]) for each in self._losses]
        return pd.concat(years, ignore_index=True)

    @property
    def failed_fits(self) -> pd.DataFrame:
        fits = [vars(fit) for run in self._runs for fit in run.failed_fits]
        return pd.DataFrame(fits, columns=["series", "model", "cutoff", "reason"])

    @property
    def runs(self) -> pd.DataFrame:
        """Per model: the days between refits, the failed fits, and the seconds that it took."""
        rows = [(r.model, r.refit_every, len(r.failed_fits), r.seconds) for r in self._runs]
        table = pd.DataFrame(rows, columns=["model", "refit_every", "failed_fits", "seconds"])
        return table.astype({"refit_every": "Int64", "seconds": float})

    @cached_property
    def risk_backtests(self) -> pd.DataFrame | None:
        return None if self.risk is None else backtest_risk(self.risk)

    @property
    def risk_summary(self) -> pd.DataFrame | None:
        tests = self.risk_backtests
        return None if tests is None or tests.empty else summarise_backtests(tests)

    def document(self) -> Document:
        daily = {each.horizon: each.by_date["qlike"] for each in self._losses}
        dates, series = daily[self._losses[0].horizon].index, self.by_series["series"].nunique()
        train_days = self.settings["train_days"]
        body = [
            f"Target: {self._task.describe_target()}.\n"
            f"Origins {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}. Each fit sees "
            f"{f'up to {train_days:,} days' if train_days else 'every day so far'}.",
            *contest.score_tables(self.scores, self._baselines, self._task.target.level),
            contest.year_table(self.by_year, self._baselines),
            contest.run_table(self.runs),
        ]
        if self.risk is not None:
            body += contest.risk_tables(self.risk_summary, self.risk["level"].iloc[0])
        source = self._task.source and f" of {self._task.source}"
        return Document(
            f"Walk-forward contest on {series} series{source}",
            [*body, "\n".join(self.notes)],
            self.verdict,
            contest.charts(self.scores, daily, self._baselines),
        )

    def facts(self) -> dict[str, Any]:
        runs = self.runs
        return {
            "verdict": self.verdict,
            "winners": self.winners,
            "scores": self.scores,
            "by_year": self.by_year,
            "fits": runs.drop(columns="seconds"),
            "seconds": runs.set_index("model")["seconds"],
            **({} if self.risk is None else {"risk": self.risk_summary}),
            "notes": self.notes,
            "settings": self.settings,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ["forecasts", "scores", "by_year", "by_series", "failed_fits"]
        names += [] if self.risk is None else ["risk", "risk_backtests"]
        return {name: getattr(self, name) for name in names}

    def failures(self) -> Mapping[str, str]:
        return self._task.failures


def _notes(task: Task, runs: Sequence[Run], losses: Sequence[Losses]) -> Iterator[str]:
    """What a reader must know about the days and models that the scores leave out."""
    for run in runs:
        absent = [each.horizon for each in losses if run.model not in each.by_date["qlike"]]
        if absent:
            days = ", ".join(map(str, absent))
            yield f"{run.model} is not scored at horizon {days}: it has no forecast out of sample."
        elif run.count(IN_SAMPLE):
            yield f"Origins on which {run.model} is in sample are scored for no model."
        if run.failed_fits:
            yield (
                f"{run.model}: {len(run.failed_fits):,} of its fits failed, and no-change stood in "
                f"on {run.count(FALLBACK):,} days. The first: {run.failed_fits[0].reason}"
            )
    if empty := sorted(set(task.target.horizons) - {each.horizon for each in losses}):
        yield f"No day can be scored at horizon {', '.join(map(str, empty))}."
    scored = {name for each in losses for name in each.by_series["series"]}
    if idle := [h.name for h in task.histories if h.name not in scored | set(task.failures)]:
        more = f" and {len(idle) - 5} more" * (len(idle) > 5)
        yield f"No day can be scored for {', '.join(idle[:5])}{more}."
