"""What the studies' and the backtest's tests allow one to say."""

import numpy as np
import pandas as pd

from volcore.scoring.payoffs import MIN_BLOCKS
from volcore.wording import p_is

SIGNIFICANCE = 0.05


def too_few_days(days: int, block: int) -> str:
    """Why there is no verdict, or nothing if there can be one."""
    if days >= MIN_BLOCKS * block:
        return ""
    return f"No verdict: the tests need {MIN_BLOCKS * block} test days, and there are {days}."


def skill_verdict(own: float, rival: str, paired: float) -> str:
    """From the p-values of NPRVM's payoff against zero and against its rival's."""
    if own >= SIGNIFICANCE:
        return f"No skill: NPRVM's mean payoff is not significantly above zero ({p_is(own)})."
    if paired >= SIGNIFICANCE:
        return (
            f"No skill beyond {rival}: NPRVM's payoff is above zero ({p_is(own)}), but not "
            f"significantly above that of {rival} ({p_is(paired)})."
        )
    return (
        f"Skill: NPRVM's payoff is above zero ({p_is(own)}) and above that of {rival} "
        f"({p_is(paired)})."
    )


def profit_verdict(scores: pd.DataFrame, is_modelled: bool, is_before_costs: bool) -> str:
    """From each strategy's `p_value` and `p_corrected`."""
    ranked = scores.sort_values("p_value", kind="stable")["p_corrected"]
    winners = list(ranked.index[ranked < SIGNIFICANCE])
    best = f"best: {ranked.index[0]}, corrected {p_is(ranked.iloc[0])}"
    finding = "timing skill" if is_modelled else "profit"
    finding += " before costs" if is_before_costs else " after costs"
    caveat = " Modelled prices give no verdict on profit." if is_modelled else ""
    if not winners:
        return f"No {finding}: no mean return is significantly above zero ({best}).{caveat}"
    return f"Significant {finding}: {', '.join(winners)} ({best}).{caveat}"


def is_it_better(lead: float, p_value: float) -> str:
    """From one group's mean lead over another, and its two-sided p-value."""
    if np.isnan(p_value):
        return "There are too few days to say."
    if p_value >= SIGNIFICANCE:
        return "No: they cannot be told apart."
    return "Yes." if lead > 0 else "No: it does worse."


def rmse_verdict(comparisons: pd.DataFrame) -> str:
    """From one model's rows of `model`, `baseline`, `rmse_gap` and `p_value`."""
    findings = map(_rmse_finding, *(comparisons[c] for c in ("baseline", "rmse_gap", "p_value")))
    return f"On RMSE, {comparisons['model'].iloc[0]} is {' and '.join(findings)}."


def _rmse_finding(baseline: str, gap: float, p_value: float) -> str:
    if gap == 0 or not np.isfinite(gap):
        return f"no better than {baseline}"
    evidence = "too few days to test" if np.isnan(p_value) else p_is(p_value)
    return f"{abs(gap):.1%} {'better' if gap < 0 else 'worse'} than {baseline} ({evidence})"
