"""`fit_nprvm`: the NPRVM study, in volatility points or, on option prices, in money."""

from typing import Any, Unpack

import numpy as np

from volcore.data.readers.chains import ChainSource
from volcore.data.readers.chains.columns import ColumnNames
from volcore.data.readers.settings import ReadingKeywords
from volcore.data.readers.traded import PriceSource, read_traded
from volcore.engine.executors import Jobs
from volcore.studies.nprvm.design import Design, DesignKeywords
from volcore.studies.nprvm.result import NprvmStudy, run_study
from volcore.trading.market import Signal, priced_market
from volcore.trading.plan import Plan
from volcore.trading.terms import Terms
from volcore.workflows.backtest.result import Backtest
from volcore.workflows.backtest.run import trade


def fit_nprvm(
    data: PriceSource = None,
    *,
    options: ChainSource = None,
    implied: PriceSource = None,
    signal: Signal | None = None,
    cost: float = 0.0,
    round_trip: bool = False,
    delay: int = 0,
    hedge: bool = False,
    skip_dates: Any = (),
    columns: ColumnNames | None = None,
    window: int = 21,
    block: int | None = None,
    reading: ReadingKeywords | None = None,
    jobs: Jobs = None,
    **protocol: Unpack[DesignKeywords],
) -> NprvmStudy | Backtest:
    """Run the study on one series: prices or returns, or a panel of `kind="volatility"`.

    Payoff is in volatility points, unless the job needs straddles: there is a chain or an implied
    volatility, or a cost, a delay, a hedge or a skipped date applies. Then this is `backtest` on
    the `study` strategies. The tests average over blocks of `block` days.
    """
    design, terms = Design(**protocol), Terms(cost, round_trip, delay, hedge)
    traded = read_traded(data, options, implied, columns, **reading or {})
    underlying = traded.underlying
    needs_straddles = traded.chain or traded.implied or terms != Terms() or np.size(skip_dates)
    if underlying and not needs_straddles:
        own_signal = "implied" if underlying.kind == "volatility" else "historical"
        if signal in (None, own_signal):
            return run_study(underlying, design, window, block, jobs)
    market = priced_market(traded, signal or "implied", window, skip_dates, Plan())
    return trade(market, ["study"], design, terms, block, jobs)
