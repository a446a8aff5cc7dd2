"""Every strategy's calls, through the book: its trades, its ledger and its scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from volcore.errors import InputError
from volcore.studies.nprvm.protocol import ProtocolRun
from volcore.studies.nprvm.strategies import Rules, training_end
from volcore.trading.ledger import Book, Orders, count_entries
from volcore.trading.performance import return_scores
from volcore.trading.signals import FLAT, calls_from, positions_from
from volcore.trading.straddles import Status

SPREADS = {"mid": 0.0, "half": 0.5, "full": 1.0}


@dataclass(frozen=True)
class Accounts:
    run: ProtocolRun
    forecasts: pd.DataFrame
    orders: dict[str, Orders]
    book: Book
    block: int

    @classmethod
    def of(cls, run: ProtocolRun, book: Book, block: int) -> "Accounts":
        forecasts, orders = run.forecasts(), {}
        for name, rows in forecasts.groupby("model", observed=True, sort=False):
            positions = positions_from(calls_from(rows, run.market))[run.origins]
            orders[str(name)] = Orders(positions, run.chosen_on)
        return cls(run, forecasts, orders, book, block)

    @cached_property
    def marks(self) -> dict[str, pd.DataFrame]:
        return {name: self.book.marks(orders) for name, orders in self.orders.items()}

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Day × strategy, on each day that followed a chance to trade or that a trade ran into."""
        straddles, terms, run = self.book.straddles, self.book.terms, self.run
        rows, returns = run.origins[1 + terms.delay :], {}
        counts = straddles.tradable[rows - 1]
        for name, marks in self.marks.items():
            net = marks.set_index("day")["net"].reindex(rows) / terms.base
            counts = counts | net.notna().to_numpy()
            returns[name] = net.mask(net.isna() & run.covered(name)[: len(rows)], 0)
        dates = pd.DatetimeIndex(straddles.dates[rows], name="date")
        return pd.DataFrame(returns).set_axis(dates)[counts]

    def ledger(self) -> pd.DataFrame:
        return _stacked({name: self.book.ledger(marks) for name, marks in self.marks.items()})

    def trades(self) -> pd.DataFrame:
        tables, statuses = {}, self.forecasts.groupby("model", observed=True)["status"]
        for name, orders in self.orders.items():
            reasons = np.select(
                [statuses.get_group(name) == "in-sample", self.run.choices[name].forecasts == FLAT],
                [Status.IN_SAMPLE.value, Status.FLAT.value],
                Status.NO_FORECAST.value,
            )
            tables[name] = self.book.trades(orders, self.marks[name], reasons)
        return _stacked(tables)

    def scores(self, trades: pd.DataFrame) -> pd.DataFrame:
        """The break-even cost is the `cost` at which the same trades would have earned nothing."""
        terms = self.book.terms
        self._require_calls()
        scores = self._return_scores()
        parts = [name for name in ("gross", "hedge", "interest", "drift", "cost") if name in trades]
        means = trades.groupby("strategy", sort=False)[[*parts, "turnover"]].sum() / terms.base
        means = means.div(scores["days"], axis=0)
        turnover = means.pop("turnover")
        later = scores if terms.delay else self._on(delay=1)._return_scores()
        scores = scores.assign(
            break_even_cost=terms.cost + scores["mean_net"] / turnover.where(turnover > 0),
            mean_next_day=later["mean_net"],
            sharpe_next_day=later["sharpe"],
            p_next_day=later["p_corrected"],
        )
        if self.book.describe()["median_spread"]:
            for level, share in SPREADS.items():
                own = scores if share == terms.spread else self._on(spread=share)._return_scores()
                scores[[f"mean_at_{level}", f"sharpe_at_{level}"]] = own[["mean_net", "sharpe"]]
        last = {name: int(orders.positions[-1]) for name, orders in self.orders.items()}
        scores = means.add_prefix("mean_").join([scores, count_entries(trades)])
        return scores.assign(next_position=pd.Series(last)).loc[list(self.orders)]

    def _on(self, **changes: Any) -> "Accounts":
        """The same calls on other terms."""
        return replace(self, book=replace(self.book, terms=replace(self.book.terms, **changes)))

    def _return_scores(self) -> pd.DataFrame:
        shocks = pd.Series({name: marks["shock"].sum() for name, marks in self.marks.items()})
        shocks /= self.returns.count().clip(lower=1) * self.book.terms.base
        per_year = self.run.market.history.periods_per_year
        return return_scores(self.returns, shocks, self.block, per_year)

    def _require_calls(self) -> None:
        returns = self.returns
        if returns.empty:
            raise InputError("Nothing could be traded: no test day but the last has a straddle.")
        for name in returns.columns[returns.isna().all()]:
            strategy, (first, last) = self.run.strategies[name], returns.index[[0, -1]]
            need = ""
            if until := training_end(strategy):
                need = f" It was trained on data to {until}, and needs 60 prices."
            elif isinstance(strategy, Rules) and strategy.model:
                need = " It is fitted to 100 earlier returns or more: give a longer price file."
            raise InputError(
                f"{name} makes no call on the test days, {first:%Y-%m-%d} to {last:%Y-%m-%d}.{need}"
            )


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["strategy", None]).reset_index(level=0).reset_index(drop=True)
