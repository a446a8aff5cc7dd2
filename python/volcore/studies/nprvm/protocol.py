"""The NPRVM study's protocol: fit, pick by validation payoff, call the test days, and shift."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Integers
from volcore.engine.executors import Jobs
from volcore.engine.statuses import CHECK, FALLBACK, IN_SAMPLE, STALE, row_statuses
from volcore.engine.table import Block, forecast_table
from volcore.errors import InputError, require_days
from volcore.models.protocol import Forecast
from volcore.models.target import Target
from volcore.scoring.payoffs import DEFAULT_BLOCK
from volcore.studies.nprvm.design import Design
from volcore.studies.nprvm.selection import Choices, Payoff, choose
from volcore.studies.nprvm.sliding import daily_candidates, forecast_candidates
from volcore.studies.nprvm.strategies import (
    Learner,
    Lineup,
    Rules,
    Strategy,
    training_end,
)
from volcore.trading.market import Market
from volcore.trading.signals import FLAT, positions_from
from volcore.wording import span

_STUDY_BLOCKS = {"dax": 60}  # the one market for which the study chose another length


@dataclass(frozen=True)
class ProtocolRun:
    """What each strategy called from each of the rows `origins`, the last of which is today."""

    market: Market
    design: Design
    strategies: Mapping[str, Strategy]  # the table that the names in `choices` refer to
    origins: Integers
    choices: Mapping[str, Choices]
    notes: Sequence[str]

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.market.history.dates[self.origins], name="origin")

    @property
    def chosen_on(self) -> Integers:
        """For each origin, the row on which its window's choices were made."""
        return self.origins - np.arange(len(self.origins)) % self.design.test

    def covered(self, name: str) -> Flags:
        """The origins that a strategy is scored on: for a rule, its first call to its last."""
        called = ~np.isnan(self.choices[name].forecasts)
        if not isinstance(self.strategies.get(name), Rules):
            return np.ones_like(called)
        return np.maximum.accumulate(called) & np.maximum.accumulate(called[::-1])[::-1]

    def settings(self) -> dict[str, Any]:
        history, design = self.market.history, self.design
        return asdict(design) | {
            "widths": design.nprvm_widths,
            "lookback": design.lookback,
            "window": self.market.target.window,
            "periods_per_year": history.periods_per_year,
        }

    def windows(self) -> pd.DataFrame:
        """A row per window: each strategy's choice, and how many vectors NPRVM's kept."""
        columns: dict[str, Sequence[Any]] = {}
        for name, chosen in self.choices.items():
            if chosen.labels:
                columns[name] = chosen.labels
            if name == "nprvm":
                columns["vectors"] = chosen.sizes
        return pd.DataFrame(columns, self.dates[:: self.design.test])

    def forecasts(self) -> pd.DataFrame:
        """The forecast table. A day without a model forecasts no change, and is flagged.

        A choice to stay out is no forecast, and a change from or to a day with no quote is unknown.
        """
        table = forecast_table([self._block(*item) for item in self.choices.items()])
        stale = pd.DatetimeIndex(self.market.history.dates[self.market.is_stale])
        is_unknown = table["origin"].isin(stale) | table["target_date"].isin(stale)
        return table.assign(actual=table["actual"].mask(is_unknown))

    def tomorrow(self) -> dict[str, Any]:
        """NPRVM's call. There is none unless the last day was quoted."""
        history, change = self.market.history, self.choices["nprvm"].forecasts[-1]
        volatility, is_stale = self.market.target.current(history)[-1], self.market.is_stale
        if is_stale[-1]:
            volatility = change = np.nan
        return {
            "origin": pd.Timestamp(history.dates[-1]),
            "last_quoted": pd.Timestamp(history.dates[~is_stale][-1]),
            "volatility": volatility,
            "change": change,
            "forecast": np.maximum(volatility + change, 0),
            "position": {1: "buy", -1: "sell", 0: None}[int(positions_from(change))],
        }

    def _block(self, name: str, chosen: Choices) -> Block:
        history, target, values = self.market.history, self.market.target, chosen.forecasts
        strategy = self.strategies.get(name)
        status = np.where(np.isnan(values), FALLBACK, row_statuses(history)[self.origins])
        status[self.market.in_hindsight[self.origins]] = CHECK
        status[self.market.is_stale[self.origins]] = STALE
        if until := training_end(strategy):
            status[history.dates[self.origins] < until] = IN_SAMPLE
        if not (strategy and strategy.gives_change):
            target, values = Target("direction", window=target.window), positions_from(values)
        is_blank = (chosen.forecasts == FLAT) | self.market.is_stale[self.origins]
        forecast = Forecast(np.where(is_blank, np.nan, np.nan_to_num(values))[:, None])
        return Block(history, name, target, self.origins[0], forecast, status)


def block_length(asked: int | None, market: Market) -> int:
    if asked is not None and asked < 1:
        raise InputError(f"block must be at least 1, not {asked}.")
    require_days("block", asked or 0)
    return asked or _STUDY_BLOCKS.get(market.source, DEFAULT_BLOCK)


def run_protocol(
    market: Market,
    lineup: Lineup,
    design: Design,
    payoff: Payoff,
    jobs: Jobs,
    delay: int = 0,
) -> ProtocolRun:
    """All strategies get the same test days. Fixed rules alone start once they warm up."""
    history, target = market.history, market.target
    strategies, entries = lineup.strategies, lineup.entries
    rules = {name: entry for name, entry in entries.items() if isinstance(entry, Rules)}
    calls = {name: [call(market) for call in entry.calls] for name, entry in rules.items()}
    fixed = {name: calls[name][0] for name in strategies if len(calls.get(name, ())) == 1}
    chosen = {name: parts for name, parts in strategies.items() if name not in fixed}

    if chosen or (market.straddles and market.straddles.modelled):
        first = design.first_test_origin(history, target)
    else:
        starts = [int(np.isnan(call).argmin()) for call in fixed.values()]
        first = max(start for start in starts if start <= min(starts) + target.window)
    _require_days(market, design, first + delay + 2)
    origins = np.arange(first, len(history))
    choices = {name: Choices(call[first:]) for name, call in fixed.items()}

    if chosen:
        learners = {n: e.families(design) for n, e in entries.items() if isinstance(e, Learner)}
        candidates = forecast_candidates(learners, history, target, design, jobs)
        labels: dict[str, Sequence[str]] = {
            name: [label for family in families for label in family.labels]
            for name, families in learners.items()
        }
        validation = design.validation_origins(history, target)
        for name, entry in rules.items():
            days = design.validation + design.test
            candidates[name] = daily_candidates(calls[name], validation[:, 0], days)
            labels[name] = entry.labels
        choices |= choose(chosen, candidates, labels, payoff, validation, len(origins))
    choices = {name: choices[name] for name in strategies}
    return ProtocolRun(market, design, entries, origins, choices, lineup.notes)


def _require_days(market: Market, design: Design, rows: int) -> None:
    history = market.history
    if rows <= len(history):
        return
    extra = history.kind == "returns"  # the price before the first return
    shortage = (
        f"{history.name} has {span(len(history) + extra)}, and the protocol needs {rows + extra:,}"
    )
    if rows < design.train + design.validation:
        raise InputError(f"{shortage}.")
    advice = "Give more data, or lower --train and --validation."
    if market.straddles and not market.straddles.modelled:
        advice += " Fixed rules need neither: --strategies always-sell,always-buy,copy,reverse"
    raise InputError(
        f"{shortage}: {design.train:,} to train, {design.validation:,} to validate, one to test, "
        f"and the rest to form the first input. {advice}"
    )
