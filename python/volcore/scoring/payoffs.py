"""Significance tests on the mean payoffs of disjoint blocks of days, as in the NPRVM study."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats, Integers

DEFAULT_BLOCK = 40
MIN_BLOCKS = 3


@dataclass(frozen=True)
class BlockTest:
    """`p_value` is one-sided, for a mean above zero. Figures are NaN with too few blocks."""

    blocks: int
    t_statistic: float
    p_value: float
    jarque_bera_p: float


def block_means(daily: Floats, length: int) -> Floats:
    """Along the last axis. The last block takes in the days that are left over."""
    sizes = _block_sizes(daily.shape[-1], length)
    return np.add.reduceat(daily, length * np.arange(len(sizes)), axis=-1) / sizes


def block_test(daily: Floats, length: int, unseen_loss: float | None = None) -> BlockTest:
    """A t-test and a normality test on block means. Pass a difference for the paired test.

    Rare large losses make a t-test claim too much, since a record that lacks them has both too high
    a mean and too low a variance. Given an `unseen_loss`, the total must bear that too, and the
    statistic is lowered for the skew of the losses that were seen (Johnson 1978).
    """
    from scipy.special import stdtr  # scipy.stats would add a second to start-up

    days, sizes = len(daily), _block_sizes(len(daily), length)
    count = len(sizes)
    if count < MIN_BLOCKS:
        return BlockTest(count, math.nan, math.nan, math.nan)
    total = float(daily.sum()) - (unseen_loss or 0)
    deviations = (block_means(daily, length) - daily.mean()) * np.sqrt(sizes)
    if not deviations.any():
        t_statistic = math.copysign(math.inf, total) if total else 0.0
        return BlockTest(count, t_statistic, 0.0 if total > 0 else 1.0, math.nan)
    t_statistic = total / math.sqrt(days * (deviations**2).sum() / (count - 1))
    if unseen_loss is not None:
        skew = min(_moment(daily, 3), 0) / math.sqrt(days)  # of the mean
        t_statistic = t_statistic / (1 + abs(skew * t_statistic) / 3) + skew / 6
    jarque_bera = count / 6 * (_moment(deviations, 3) ** 2 + (_moment(deviations, 4) - 3) ** 2 / 4)
    p_value = float(stdtr(count - 1, -t_statistic))
    return BlockTest(count, t_statistic, p_value, math.exp(-jarque_bera / 2))


def _block_sizes(days: int, length: int) -> Integers:
    sizes = np.full(days // length, length)
    sizes[-1:] += days % length
    return sizes


def _moment(values: Floats, order: int) -> float:
    return float((((values - values.mean()) / values.std()) ** order).mean())


def holm(p_values: Floats) -> Floats:
    """P-values corrected for having run all the tests, however these depend on one another."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def block_scores(daily: pd.DataFrame, block: int, shocks: pd.Series | None = None) -> pd.DataFrame:
    """The tests on day × strategy payoffs: against zero, and against Simple if it ran.

    For payoffs in money, `shocks` has what each strategy would gain from one large jump.
    """

    def test(payoffs: pd.Series, name: Any, rival: str | None = None) -> BlockTest:
        loss = None if shocks is None else max((shocks[rival] if rival else 0) - shocks[name], 0)
        return block_test(payoffs.dropna().to_numpy(), block, loss)

    rows = {}
    for name, payoffs in daily.items():
        rows[name] = asdict(test(payoffs, name))
        rows[name]["p_vs_simple"] = math.nan
        if "simple" in daily and name != "simple":
            rows[name]["p_vs_simple"] = test(payoffs - daily["simple"], name, "simple").p_value
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")
