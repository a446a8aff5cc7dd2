"""The user's own forecasts, as strategies."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.forecasts import read_forecasts
from volcore.errors import InputError
from volcore.workflows.market import Market
from volcore.workflows.strategies import STRATEGIES, Rules, Strategy

_LARGEST_USUAL_MOVE = 0.15  # of a volatility, in a day


def supplied_strategies(source: Any, market: Market) -> dict[str, Strategy]:
    """A strategy for each model in a forecast table. Rows whose status is not ok are left out."""
    table = read_forecasts(
        source, [market.history.name], ["change", "direction", "rolling", "forward"]
    )
    table = table[(table["series"] == market.history.name) & (table["status"] == "ok")]
    strategies: dict[str, Strategy] = {}
    for model, rows in table.groupby("model", sort=False):
        calls = _supplied_calls(model, rows, market)
        if np.isnan(calls).all():
            raise InputError(
                f"No forecast of {model} can be traded. That takes an origin among the market's "
                "dates, and a horizon of 1 unless the target is forward."
            )
        is_taken = all(part in STRATEGIES for part in model.split("+"))
        strategies[f"own-{model}" if is_taken else model] = Rules([partial(_given, calls)])
    if not strategies:
        raise InputError("No forecast has the status ok.")
    return strategies


def _given(calls: Floats, _: Market) -> Floats:
    return calls


def _supplied_calls(model: str, rows: pd.DataFrame, market: Market) -> Floats:
    history = market.history
    targets = rows["target"].unique()
    if len(targets) > 1:
        raise InputError(f"{model} has forecasts of {' and '.join(targets)}. Keep one target.")
    by_horizon = rows.pivot(index="origin", columns="horizon", values="forecast")
    by_horizon = by_horizon.reindex(pd.DatetimeIndex(history.dates))
    if targets[0] == "forward":
        return market.less_implied(by_horizon.to_numpy(), by_horizon.columns.to_numpy())
    values = by_horizon.reindex(columns=[1])[1]
    if targets[0] == "rolling":
        return _changes_from_levels(model, values.to_numpy(), market)
    if values.min() > 0 and values.nunique() > 20:
        raise InputError(
            f"Every forecast of {model} is positive, as levels are and changes are not. Add a "
            "`target` column that says rolling or forward, or take 0.5 off a probability."
        )
    return values.to_numpy()


def _changes_from_levels(model: str, levels: Floats, market: Market) -> Floats:
    today = market.target.current(market.history)
    changes = market.target.from_rolling(levels[:, None], today)[:, 0]
    if (gap := pd.Series(changes).div(today).abs().median()) > _LARGEST_USUAL_MOVE:
        other = "historical" if market.history.kind == "volatility" else "implied"
        raise InputError(
            f"The forecasts of {model} are typically {gap:.0%} away from the signal's own value, "
            f"so they seem to be of another volatility. Try --signal {other}, or give changes."
        )
    return changes
