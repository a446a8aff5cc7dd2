"""The one route from a forecast table to calls on the straddle, whoever made the forecasts.

A call is a number for each row of the market: buy if it is above 0, and else sell. NaN is no call,
and `FLAT` is the choice to stay out.
"""

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.readers.forecasts import read_own_forecasts
from volcore.data.readers.frames import DataOrFile
from volcore.errors import InputError
from volcore.trading.market import Market

FLAT = -np.inf

_TARGETS = ["change", "direction", "rolling", "forward"]
_TRADED_STATUSES = ["ok", "check", "stale"]  # and not fallback or in-sample
_LARGEST_USUAL_MOVE = 0.15  # of a volatility, in a day


def positions_from(calls: Floats) -> Floats:
    return np.where(calls > 0, 1.0, np.where(np.isfinite(calls), -1.0, 0.0))


def calls_from(forecasts: pd.DataFrame, market: Market) -> Floats:
    """From one model's rows of a forecast table, all on one target.

    A `forward` forecast calls the log of its ratio to the implied volatility, both to expiry.
    """
    dates, target = market.history.dates, forecasts["target"].iloc[0]
    horizons, columns = np.unique(forecasts["horizon"], return_inverse=True)
    origins = forecasts["origin"].to_numpy().astype("datetime64[D]")
    rows = np.searchsorted(dates[:-1], origins)
    used = (dates[rows] == origins) & forecasts["status"].isin(_TRADED_STATUSES).to_numpy()
    used &= ~(market.in_hindsight | market.is_stale)[rows]
    grid = np.full((len(dates), len(horizons)), np.nan)
    grid[rows[used], columns[used]] = forecasts["forecast"].to_numpy()[used]
    if target == "forward":
        nearest = np.abs(horizons - market.sessions[:, None]).argmin(axis=1)
        ratio = market.as_implied(grid[np.arange(len(dates)), nearest]) / market.priced.implied
        return np.log(np.maximum(ratio, np.finfo(float).tiny))
    if horizons[0] != 1:
        return np.full(len(dates), np.nan)
    if target == "rolling":
        return market.target.from_rolling(grid[:, :1], market.target.current(market.history))[:, 0]
    return grid[:, 0]


def supplied_calls(source: DataOrFile, market: Market) -> dict[str, Floats]:
    """By model, for a user's forecasts. Those that would give a false backtest are refused."""
    names = [market.history.name, (market.underlying or market.history).name]
    table = read_own_forecasts(source, names, _TARGETS)
    table = table[table["status"].isin(_TRADED_STATUSES)]
    if table.empty:
        raise InputError("No forecast has the status ok.")
    by_model = table.groupby("model", sort=False)
    return {str(model): _checked_calls(str(model), rows, market) for model, rows in by_model}


def _checked_calls(model: str, rows: pd.DataFrame, market: Market) -> Floats:
    target, *others = rows["target"].unique()
    if others:
        targets = " and ".join([target, *others])
        raise InputError(f"{model} has forecasts of {targets}. Keep one target.")
    calls = pd.Series(calls_from(rows, market))
    if calls.isna().all():
        raise InputError(
            f"No forecast of {model} can be traded. That takes an origin among the market's "
            "dates, and a horizon of 1 unless the target is forward."
        )
    if target in ("change", "direction") and calls.min() > 0 and calls.nunique() > 20:
        raise InputError(
            f"Every forecast of {model} is positive, as levels are and changes are not. Add a "
            "`target` column that says rolling or forward, or take 0.5 off a probability."
        )
    gap = calls.div(market.target.current(market.history)).abs().median()
    if target == "rolling" and gap > _LARGEST_USUAL_MOVE:
        other = "historical" if market.history.kind == "volatility" else "implied"
        raise InputError(
            f"The forecasts of {model} are typically {gap:.0%} away from the signal's own value, "
            f"so they seem to be of another volatility. Try --signal {other}, or give changes."
        )
    return np.array(calls, float)
