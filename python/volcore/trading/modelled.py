"""Straddles priced from an index of implied volatility."""

import numpy as np
import pandas as pd

from volcore.errors import InputError
from volcore.trading.black import DAYS_PER_YEAR, straddle_price
from volcore.trading.plan import Plan
from volcore.trading.straddles import (
    Status,
    Straddles,
    before_holes,
    settlement_rows,
    trade_days,
)
from volcore.volatility import ewma_volatility, log_returns, rolling_volatility

MODELLED_LIFE = 30  # calendar days, as in a VIX-style index
_LOOKALIKE = 0.9  # real implied volatility's changes correlate under 0.5 with any historical one's
_HISTORICAL_WINDOWS = range(5, 261)


def modelled_straddles(prices: pd.Series, implied: pd.Series, plan: Plan) -> Straddles:
    """Struck at the spot and priced at the implied volatility, on the dates that the two share."""
    if plan.rate:
        raise InputError("Modelled prices have no carry, so they take no --rate.")
    implied = implied[implied > 0]
    shared = prices.index.intersection(implied.index)
    if len(shared) < 2:
        raise InputError("The prices and the implied volatility have no run of dates in common.")
    _refuse_historical(prices, implied[shared])
    dates, spot = shared.to_numpy().astype("datetime64[D]"), prices[shared].to_numpy()
    rows, expiry = np.arange(len(dates)), dates + np.timedelta64(plan.days or MODELLED_LIFE, "D")
    final, is_true = settlement_rows(dates, expiry)
    due = np.minimum(rows + plan.rows, len(dates))
    ends = np.minimum(due, final)
    is_open = ends == len(dates)
    settled = ~is_open & ((due > final) | (dates[np.minimum(ends, rows[-1])] >= expiry))
    reasons = {
        Status.OPEN: is_open,
        Status.NO_STRADDLE: settled & ~is_true,
        Status.LATE: before_holes(dates),
    }
    status = np.select(list(reasons.values()), list(reasons), Status.MODELLED).astype(object)

    marks = trade_days(np.ones(len(dates), bool), ends - rows)
    opened, day = marks["opened"].to_numpy(), marks["day"].to_numpy()
    years = (expiry[opened] - dates[day]) / np.timedelta64(DAYS_PER_YEAR, "D")
    years[settled[opened] & (day == ends[opened])] = 0
    volatility = implied[shared].to_numpy()[day]
    price = straddle_price(volatility, spot[day], spot[opened], years)
    return Straddles(
        dates=dates,
        expiry=expiry,
        last_day=expiry,
        strike=spot,
        spot=spot,
        entry_spread=np.zeros(len(dates)),
        exit_spread=np.zeros(len(dates)),
        held=ends - rows,
        settled=settled,
        kept=np.zeros(len(dates), bool),
        status=status,
        marks=marks.assign(
            price=price,
            spot=spot[day],
            forward=spot[day],
            bounce=0.0,
            implied=volatility,
            is_quoted=False,
        ),
        modelled=True,
    )


def _refuse_historical(prices: pd.Series, implied: pd.Series) -> None:
    returns = log_returns(prices)
    lookalikes = {f"{days}-day": rolling_volatility(returns, days) for days in _HISTORICAL_WINDOWS}
    moves = pd.DataFrame(lookalikes | {"EWMA": ewma_volatility(returns)}).loc[implied.index].diff()
    moves = moves.loc[:, moves.count() >= 60]
    with np.errstate(invalid="ignore", divide="ignore"):  # a flat series is like none
        likeness = moves.corrwith(implied.diff())
    if likeness.max() > _LOOKALIKE:
        raise InputError(
            f"The implied volatility moves like the prices' own {likeness.idxmax()} historical "
            "volatility. That is partly known a day ahead, so prices made from it show false skill."
        )
