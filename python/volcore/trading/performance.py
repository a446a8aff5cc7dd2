"""How good a record of daily returns on a fixed stake is, and how sure that is."""

import math

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.scoring.payoffs import block_scores, block_test, holm

SHARPE_LEVEL = 0.95
_Z = 1.959964  # the normal quantile for that level


def sharpe_ratio(daily: Floats, periods_per_year: float) -> tuple[float, float, float]:
    """The annualised ratio and its interval, which allows for skew and fat tails (Mertens 2002)."""
    if len(daily) < 2 or not daily.std() > 0:
        return math.nan, math.nan, math.nan
    ratio = daily.mean() / daily.std(ddof=1)
    scores = (daily - daily.mean()) / daily.std()
    error = (scores - ratio * (scores**2 - 1) / 2).std(ddof=1) / math.sqrt(len(daily))
    scale = math.sqrt(periods_per_year)
    return scale * ratio, scale * (ratio - _Z * error), scale * (ratio + _Z * error)


def drawdown(daily: Floats) -> float:
    """The deepest fall of the running total from an earlier peak, in stakes."""
    equity = np.cumsum(np.append(0, daily))
    return float((np.maximum.accumulate(equity) - equity).max())


def money_scores(
    trades: pd.DataFrame, daily: pd.DataFrame, cost: float, block: int, periods_per_year: float
) -> pd.DataFrame:
    """A row per strategy, from the ledger and its net returns. A day with NaN does not count.

    The break-even cost is the `cost` at which the same trades would have earned nothing.
    """
    parts = [name for name in ("gross", "hedge", "drift", "cost", "turnover") if name in trades]
    means = trades.groupby("strategy", sort=False)[parts].sum().div(daily.count(), axis=0)
    turnover = means.pop("turnover")
    scores = means.add_prefix("mean_").assign(mean_net=daily.mean(), days=daily.count())
    scores[["sharpe", "sharpe_lower", "sharpe_upper"]] = [
        sharpe_ratio(net.dropna().to_numpy(), periods_per_year) for _, net in daily.items()
    ]
    scores = scores.assign(
        daily_sd=daily.std(),
        drawdown=daily.fillna(0).apply(drawdown, raw=True),
        worst_day=daily.min(),
        break_even_cost=cost + scores["mean_net"] / turnover.where(turnover > 0),
    ).join(block_scores(daily, block))
    return scores.assign(p_corrected=holm(scores["p_value"].to_numpy()))


def compare_groups(
    daily: pd.DataFrame, groups: dict[str, list[str]], block: int, periods_per_year: float
) -> pd.DataFrame:
    """Two groups of strategies, each as an equal-weighted whole, and the first less the second.

    Taking all members avoids the bias of comparing each group's best. P-values are two-sided.
    """
    first, second = groups
    wholes = pd.DataFrame({group: daily[names].mean(axis=1) for group, names in groups.items()})
    wholes["difference"] = wholes[first] - wholes[second]
    rows = {}
    for group, net in wholes.items():
        tails = [block_test(sign * net.to_numpy(), block).p_value for sign in (1, -1)]
        rows[group] = {
            "strategies": ", ".join(groups.get(str(group), [])),
            "mean_net": net.mean(),
            "sharpe": sharpe_ratio(net.to_numpy(), periods_per_year)[0],
            "p_value": np.minimum(2 * np.min(tails), 1),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("models")
