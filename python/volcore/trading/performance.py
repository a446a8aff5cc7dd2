"""How good a record of daily returns on a fixed stake is, and how sure that is."""

import math

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.scoring.payoffs import block_scores, block_test, holm
from volcore.scoring.verdicts import SIGNIFICANCE, profit_verdict
from volcore.wording import p_is

SHARPE_LEVEL = 0.95


def sharpe_ratio(
    daily: Floats, periods_per_year: float, shock: float = 0.0
) -> tuple[float, float, float]:
    """The annualised ratio and its interval.

    Skew and fat tails may widen the interval (Mertens 2002) but never narrow it: one lucky day
    raises the mean and the skew together. It also holds the ratio with one more day's `shock`.
    """
    from scipy.special import stdtrit

    days = len(daily)
    if days < 2 or not daily.std() > 0:
        return math.nan, math.nan, math.nan
    ratio, shocked = (each.mean() / each.std(ddof=1) for each in (daily, np.append(daily, shock)))
    scores = (daily - daily.mean()) / daily.std()
    spread = max((scores - ratio * (scores**2 - 1) / 2).std(), 1)
    margin = stdtrit(days - 1, (1 + SHARPE_LEVEL) / 2) * spread / math.sqrt(days)
    lower, upper = min(ratio, shocked) - margin, max(ratio, shocked) + margin
    scale = math.sqrt(periods_per_year)
    return scale * ratio, scale * lower, scale * upper


def drawdown(daily: Floats) -> float:
    """The deepest fall of the running total from an earlier peak."""
    equity = np.cumsum(np.append(0, daily))
    return float((np.maximum.accumulate(equity) - equity).max())


def return_scores(
    daily: pd.DataFrame, shocks: pd.Series, block: int, periods_per_year: float
) -> pd.DataFrame:
    """A row per strategy, from day × strategy net returns. A day with NaN does not count.

    `shocks` has what each would have gained from one large jump on an average day.
    """
    ratios = [
        sharpe_ratio(daily[name].dropna().to_numpy(), periods_per_year, shocks[name])
        for name in daily.columns
    ]
    scores = pd.DataFrame(ratios, daily.columns, ["sharpe", "sharpe_lower", "sharpe_upper"])
    scores = scores.assign(
        mean_net=daily.mean(),
        days=daily.count(),
        daily_sd=daily.std(),
        drawdown=daily.fillna(0).apply(drawdown, raw=True),
        worst_day=daily.min(),
    ).join(block_scores(daily, block, shocks))
    return scores.assign(p_corrected=holm(scores["p_value"].to_numpy())).rename_axis("strategy")


def surviving_verdict(scores: pd.DataFrame, is_modelled: bool, is_before_costs: bool) -> str:
    """A profit must also be significant when the same calls are filled a day later."""
    is_significant = scores["p_corrected"] < SIGNIFICANCE
    lost = scores[is_significant & ~(scores["p_next_day"] < SIGNIFICANCE)]
    if lost.empty:
        return profit_verdict(scores, is_modelled, is_before_costs)
    doubt = (
        f"What {', '.join(lost.index)} earned at the close that made the signal is not significant "
        f"a day later (corrected {p_is(lost['p_next_day'].fillna(1).min())})."
    )
    if len(lost) < is_significant.sum():
        return f"{profit_verdict(scores.drop(lost.index), is_modelled, is_before_costs)} {doubt}"
    return f"No {'timing skill' if is_modelled else 'profit'} that survives a later fill. {doubt}"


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
