"""The NPRVM study: NPRVM beside Simple and NPRVM+Simple."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.panel import Panel
from volcore.engine.executors import Jobs
from volcore.models.target import Target
from volcore.report.document import Document, laid_out
from volcore.report.result import Result
from volcore.report.trades import BLOCK_TESTS, totals_chart
from volcore.scoring.payoffs import block_scores, block_test
from volcore.scoring.verdicts import skill_verdict, too_few_days
from volcore.studies.nprvm.design import Design
from volcore.studies.nprvm.protocol import block_length, run_protocol
from volcore.studies.nprvm.report import POINTS, nprvm_lines, vector_counts, vectors_chart
from volcore.studies.nprvm.strategies import resolve
from volcore.trading.market import Market
from volcore.trading.signals import positions_from


@dataclass(frozen=True, repr=False)
class NprvmStudy(Result):
    """`scores` has a row per strategy, `payoffs` a row per test day, `windows` a row per refit."""

    series: str
    scores: pd.DataFrame
    payoffs: pd.DataFrame
    windows: pd.DataFrame
    forecasts: pd.DataFrame
    tomorrow: Mapping[str, Any]

    @property
    def rival(self) -> str:
        """What NPRVM must beat. Historical volatility is largely known a day ahead."""
        return "known-returns" if "known-returns" in self.payoffs else "simple"

    @property
    def verdict(self) -> str:
        block, lead = self.settings["block"], self.payoffs["nprvm"] - self.payoffs[self.rival]
        own, paired = self.scores["p_value"]["nprvm"], block_test(lead.to_numpy(), block).p_value
        return too_few_days(len(lead), block) or skill_verdict(own, self.rival, paired)

    def facts(self) -> Mapping[str, Any]:
        return {
            "series": self.series,
            "test_days": len(self.payoffs),
            "payoff_unit": "volatility points",
            "strategies": self.scores.reset_index(),
            "vectors": vector_counts(self.windows["vectors"]),
            "tomorrow": self.tomorrow,
        }

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {
            "forecasts": self.forecasts,
            "payoffs": self.payoffs.reset_index(),
            "windows": self.windows.reset_index(),
        }

    def document(self) -> Document:
        settings, days, vectors = self.settings, self.payoffs.index, self.windows["vectors"]
        measure = "the volatility series as given"
        notes = (
            "Payoff is in volatility points a day, not money. Each p is one-sided, from a t-test "
            f"on the means of {settings['block']}-day blocks."
        )
        if self.rival == "known-returns":
            measure = f"{settings['window']}-day historical volatility"
            notes += (
                " known-returns only works out which return leaves the window, so skill means "
                "beating it."
            )
        layout = {
            "strategy": ("strategy", ""),
            "accuracy": ("right", ".1%"),
            "mean_payoff": ("mean payoff", "+.4f"),
            **BLOCK_TESTS,
        }
        body = (
            f"{len(days):,} test days from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}, "
            f"in {len(vectors):,} windows.",
            laid_out(self.scores.reset_index(), layout),
            notes,
            nprvm_lines(vectors, self.tomorrow, settings["train"]),
        )
        payoffs = totals_chart(self.payoffs.cumsum(), "Cumulative payoff", "volatility points")
        title = f"NPRVM on {self.series}: {measure}"
        return Document(title, body, self.verdict, [payoffs, vectors_chart(vectors)])


def run_study(
    panel: Panel, design: Design, window: int, block: int | None, jobs: Jobs
) -> NprvmStudy:
    """On the panel's one series, with payoffs in volatility points."""
    (history,) = panel.histories()
    market = Market(history, Target("change", window=window), panel.source)
    block = block_length(block, market)
    points = POINTS * market.target.outcomes(history)[:, 0]
    lineup = resolve(["study"], market)
    run = run_protocol(market, lineup, design, lambda side, rows: side * points[rows], jobs)

    moves = points[run.origins[:-1]]
    calls = {name: positions_from(chosen.forecasts) for name, chosen in run.choices.items()}
    positions = pd.DataFrame(calls, run.dates)[:-1]
    positions[market.in_hindsight[run.origins[:-1]]] = 0
    payoffs = positions.mul(moves, axis=0)
    right = positions.eq(np.where(moves > 0, 1, -1), axis=0).sum() / (positions != 0).sum()
    scores = pd.DataFrame({"accuracy": right, "mean_payoff": payoffs.mean()})
    return NprvmStudy(
        history.name,
        scores.join(block_scores(payoffs, block)).rename_axis("strategy"),
        payoffs,
        run.windows(),
        run.forecasts(),
        run.tomorrow(),
        settings=run.settings() | {"kind": panel.kind, "block": block},
        reading=panel.reading,
    )
