"""Backtests that need more than a count of breaches: of expected shortfall, and across series."""

from functools import lru_cache

import numpy as np

from volcore.arrays import Floats
from volcore.risk.tails import student_quantiles
from volcore.scoring.significance import diebold_mariano

_DRAWS = 4000


def acerbi_szekely(ratios: Floats, periods: int, tail: float) -> tuple[float, float]:
    """Their Z₂ (2014) from each breach's loss over its ES, and the chance of one as low.

    Z₂ is 0 for a sound ES and negative for one that is too small. Its distribution hardly depends
    on the tail's shape, and is simulated from the shared one.
    """
    statistic = 1 - ratios.sum() / (periods * tail)
    as_low = np.searchsorted(_simulated_statistics(periods, tail), statistic, "right")
    return statistic, (1 + as_low) / (1 + _DRAWS)


@lru_cache(maxsize=1024)
def _simulated_statistics(periods: int, tail: float) -> Floats:
    random = np.random.default_rng(0)
    breaches = random.binomial(periods, tail, _DRAWS)
    losses = student_quantiles(tail * (1 - random.random(breaches.sum())))
    totals = np.bincount(np.arange(_DRAWS).repeat(breaches), losses / losses.mean(), _DRAWS)
    return np.sort(1 - totals / (periods * tail))


def pooled_test(shares: Floats, horizon: int, tail: float) -> float:
    """The one-sided p-value of too many breaches, from each day's share of series in breach.

    A day is the observation, since series breach together, and overlapping days are allowed for.
    """
    two_sided = diebold_mariano(np.column_stack([shares, np.full(len(shares), tail)]), 1, horizon)[
        0
    ]
    return two_sided / 2 if len(shares) and shares.mean() > tail else 1 - two_sided / 2
