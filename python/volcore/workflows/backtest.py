"""Straddle trading by the study's protocol, on listed or modelled option prices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from volcore.errors import InputError
from volcore.evaluation.blocks import block_means
from volcore.evaluation.tasks import Jobs
from volcore.report import backtest as report
from volcore.report.document import Document
from volcore.report.study import vector_counts
from volcore.trading.ledger import Book, Terms, count_entries
from volcore.trading.performance import compare_groups, money_scores
from volcore.trading.straddles import Status
from volcore.workflows.market import priced_market
from volcore.workflows.own_strategies import supplied_strategies
from volcore.workflows.protocol import Run, block_length, run_protocol
from volcore.workflows.result import Result
from volcore.workflows.strategies import STRATEGIES, Design, Learner, training_end


@dataclass(frozen=True, repr=False)
class Backtest(Result):
    """`trades` is the ledger, and `returns` its net column as day × strategy.

    `returns` and `scores` leave out the days on which no strategy could have closed a trade.
    A rule's return is NaN before its first call and after its last.
    `quantising` sets the quantised models against the continuous ones, and is empty without both.
    """

    series: str
    settings: Mapping[str, Any]
    prices: Mapping[str, Any]
    trades: pd.DataFrame
    returns: pd.DataFrame
    scores: pd.DataFrame
    quantising: pd.DataFrame
    windows: pd.DataFrame
    forecasts: pd.DataFrame
    tomorrow: Mapping[str, Any] | None  # NPRVM's, if it ran
    notes: Sequence[str]

    @property
    def equity(self) -> pd.DataFrame:
        """The running total of net returns, in stakes, by the date on which each trade opened."""
        return self.returns.cumsum()

    @property
    def blocks(self) -> pd.DataFrame:
        """The mean net return in each whole block, by its first date."""
        length = self.settings["block"]
        means = block_means(self.returns.to_numpy().T, length).T
        return pd.DataFrame(means, self.returns.index[::length][: len(means)], self.returns.columns)

    @property
    def verdict(self) -> str:
        return report.verdict(self.scores, self.prices, len(self.returns), self.settings["block"])

    def facts(self) -> Mapping[str, Any]:
        return {
            "series": self.series,
            "settings": self.settings,
            "prices": self.prices,
            "test_days": len(self.returns),
            "payoff_unit": "fraction of the stake",
            "strategies": self.scores.reset_index(),
            "quantising": self.quantising.reset_index(),
            "vectors": vector_counts(self.windows["vectors"]) if self.tomorrow else None,
            "tomorrow": self.tomorrow,
            "notes": self.notes,
            "verdict": self.verdict,
        }

    def tables(self) -> Mapping[str, pd.DataFrame]:
        label = {"prices": "modelled"} if self.prices["modelled"] else {}
        dated = {"equity": self.equity, "blocks": self.blocks, "windows": self.windows}
        return {"trades": self.trades.assign(**label), "forecasts": self.forecasts} | {
            name: table.rename_axis("date").reset_index(allow_duplicates=True).assign(**label)
            for name, table in dated.items()
            if not table.empty
        }

    def document(self) -> Document:
        return report.backtest_document(self.facts(), self.trades, self.returns, self.blocks)


def backtest(
    data: Any = None,
    *,
    options: Any = None,
    implied: Any = None,
    strategies: str | Sequence[str] = "default",
    forecasts: Any = None,
    signal: str = "implied",
    cost: float = 0.0,
    round_trip: bool = False,
    delay: int = 0,
    hedge: bool = False,
    skip_dates: Any = (),
    window: int = 21,
    block: int | None = None,
    jobs: Jobs = None,
    **protocol: Any,
) -> Backtest:
    """Buy a straddle for a day if volatility is forecast to rise, else sell one.

    `options` is a chain: files, a DataFrame or the result of `read_chain`. `data` holds the
    underlying's prices, which a chain may lack. Given `implied` (a file or a Series) in place of a
    chain, prices are modelled. `forecasts` is a forecast table whose models trade beside
    `strategies`. `protocol` takes the settings of `fit_nprvm`, and `seed`.
    """
    design, terms = Design(**protocol), Terms(cost, round_trip, delay, hedge)
    market = priced_market(data, options, implied, signal, window, skip_dates)
    assert market.straddles is not None
    block = block_length(block, market)
    names = strategies.split(",") if isinstance(strategies, str) else strategies
    table = STRATEGIES | ({} if forecasts is None else supplied_strategies(forecasts, market))
    book = Book(market.straddles, terms, design.train, design.validation)
    run = run_protocol(market, names, design, book.known_net, jobs, table, delay)

    ledgers = {
        name: book.ledger(record.positions, run.origins, run.chosen_on).set_index("date")
        for name, record in run.records.items()
    }
    for name, ledger in ledgers.items():
        ledger.loc[run.in_sample(name)[: len(ledger)], "status"] = Status.IN_SAMPLE.value
    trades = pd.concat(ledgers, names=["strategy"]).reset_index()
    returns = pd.DataFrame(
        {name: own["net"].where(run.covered(name)[: len(own)]) for name, own in ledgers.items()}
    )
    returns = returns[market.straddles.closed[run.origins[delay:]]]
    if returns.empty:
        raise InputError("No trade could be closed: no straddle of the test days is quoted twice.")
    for name in returns.columns[returns.isna().all()]:
        until, (first, last) = training_end(table[name]), returns.index[[0, -1]]
        need = f" It was trained on data to {until}, and needs 60 prices." if until else ""
        raise InputError(
            f"{name} makes no call on the test days, {first:%Y-%m-%d} to {last:%Y-%m-%d}.{need}"
        )

    per_year = market.history.periods_per_year
    scores = money_scores(trades, returns, cost, block, per_year).join(count_entries(trades))
    groups = _by_inputs(run)
    return Backtest(
        market.history.name,
        run.settings()
        | asdict(terms)
        | {"signal": signal, "block": block, "skip_dates": market.skipped},
        book.describe() | dict(market.counts),
        trades,
        returns,
        scores.assign(next_position=[int(record.positions[-1]) for record in run.records.values()]),
        compare_groups(returns, groups, block, per_year)
        if all(groups.values())
        else pd.DataFrame(),
        run.windows(),
        run.forecasts(),
        run.tomorrow("nprvm") if "nprvm" in run.records else None,
        run.notes,
    )


def _by_inputs(run: Run) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {"quantised": [], "continuous": []}
    for name in run.records:
        if isinstance(strategy := run.strategies.get(name), Learner):
            groups[strategy.inputs].append(name)
    return groups
