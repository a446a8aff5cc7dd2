"""Whether differences in loss are more than chance. An observation is a date.

Both tests rest on one Bartlett estimate of the losses' long-run covariance, and on a t distribution
that allows for the noise in that estimate. With two models they are the same test.
"""

import math
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Flags, Floats

_DRAWS = 4000
_MIN_SPANS = 3  # a test needs this many times its lags in dates
TIE = 1e-9  # of the losses' size: a smaller difference is rounding


def lags_for(dates: int, horizon: int) -> int:
    """1.3 √dates for clustering (Lazarus, Lewis, Stock and Watson 2018), and twice the overlap."""
    return math.ceil(1.3 * math.sqrt(dates)) + 2 * (horizon - 1)


def can_test(dates: int, horizon: int) -> bool:
    return dates >= max(_MIN_SPANS * lags_for(dates, horizon), 1)


def diebold_mariano(losses: Floats, baseline: int, horizon: int) -> Floats:
    """For date × model losses, each model's two-sided p-value of equal loss with `baseline`.

    A tie gives 1, and too few dates give NaN.
    """
    from scipy.special import stdtr  # scipy.stats would add a second to start-up

    if not can_test(len(losses), horizon):
        return np.full(losses.shape[1], np.nan)
    pairs = _Pairs.of(losses, horizon)
    return 2 * stdtr(pairs.freedom, -np.abs(pairs.t[:, baseline]))


def confidence_set(losses: Floats, horizon: int, seed: int = 0) -> Floats:
    """Each model's p-value in the model confidence set (Hansen, Lunde and Nason 2011).

    The 90% set holds the models with 0.1 or more. The statistic is the largest t of any pair, and
    its distribution is simulated from the losses' covariance. Tied models stand or fall together.
    """
    count = losses.shape[1]
    if not can_test(len(losses), horizon):
        return np.full(count, np.nan)
    pairs, random = _Pairs.of(losses, horizon), np.random.default_rng(seed)
    spreads, axes = np.linalg.eigh(pairs.covariance)
    root = (axes * np.sqrt(np.maximum(spreads, 0))) @ axes.T
    # Model × sample × draw. The first sample stands for the means. The others stand for their
    # errors, as Bartlett's triangular factor of `freedom` samples, which takes far fewer numbers.
    freedom = int(pairs.freedom)
    rank = min(count, freedom)
    normals = random.standard_normal((count, 1 + rank, _DRAWS))
    normals *= np.tri(count, 1 + rank)[..., None]
    for row in range(rank):
        normals[row, 1 + row] = np.sqrt(random.chisquare(freedom - row, _DRAWS))
    normals[:, 1:] /= math.sqrt(freedom)
    draws = np.tensordot(root, normals, axes=1)

    order, left = [], list(range(count))
    while left:
        worst = pairs.t[np.ix_(left, left)].max(axis=1)
        order.append((left.pop(int(worst.argmax())), worst.max()))
    p_values, largest = np.ones(count), np.zeros(_DRAWS)
    better: list[int] = []
    for model, statistic in reversed(order):
        for other in better:
            if not pairs.tied[model, other]:
                np.maximum(largest, _absolute_t(draws[model] - draws[other]), out=largest)
        p_values[model] = np.mean(largest >= statistic)
        better.append(model)
    eliminated = better[::-1]
    p_values[eliminated] = np.maximum.accumulate(p_values[eliminated])
    return np.where(pairs.tied, p_values, 0).max(axis=1)


def _absolute_t(samples: Floats) -> Floats:
    spread = np.sqrt(np.einsum("sd,sd->d", samples[1:], samples[1:]))
    return np.abs(samples[0]) / np.where(spread > 0, spread, np.inf)


@dataclass(frozen=True)
class _Pairs:
    """Model × model: the t of the row's mean loss less the column's."""

    t: Floats
    tied: Flags
    covariance: Floats  # of the mean losses, up to what all models share
    freedom: float

    @classmethod
    def of(cls, losses: Floats, horizon: int) -> "_Pairs":
        dates, width = len(losses), lags_for(len(losses), horizon) + 1
        sizes = np.abs(losses).mean(axis=0)
        rounding = TIE * np.maximum.outer(sizes, sizes)
        losses = losses - losses.min(axis=1, keepdims=True)
        means = losses.mean(axis=0)
        # Bartlett's estimate is the mean square of the sums over every window that meets the data.
        totals = np.cumsum(np.pad(losses - means, ((width, width - 1), (0, 0))), axis=0)
        share = width / dates
        sums = (totals[width:] - totals[:-width]) / dates
        sums /= math.sqrt(width * (1 - share + share**2 / 3))  # undoes the loss from centring
        errors = np.array([np.linalg.norm(sums - column[:, None], axis=0) for column in sums.T])
        differences = means[:, None] - means
        tied = (errors <= rounding) & (np.abs(differences) <= rounding)
        errors = np.where(tied, np.inf, np.maximum(errors, rounding))
        return cls(differences / errors, tied, sums.T @ sums, 1.5 / share)
