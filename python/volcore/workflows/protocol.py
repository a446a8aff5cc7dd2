"""The NPRVM study's protocol: fit, pick by validation payoff, call the test days, and shift."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Integers
from volcore.errors import InputError
from volcore.evaluation.blocks import DEFAULT_BLOCK, STUDY_BLOCKS
from volcore.evaluation.sliding import daily_candidates, forecast_candidates
from volcore.evaluation.table import FALLBACK, IN_SAMPLE, OK, Block, forecast_table
from volcore.evaluation.tasks import Jobs
from volcore.models.protocol import Forecast
from volcore.models.target import Target
from volcore.report.document import span
from volcore.trading.selection import Payoff
from volcore.trading.strategies import Record, choose
from volcore.workflows.market import Market
from volcore.workflows.strategies import (
    STRATEGIES,
    Design,
    Learner,
    Rules,
    Strategy,
    resolve,
    training_end,
)


@dataclass(frozen=True)
class Run:
    """What each strategy called from each of the rows `origins`, the last of which is today."""

    market: Market
    design: Design
    strategies: Mapping[str, Strategy]  # the table that the records' names refer to
    origins: Integers
    records: Mapping[str, Record]
    notes: Sequence[str]

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.market.history.dates[self.origins], name="origin")

    @property
    def chosen_on(self) -> Integers:
        """For each origin, the row on which its window's choices were made."""
        return self.origins - np.arange(len(self.origins)) % self.design.test

    def in_sample(self, name: str) -> Flags:
        """The origins on which a trained strategy makes no call, having seen what followed."""
        until, dates = training_end(self.strategies.get(name)), self.market.history.dates
        return dates[self.origins] < (until or dates[0])

    def covered(self, name: str) -> Flags:
        """The origins that a strategy is scored on: for a rule, its first call to its last."""
        called = ~np.isnan(self.records[name].forecasts)
        if not isinstance(self.strategies.get(name), Rules):
            return np.ones_like(called)
        return np.maximum.accumulate(called) & np.maximum.accumulate(called[::-1])[::-1]

    def settings(self) -> dict[str, Any]:
        history, design = self.market.history, self.design
        return asdict(design) | {
            "widths": design.nprvm_widths,
            "lookback": design.spans.lookback,
            "window": self.market.target.window,
            "periods_per_year": history.periods_per_year,
        }

    def windows(self) -> pd.DataFrame:
        """A row per window: each strategy's choice, and how many vectors NPRVM's kept."""
        choices = {name: record.choices for name, record in self.records.items() if record.choices}
        windows = pd.DataFrame(choices, self.dates[:: self.design.test])
        if "nprvm" in windows:
            windows.insert(
                windows.columns.get_loc("nprvm") + 1, "vectors", self.records["nprvm"].sizes
            )
        return windows

    def forecasts(self) -> pd.DataFrame:
        """The forecast table. A day without a model forecasts no change, and is flagged."""
        return forecast_table([self._block(*item) for item in self.records.items()])

    def tomorrow(self, strategy: str) -> dict[str, Any]:
        history, change = self.market.history, self.records[strategy].forecasts[-1]
        volatility = self.market.target.current(history)[-1]
        return {
            "origin": pd.Timestamp(history.dates[-1]),
            "volatility": volatility,
            "change": change,
            "forecast": np.maximum(volatility + change, 0),
            "position": None if np.isnan(change) else "buy" if change > 0 else "sell",
        }

    def _block(self, name: str, record: Record) -> Block:
        strategy, target, values = self.strategies.get(name), self.market.target, record.forecasts
        if not (strategy and strategy.gives_change):
            target, values = Target("direction", window=target.window), record.positions
        status = np.where(np.isnan(record.forecasts), FALLBACK, OK)
        status[self.in_sample(name)] = IN_SAMPLE
        forecast = Forecast(np.nan_to_num(values)[:, None])
        return Block(self.market.history, name, target, self.origins, forecast, status)


def block_length(asked: int | None, market: Market) -> int:
    if asked is not None and asked < 1:
        raise InputError(f"block must be at least 1, not {asked}.")
    return asked or STUDY_BLOCKS.get(market.source, DEFAULT_BLOCK)


def run_protocol(
    market: Market,
    names: Sequence[str],
    design: Design,
    payoff: Payoff,
    jobs: Jobs,
    table: Mapping[str, Strategy] = STRATEGIES,
    delay: int = 0,
) -> Run:
    """All strategies get the same test days. Fixed rules alone start once they warm up."""
    history, target, spans = market.history, market.target, design.spans
    strategies, notes = resolve(names, market, table)
    entries = {part: table[part] for parts in strategies.values() for part in parts}
    rules = {name: entry for name, entry in entries.items() if isinstance(entry, Rules)}
    calls = {name: [call(market) for call in entry.calls] for name, entry in rules.items()}
    fixed = {name: calls[name][0] for name in strategies if len(calls.get(name, ())) == 1}
    chosen = {name: parts for name, parts in strategies.items() if name not in fixed}

    if chosen or (market.straddles and market.straddles.modelled):
        first = spans.first_test_origin(history, target)
    else:
        starts = [int(np.isnan(call).argmin()) for call in fixed.values()]
        first = max(start for start in starts if start <= min(starts) + target.window)
    _require_days(market, design, first + delay + 2)
    origins = np.arange(first, len(history))
    records = {name: Record(call[first:]) for name, call in fixed.items()}

    if chosen:
        learners = {n: e.families(design) for n, e in entries.items() if isinstance(e, Learner)}
        candidates = forecast_candidates(learners, history, target, spans, jobs)
        labels: dict[str, Sequence[str]] = {
            name: [label for family in families for label in family.labels]
            for name, families in learners.items()
        }
        validation = spans.validation_origins(history, target)
        for name, entry in rules.items():
            days = spans.validation + spans.test
            candidates[name] = daily_candidates(calls[name], validation[:, 0], days)
            labels[name] = entry.labels
        records |= choose(chosen, candidates, labels, payoff, validation, len(origins))
    return Run(market, design, table, origins, {name: records[name] for name in strategies}, notes)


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
