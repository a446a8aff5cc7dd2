"""The NPRVM study: NPRVM beside Simple and NPRVM+Simple."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.frames import as_panel
from volcore.evaluation.blocks import block_test
from volcore.evaluation.tasks import Jobs
from volcore.report import study as report
from volcore.report.document import Document
from volcore.trading.performance import block_scores
from volcore.workflows.backtest import Backtest, backtest
from volcore.workflows.market import unpriced_market
from volcore.workflows.protocol import block_length, run_protocol
from volcore.workflows.result import Result
from volcore.workflows.strategies import Design


@dataclass(frozen=True, repr=False)
class Study(Result):
    """`scores` has a row per strategy, `payoffs` a row per test day, `windows` a row per refit."""

    series: str
    settings: Mapping[str, Any]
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
        own, paired = (
            self.scores.loc["nprvm", "p_value"],
            block_test(lead.to_numpy(), block).p_value,
        )
        return report.too_few_days(len(lead), block) or report.verdict(own, self.rival, paired)

    def facts(self) -> Mapping[str, Any]:
        return {
            "series": self.series,
            "settings": self.settings,
            "test_days": len(self.payoffs),
            "payoff_unit": "volatility points",
            "strategies": self.scores.reset_index(),
            "vectors": report.vector_counts(self.windows["vectors"]),
            "tomorrow": self.tomorrow,
            "verdict": self.verdict,
        }

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {
            "forecasts": self.forecasts,
            "payoffs": self.payoffs.reset_index(),
            "windows": self.windows.reset_index(),
        }

    def document(self) -> Document:
        return report.study_document(self.facts(), self.payoffs, self.windows["vectors"])


def fit_nprvm(
    data: Any = None,
    *,
    window: int = 21,
    block: int | None = None,
    jobs: Jobs = None,
    **settings: Any,
) -> Study | Backtest:
    """Run the study on one series: prices or returns, or a panel of `kind="volatility"`.

    `settings` may hold `train`, `validation`, `test`, `dimension`, `embedding_delay`, `cuts` and
    `widths` (values of s² for inputs of unit variance). `block` is the length in days of the blocks
    that the significance tests average over. Payoff is in volatility points. With any of
    `backtest`'s keywords for prices or trading it is money, and the result is a `Backtest`.
    """
    if set(settings) - {setting.name for setting in fields(Design)}:
        return backtest(data, strategies="study", window=window, block=block, jobs=jobs, **settings)
    panel = as_panel(data)
    market = unpriced_market(panel, window)
    block = block_length(block, market)
    changes = market.target.outcomes(market.history)[:, 0]
    points = report.POINTS * changes
    run = run_protocol(
        market, ["study"], Design(**settings), lambda side, rows: side * points[rows], jobs
    )

    rows = run.origins[:-1]
    positions = pd.DataFrame({name: r.positions for name, r in run.records.items()}, run.dates)[:-1]
    payoffs = positions.mul(points[rows], axis=0)
    right = positions.eq(np.where(changes[rows] > 0, 1, -1), axis=0).sum() / (positions != 0).sum()
    scores = pd.DataFrame({"accuracy": right, "mean_payoff": payoffs.mean()})
    return Study(
        market.history.name,
        run.settings() | {"kind": panel.kind, "block": block},
        scores.join(block_scores(payoffs, block)).rename_axis("strategy"),
        payoffs,
        run.windows(),
        run.forecasts(),
        run.tomorrow("nprvm"),
    )
