"""The result of a contest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from volcore.errors import InputError
from volcore.evaluation.breaches import summarise_backtests
from volcore.evaluation.contest import Tally
from volcore.evaluation.losses import Losses
from volcore.evaluation.standings import Standings
from volcore.evaluation.table import forecast_table
from volcore.evaluation.verdict import score, score_years, verdict, winner
from volcore.report import contest
from volcore.report.document import Document
from volcore.workflows.result import Result, Tables
from volcore.workflows.task import Task


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """`scores` has a row per horizon and model; `by_year` and `by_series` break it down.

    `forecasts` is the forecast table. With risk, `risk` has every day's value at risk, and
    `risk_backtests` its tests.
    """

    scores: pd.DataFrame
    notes: list[str]
    settings: dict[str, Any]
    _task: Task
    _standings: Standings
    _baselines: Mapping[int, str]

    @classmethod
    def of(
        cls,
        task: Task,
        standings: Standings,
        baseline: str | None,
        notes: Sequence[str],
        settings: Mapping[str, Any],
    ) -> Comparison:
        """At each horizon the baseline is `baseline`, or else the first model that is scored."""
        losses = standings.losses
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
        models = list(standings.tallies)
        settings = {
            **task.settings(),
            "models": models,
            "baseline": baseline or models[0],
            **settings,
        }
        notes = [*notes, *_notes(task, standings.tallies, losses)]
        table = pd.concat(scores, ignore_index=True)
        return cls(table, notes, settings, task, standings, baselines)

    @property
    def verdict(self) -> str:
        return verdict(self.scores, self._task.period)

    @property
    def winners(self) -> dict[int, str | None]:
        """By horizon: the one model in the 90% confidence set, or None if there are several."""
        return {int(horizon): winner(rows) for horizon, rows in self.scores.groupby("horizon")}

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        return _stacked(self._forecast_tables())

    @cached_property
    def risk(self) -> pd.DataFrame | None:
        return None if self.risk_backtests is None else _stacked(self._risk_tables())

    @property
    def by_series(self) -> pd.DataFrame:
        tables = {each.horizon: each.by_series for each in self._standings.losses}
        return pd.concat(tables, names=["horizon"]).reset_index(level=0).reset_index(drop=True)

    @property
    def by_year(self) -> pd.DataFrame:
        years = [
            score_years(each, self._baselines[each.horizon]) for each in self._standings.losses
        ]
        return pd.concat(years, ignore_index=True)

    @property
    def failed_fits(self) -> pd.DataFrame:
        fits = [
            vars(fit) for tally in self._standings.tallies.values() for fit in tally.failed_fits
        ]
        return pd.DataFrame(fits, columns=["series", "model", "cutoff", "reason"])

    @property
    def runs(self) -> pd.DataFrame:
        """Per model: the days between refits, the failed fits, and the seconds that it took."""
        rows = [
            (name, tally.refit_every, len(tally.failed_fits), tally.seconds)
            for name, tally in self._standings.tallies.items()
        ]
        table = pd.DataFrame(rows, columns=["model", "refit_every", "failed_fits", "seconds"])
        return table.astype({"refit_every": "Int64", "seconds": float})

    @property
    def risk_backtests(self) -> pd.DataFrame | None:
        return self._standings.risk_backtests

    @property
    def risk_summary(self) -> pd.DataFrame | None:
        tests = self.risk_backtests
        return None if tests is None or tests.empty else summarise_backtests(tests)

    def document(self) -> Document:
        daily = {each.horizon: each.by_date["qlike"] for each in self._standings.losses}
        dates, series = (
            daily[self._standings.losses[0].horizon].index,
            self.by_series["series"].nunique(),
        )
        train_days, period = self.settings["train_days"], self._task.period
        body = [
            f"Target: {self._task.describe_target()}.\n"
            f"Origins {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}. Each fit sees "
            f"{f'up to {train_days:,} {period}s' if train_days else f'every {period} so far'}.",
            *contest.score_tables(self.scores, self._baselines, self._task.target.level, period),
            contest.year_table(self.by_year, self._baselines, period),
            contest.run_table(self.runs),
        ]
        if risk_level := self._standings.contest.risk_level:
            body += contest.risk_tables(self.risk_summary, risk_level, period)
        source = self._task.source and f" of {self._task.source}"
        return Document(
            f"Walk-forward contest on {series} series{source}",
            [*body, "\n".join(self.notes)],
            self.verdict,
            contest.charts(self.scores, daily, self._baselines, period),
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
            **({} if self.risk_backtests is None else {"risk": self.risk_summary}),
            "notes": self.notes,
            "settings": self.settings,
        }

    def tables(self) -> Tables:
        tables = {"forecasts": self._forecast_tables()}
        if self.risk_backtests is not None:
            tables |= {"risk": self._risk_tables(), "risk_backtests": self.risk_backtests}
        names = ["scores", "by_year", "by_series", "failed_fits"]
        return tables | {name: getattr(self, name) for name in names}

    def failures(self) -> Mapping[str, str]:
        return self._task.failures

    def _forecast_tables(self) -> Iterator[pd.DataFrame]:
        for heat in self._standings.heats():
            table = forecast_table(heat.blocks)
            given = table["forecast"].notna()  # supplied forecasts may skip days
            yield table if given.all() else table[given]

    def _risk_tables(self) -> Iterator[pd.DataFrame]:
        yield from (heat.risk for heat in self._standings.heats())


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    return table.astype({"series": "category", "model": "category"})


def _notes(task: Task, tallies: Mapping[str, Tally], losses: Sequence[Losses]) -> Iterator[str]:
    """What a reader must know about the days and models that the scores leave out."""
    for model, tally in tallies.items():
        absent = [each.horizon for each in losses if model not in each.by_date["qlike"]]
        if absent:
            days = ", ".join(map(str, absent))
            yield f"{model} is not scored at horizon {days}: it has no forecast out of sample."
        elif tally.in_sample_days:
            yield (
                f"{model} was trained on the earlier dates, so no model is scored on them. "
                "Leave it out of --models to score the others there."
            )
        if tally.failed_fits:
            yield (
                f"{model}: {len(tally.failed_fits):,} of its fits failed, and no-change stood in "
                f"on {tally.fallback_days:,} days. The first: {tally.failed_fits[0].reason}"
            )
    if empty := sorted(set(task.target.horizons) - {each.horizon for each in losses}):
        yield f"No day can be scored at horizon {', '.join(map(str, empty))}."
    scored = {name for each in losses for name in each.by_series["series"]}
    if idle := [h.name for h in task.histories if h.name not in scored | set(task.failures)]:
        more = f" and {len(idle) - 5} more" * (len(idle) > 5)
        yield f"No day can be scored for {', '.join(idle[:5])}{more}."
