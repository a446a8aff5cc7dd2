"""The NPRVM study's significance tests, on the mean payoffs of disjoint blocks of days."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from volcore.arrays import Floats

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
    """The means of whole blocks along the last axis; the days left over at the end are unused."""
    count = daily.shape[-1] // length
    return daily[..., : count * length].reshape(*daily.shape[:-1], count, length).mean(axis=-1)


def block_test(daily: Floats, length: int) -> BlockTest:
    """A t-test and a normality test on block means. Pass a difference for the paired test."""
    from scipy.special import stdtr  # scipy.stats would add a second to start-up

    means = block_means(daily, length)
    count = len(means)
    if count < MIN_BLOCKS:
        return BlockTest(count, math.nan, math.nan, math.nan)
    mean, spread = float(means.mean()), float(means.std())
    if spread == 0:
        t_statistic = math.copysign(math.inf, mean) if mean else 0.0
        return BlockTest(count, t_statistic, 0.0 if mean > 0 else 1.0, math.nan)
    t_statistic = mean / spread * math.sqrt(count - 1)
    scores = (means - mean) / spread
    jarque_bera = count / 6 * ((scores**3).mean() ** 2 + ((scores**4).mean() - 3) ** 2 / 4)
    p_value = float(stdtr(count - 1, -t_statistic))
    return BlockTest(count, t_statistic, p_value, math.exp(-jarque_bera / 2))


def holm(p_values: Floats) -> Floats:
    """P-values corrected for having run all the tests, however these depend on one another."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def block_scores(daily: pd.DataFrame, block: int) -> pd.DataFrame:
    """The study's tests on day × strategy payoffs: against zero, and against Simple if it ran."""
    rows = {}
    for name, payoffs in daily.items():
        rows[name] = asdict(block_test(payoffs.dropna().to_numpy(), block))
        rows[name]["p_vs_simple"] = math.nan
        if "simple" in daily and name != "simple":
            lead = (payoffs - daily["simple"]).dropna().to_numpy()
            rows[name]["p_vs_simple"] = block_test(lead, block).p_value
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")
