"""What is kept of a contest once each heat has been scored."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from volcore.evaluation.breaches import backtest_risk
from volcore.evaluation.contest import Contest, Heat, Tally
from volcore.evaluation.losses import Losses, common_losses, merged_losses
from volcore.evaluation.tasks import Jobs

#: A contest with more forecasts than this (some 600 MB) keeps none, and makes them again on demand.
KEPT_FORECASTS = 20_000_000


@dataclass(frozen=True)
class Standings:
    """`losses` has an entry for each horizon that could be scored."""

    contest: Contest
    tallies: dict[str, Tally]
    losses: list[Losses]
    risk_backtests: pd.DataFrame | None
    _kept: list[Heat] | None
    _threads: int | None

    @classmethod
    def of(cls, contest: Contest, jobs: Jobs) -> "Standings":
        tallies, backtests, forecasts = contest.blank_tallies(), [], 0
        parts: dict[int, list[Losses]] = {horizon: [] for horizon in contest.horizons}
        kept: list[Heat] | None = []
        for heat in contest.heats(jobs, tallies):
            for horizon, found in parts.items():
                found += filter(None, [common_losses(heat.blocks, horizon)])
            if heat.risk is not None:
                backtests.append(backtest_risk(heat.risk))
            forecasts += sum(block.forecast.value.size for block in heat.blocks)
            kept = [*kept, heat] if kept is not None and forecasts <= KEPT_FORECASTS else None
        losses = [merged_losses(found) for found in parts.values() if found]
        tests = _on_common_series(pd.concat(backtests, ignore_index=True)) if backtests else None
        return cls(contest, tallies, losses, tests, kept, jobs if isinstance(jobs, int) else None)

    def heats(self) -> Iterable[Heat]:
        if self._kept is not None:
            return self._kept
        return self.contest.heats(self._threads, self.contest.blank_tallies())


def _on_common_series(backtests: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the series of any heat in which a model had nothing to test."""
    if backtests.empty:
        return backtests
    own = backtests.groupby(["horizon", "series"])["model"].transform("size")
    everyone = backtests.groupby("horizon")["model"].transform("nunique")
    return backtests[own == everyone].reset_index(drop=True)
