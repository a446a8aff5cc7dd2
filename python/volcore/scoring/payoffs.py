"""The NPRVM study's significance tests, on the mean payoffs of disjoint blocks of days."""

import math
from dataclasses import dataclass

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
