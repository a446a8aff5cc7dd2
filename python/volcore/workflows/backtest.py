"""Straddle trading by the study's protocol, on listed or modelled option prices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from volcore.data.outputs import paths_among
from volcore.data.readers.frames import DataOrFile
from volcore.data.readers.settings import ReadingKeywords
from volcore.data.readers.traded import ChainSource, PriceSource, read_traded
from volcore.engine.executors import Jobs
from volcore.engine.problem import extended
from volcore.errors import InputError
from volcore.report import trades as report
from volcore.report.document import Document, Table
from volcore.report.result import Result
from volcore.scoring.payoffs import block_means
from volcore.scoring.verdicts import is_it_better, profit_verdict, too_few_days
from volcore.studies.nprvm.design import Design, DesignKeywords
from volcore.studies.nprvm.protocol import ProtocolRun, block_length, run_protocol
from volcore.studies.nprvm.report import nprvm_lines, vector_counts
from volcore.studies.nprvm.strategies import Learner, training_end, with_own
from volcore.trading.ledger import Book, Terms, count_entries
from volcore.trading.market import Market, Signal, priced_market
from volcore.trading.performance import compare_groups, money_scores
from volcore.trading.signals import positions_from, supplied_calls


@dataclass(frozen=True, repr=False)
class Backtest(Result):
    """`trades` is the ledger, and `returns` its net column as day × strategy.

    `returns` and `scores` leave out the days on which no strategy could have closed a trade.
    A rule's return is NaN before its first call and after its last.
    `quantising` sets the quantised models against the continuous ones, and is empty without both.
    """

    series: str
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
        return too_few_days(len(self.returns), self.settings["block"]) or profit_verdict(
            self.scores, self.prices["modelled"], self.prices["before_costs"]
        )

    def facts(self) -> Mapping[str, Any]:
        return {
            "series": self.series,
            "prices": self.prices,
            "test_days": len(self.returns),
            "payoff_unit": "fraction of the stake",
            "strategies": self.scores.reset_index(),
            "quantising": self.quantising.reset_index(),
            "vectors": vector_counts(self.windows["vectors"]) if self.tomorrow else None,
            "tomorrow": self.tomorrow,
            "notes": self.notes,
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
        settings, prices, returns = self.settings, self.prices, self.returns
        scores, dates, block = self.scores.reset_index(), returns.index, settings["block"]
        label = " (modelled prices)" if prices["modelled"] else ""
        net = "before costs" if prices["before_costs"] else "after costs"
        body: list[str | Table] = [
            f"{len(dates):,} test days from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}. "
            f"{report.terms_text(settings, prices)}\n{report.prices_text(prices)}",
            report.returns_table(scores, f"Daily return on a fixed stake, {net}{label}"),
            report.risk_table(scores),
            "Drawdown is in stakes. Break-even is the --cost at which the same trades earn "
            "nothing; below zero, they lose even without it. Each p is one-sided, from a t-test on "
            f"the means of {block}-day blocks; the corrected p allows for having tried "
            f"{returns.shape[1]} (Holm).",
        ]
        if not self.quantising.empty:
            answer = is_it_better(*self.quantising.iloc[-1][["mean_net", "p_value"]])
            body.append(report.quantising_table(self.quantising.reset_index(), answer))
        notes = [*self.notes, *report.shorter_spans(returns), report.marked_days(self.trades)]
        body.append("\n".join(notes).strip())
        if self.tomorrow:
            body.append(nprvm_lines(self.windows["vectors"], self.tomorrow, settings["train"]))
        charts = [report.cumulative_chart(returns, f"Equity {net}{label}", "stakes")]
        if len(blocks := self.blocks):
            title = f"Mean daily return in {block}-day blocks{label}"
            charts.append(report.blocks_chart(blocks, title))
        signal = settings["signal"].replace("historical", f"{settings['window']}-day historical")
        title = f"Straddles on {self.series}{label}, signalled by {signal} volatility"
        return Document(title, body, self.verdict, charts)


def backtest(
    data: PriceSource = None,
    *,
    options: ChainSource = None,
    implied: PriceSource = None,
    strategies: str | Sequence[str] = "default",
    forecasts: DataOrFile | None = None,
    signal: Signal = "implied",
    cost: float = 0.0,
    round_trip: bool = False,
    delay: int = 0,
    hedge: bool = False,
    skip_dates: Iterable[Any] = (),
    window: int = 21,
    block: int | None = None,
    reading: ReadingKeywords | None = None,
    jobs: Jobs = None,
    **protocol: Unpack[DesignKeywords],
) -> Backtest:
    """Buy a straddle for a day if volatility is forecast to rise, else sell one.

    `options` is a chain, and `data` the underlying's prices, which a chain may lack. With
    `implied` volatility (or "vix") in place of a chain, prices are modelled. Each may be files or a
    frame, and `reading` holds keywords of `read_prices` for them. `forecasts` is a forecast table
    whose models trade beside `strategies`.
    """
    design, terms = Design(**protocol), Terms(cost, round_trip, delay, hedge)
    traded = read_traded(data, options, implied, **reading or {})
    market = priced_market(traded, signal, window, skip_dates)
    names = strategies.split(",") if isinstance(strategies, str) else strategies
    return trade(market, names, forecasts, design, terms, block, jobs)


def trade(
    market: Market,
    names: Sequence[str],
    supplied: DataOrFile | None,
    design: Design,
    terms: Terms,
    block: int | None,
    jobs: Jobs,
) -> Backtest:
    """The protocol turns the strategies into one forecast table, and the book trades that."""
    block, per_year = block_length(block, market), market.history.periods_per_year
    table = with_own({} if supplied is None else supplied_calls(supplied, market))
    book = Book(market.priced, terms, design.train, design.validation)
    run = run_protocol(market, names, design, book.known_net, jobs, table, terms.delay)
    forecasts = run.forecasts()
    trades = book.trades(forecasts, market, run.chosen_on)
    returns = _daily_returns(trades, run, terms.delay)
    scores = money_scores(trades, returns, terms.cost, block, per_year).join(count_entries(trades))
    last_calls = [chosen.forecasts[-1] for chosen in run.choices.values()]
    groups = _by_inputs(run)
    quantising = pd.DataFrame()
    if all(groups.values()):
        quantising = compare_groups(returns, groups, block, per_year)
    signal = "implied" if market.history.kind == "volatility" else "historical"
    settings = {**asdict(terms), "signal": signal, "block": block, "skip_dates": market.skipped}
    return Backtest(
        market.history.name,
        book.describe() | dict(market.counts),
        trades,
        returns,
        scores.assign(next_position=positions_from(np.array(last_calls)).astype(int)),
        quantising,
        run.windows(),
        forecasts,
        run.tomorrow() if "nprvm" in run.choices else None,
        run.notes,
        settings=run.settings() | settings,
        reading=extended(market.reading, [], paths_among(supplied)),
    )


def _daily_returns(trades: pd.DataFrame, run: ProtocolRun, delay: int) -> pd.DataFrame:
    returns = trades.pivot(index="date", columns="strategy", values="net")[list(run.choices)]
    covered = np.column_stack([run.covered(name) for name in run.choices])[: len(returns)]
    traded_rows = run.origins[delay:]
    returns = returns.where(covered)[run.market.priced.closed[traded_rows]]
    if returns.empty:
        raise InputError("No trade could be closed: no straddle of the test days is quoted twice.")
    for name in returns.columns[returns.isna().all()]:
        until, (first, last) = training_end(run.strategies[name]), returns.index[[0, -1]]
        need = f" It was trained on data to {until}, and needs 60 prices." if until else ""
        raise InputError(
            f"{name} makes no call on the test days, {first:%Y-%m-%d} to {last:%Y-%m-%d}.{need}"
        )
    return returns.rename_axis(columns=None)


def _by_inputs(run: ProtocolRun) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {"quantised": [], "continuous": []}
    for name in run.choices:
        if isinstance(strategy := run.strategies.get(name), Learner):
            groups[strategy.inputs].append(name)
    return groups
