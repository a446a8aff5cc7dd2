"""Straddle trading by the study's protocol, on listed or modelled option prices."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Unpack

import pandas as pd

from volcore.data.outputs import paths_among
from volcore.data.readers.chains import ChainSource
from volcore.data.readers.chains.columns import ColumnNames
from volcore.data.readers.frames import DataOrFile
from volcore.data.readers.settings import ReadingKeywords
from volcore.data.readers.traded import PriceSource, read_traded
from volcore.engine.executors import Jobs
from volcore.engine.problem import extended
from volcore.studies.nprvm.design import Design, DesignKeywords
from volcore.studies.nprvm.protocol import ProtocolRun, block_length, run_protocol
from volcore.studies.nprvm.strategies import Learner, resolve, with_own
from volcore.trading.ledger import Book
from volcore.trading.market import Market, Signal, priced_market
from volcore.trading.performance import compare_groups
from volcore.trading.plan import Hold, Plan, Strike
from volcore.trading.signals import supplied_calls
from volcore.trading.terms import Size, Terms
from volcore.workflows.backtest.accounts import Accounts
from volcore.workflows.backtest.models import with_model_calls
from volcore.workflows.backtest.result import Backtest


def backtest(
    data: PriceSource = None,
    *,
    options: ChainSource = None,
    implied: PriceSource = None,
    strategies: str | Sequence[str] = "default",
    forecasts: DataOrFile | None = None,
    signal: Signal = "implied",
    threshold: float | None = None,
    days: int | None = None,
    hold: Hold = 1,
    strike: Strike | None = None,
    delay: int = 0,
    hedge: bool = False,
    cost: float = 0.0,
    spread: float = 1.0,
    round_trip: bool = False,
    commission: float = 0.0,
    multiplier: float = 100.0,
    hedge_cost: float = 0.0,
    rate: float = 0.0,
    size: Size = "premium",
    stake: float | None = None,
    capital: float | None = None,
    skip_dates: Iterable[Any] = (),
    calendar: str | None = None,
    columns: ColumnNames | None = None,
    window: int = 21,
    block: int | None = None,
    reading: ReadingKeywords | None = None,
    jobs: Jobs = None,
    **protocol: Unpack[DesignKeywords],
) -> Backtest:
    """Buy or sell a straddle as each of `strategies` says, one trade at a time, and score that.

    `options` is a chain, and `data` the underlying's prices, which a chain may lack. With
    `implied` volatility (or "vix") in place of a chain, prices are modelled. Each may be files or a
    frame, and `reading` holds keywords of `read_prices` for them. `forecasts` is a forecast table
    whose models trade beside `strategies`. The trade is the study's, next month's straddle for a
    day, unless `days` names the expiry's distance or `hold` is longer: some days, or "expiry".
    docs/backtest.md describes the costs and the sizes.
    """
    design, plan = Design(**protocol), Plan(days, hold, strike, rate)
    costs = spread, commission, multiplier, hedge_cost
    terms = Terms(cost, round_trip, delay, hedge, *costs, size, stake, capital)
    traded = read_traded(data, options, implied, columns, **reading or {})
    market = priced_market(traded, signal, window, skip_dates, plan, calendar)
    names = strategies.split(",") if isinstance(strategies, str) else strategies
    return trade(market, names, design, terms, block, jobs, forecasts, threshold)


def trade(
    market: Market,
    names: Sequence[str],
    design: Design,
    terms: Terms,
    block: int | None,
    jobs: Jobs,
    supplied: DataOrFile | None = None,
    threshold: float | None = None,
) -> Backtest:
    """The protocol turns the strategies into one forecast table, and the book trades that."""
    block, per_year = block_length(block, market), market.history.periods_per_year
    table = with_own({} if supplied is None else supplied_calls(supplied, market))
    book = Book(market.priced, terms, design.train, design.validation)
    lineup = resolve(names, market, table)
    lineup, signals = with_model_calls(lineup, market, book, threshold, design.seed, jobs)
    run = run_protocol(market, lineup, design, book.known_net, jobs, terms.delay)
    accounts = Accounts.of(run, book, block)
    trades = accounts.trades()
    scores, groups, quantising = accounts.scores(trades), _by_inputs(run), pd.DataFrame()
    if all(groups.values()):
        quantising = compare_groups(accounts.returns, groups, block, per_year)
    settings = (
        asdict(terms)
        | asdict(market.plan)
        | {
            "stake": terms.staked,
            "strike": market.plan.strike_at,
            "threshold": threshold,
            "calendar": market.calendar.exchange,
            "signal": "implied" if market.history.kind == "volatility" else "historical",
            "block": block,
            "skip_dates": market.skipped,
        }
    )
    return Backtest(
        market.history.name,
        book.describe() | dict(market.counts),
        trades,
        accounts.returns,
        scores,
        quantising,
        run.windows(),
        accounts.forecasts,
        run.tomorrow() if "nprvm" in run.choices else None,
        run.notes,
        accounts.ledger(),
        signals,
        settings=run.settings() | settings,
        reading=extended(market.reading, [], paths_among(supplied)),
    )


def _by_inputs(run: ProtocolRun) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {"quantised": [], "continuous": []}
    for name in run.choices:
        if isinstance(strategy := run.strategies.get(name), Learner):
            groups[strategy.inputs].append(name)
    return groups
