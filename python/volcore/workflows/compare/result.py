"""The result of a contest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from volcore.engine.archive import Archive
from volcore.engine.problem import Problem
from volcore.engine.table import forecast_table
from volcore.engine.walk import FailedFit
from volcore.report import contest
from volcore.report.document import Document
from volcore.report.result import Result, Tables
from volcore.risk.breaches import backtest_risk, summarise_backtests
from volcore.scoring.choice import Standing, choose, contest_verdict, margins, standing
from volcore.scoring.erratic import episodes, erratic_days
from volcore.scoring.losses import Losses
from volcore.scoring.ranking import score, score_years, winner

_NOISE_CAVEAT = (
    "On this target a gain over known-returns is no proof of skill: models beat it on pure noise, "
    "by smoothing more. The forward target is the test of skill."
)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """`scores` has a row per horizon and model; `by_year` and `by_series` break it down.

    `choice` is the model to use, `standings` how sure that is, and `margins` its gain over each
    rival. `erratic_days` has the dates that undid each erratic model.

    `forecasts` is the forecast table, and `runs` has each model's days between refits, failed fits
    and seconds. With risk, `risk` has every day's value at risk, and `risk_backtests` its tests.
    """

    runs: pd.DataFrame
    notes: list[str]
    _problem: Problem
    _losses: Sequence[Losses]
    _failed_fits: Sequence[FailedFit]
    _archive: Archive

    @property
    def verdict(self) -> str:
        verdict = contest_verdict(
            self.scores, self._baselines, self._episodes, self._problem.period
        )
        return f"{verdict}\n{_NOISE_CAVEAT}" if self._problem.is_trailing else verdict

    @property
    def choice(self) -> str:
        """The model with the lowest loss over the horizons."""
        return choose(self.scores)

    @property
    def standings(self) -> dict[int, Standing]:
        """By horizon, whether the choice is the `clear` best, `open`, `beaten` or `untested`."""
        scores, choice = self.scores, self.choice
        return {h: standing(scores[scores["horizon"] == h], choice) for h in self._baselines}

    @cached_property
    def margins(self) -> pd.DataFrame:
        choice = self.choice
        return pd.concat([margins(each, choice) for each in self._losses], ignore_index=True)

    @cached_property
    def erratic_days(self) -> pd.DataFrame:
        return erratic_days(self._losses, self._archive.blocks())

    @property
    def winners(self) -> dict[int, str | None]:
        """By horizon: the one model in the 90% confidence set, or None if there are several."""
        scores = self.scores
        return {h: winner(scores[scores["horizon"] == h]) for h in self._baselines}

    @cached_property
    def scores(self) -> pd.DataFrame:
        seed = self.settings["seed"]
        tables = [score(each, self._baselines[each.horizon], seed) for each in self._losses]
        scores = pd.concat(tables, ignore_index=True)
        if self._problem.is_trailing:
            scores["overlap"] = (1 - scores["horizon"] / self._problem.target.window).clip(lower=0)
        return scores

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        return _stacked(self._forecast_tables())

    @cached_property
    def risk(self) -> pd.DataFrame | None:
        return _stacked(self._archive.risks()) if self.settings["risk_level"] else None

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
        fits = [vars(fit) for fit in self._failed_fits]
        return pd.DataFrame(fits, columns=["series", "model", "cutoff", "reason"])

    @cached_property
    def risk_backtests(self) -> pd.DataFrame | None:
        return backtest_risk(self._archive.risks()) if self.settings["risk_level"] else None

    @property
    def risk_summary(self) -> pd.DataFrame | None:
        tests = self.risk_backtests
        return None if tests is None or tests.empty else summarise_backtests(tests)

    def document(self) -> Document:
        problem, period = self._problem, self._problem.period
        daily = {each.horizon: each.by_date["qlike"] for each in self._losses}
        dates, train_days = self._losses[0].counts.index, self.settings["train_days"]
        seen = f"up to {train_days:,} {period}s" if train_days else f"every {period} so far"
        series = self.by_series["series"].nunique()
        *shorter, longest = self._baselines
        years = partial(contest.year_tables, self.by_year, self._baselines, period)
        body = [
            f"Target: {problem.describe_target()}.\n"
            f"Origins {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}. Each fit sees {seen}.",
            *contest.score_tables(self.scores, self._baselines, problem.target.level, period),
            *contest.margin_table(self.margins, self.choice, period, series > 1),
            *contest.episode_table(self._episodes, period),
            *years(longest),
            contest.run_table(self.runs),
        ]
        if risk_level := self.settings["risk_level"]:
            body += contest.risk_tables(self.risk_summary, risk_level, period)
        title = f"Walk-forward contest on {series} series"
        return Document(
            f"{title} of {problem.source}" if problem.source else title,
            [*body, "\n".join(self.notes)],
            self.verdict,
            contest.charts(self.scores, daily, self._baselines, period),
            [table for horizon in shorter for table in years(horizon)],
        )

    def facts(self) -> dict[str, Any]:
        facts = {
            "choice": self.choice,
            "standings": self.standings,
            "winners": self.winners,
            "scores": self.scores,
            "margins": self.margins,
            "erratic_episodes": self._episodes,
            "by_year": self.by_year,
            "fits": self.runs.drop(columns="seconds"),
            "seconds": self.runs.set_index("model")["seconds"],
            "notes": self.notes,
        }
        return facts if self.risk_backtests is None else facts | {"risk": self.risk_summary}

    def tables(self) -> Tables:
        names = ["scores", "margins", "by_year", "by_series", "erratic_days", "failed_fits"]
        tables = {"forecasts": self._forecast_tables()} | {n: getattr(self, n) for n in names}
        if self.risk_backtests is not None:
            tables |= {"risk": self._archive.risks(), "risk_backtests": self.risk_backtests}
        return tables

    def failures(self) -> Mapping[str, str]:
        return self._problem.failures

    @cached_property
    def _baselines(self) -> dict[int, str]:
        """By horizon: the one asked for if it is scored there, or else the first that is."""
        asked, baselines = self.settings["baseline"], {}
        for each in self._losses:
            baselines[each.horizon] = asked if asked in each.models else each.models[0]
        return baselines

    @cached_property
    def _episodes(self) -> pd.DataFrame:
        return episodes(self.erratic_days)

    def _forecast_tables(self) -> Iterator[pd.DataFrame]:
        for blocks in self._archive.blocks():
            table = forecast_table(blocks, self._archive.with_events)
            given = table["forecast"].notna()  # supplied forecasts may skip days
            yield table if given.all() else table[given]


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    return table.astype({"series": "category", "model": "category"})
