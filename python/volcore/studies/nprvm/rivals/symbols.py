"""Changes as symbols, and the rises and falls after them. A state is a number for the past."""

import math
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.studies.nprvm.rivals.base import LaggedFamily, Lags

MAX_SYMBOLS = 16
_MAX_STATES = 256


@dataclass(frozen=True)
class SymbolicFamily(LaggedFamily):
    """Two symbols are a fall and a rise. More also tell sizes apart, by the training days' own."""

    symbols: int = 2

    @property
    def deepest(self) -> int:
        """The longest context, in symbols, that there are inputs and states for."""
        return min(self.dimension, int(math.log2(_MAX_STATES) / math.log2(self.symbols)))

    def quantised(self, lags: Lags) -> tuple[Integers, Integers]:
        """The inputs and the later vectors. Symbols get equal shares, mirrored around 0."""
        shares = (2 * np.arange(1, self.symbols) - self.symbols) / self.symbols
        sizes = np.quantile(np.abs(lags.targets), np.abs(shares), axis=1)
        borders = (np.sign(shares)[:, None] * sizes)[..., None, None]
        return (lags.inputs > borders).sum(axis=0), (lags.later > borders).sum(axis=0)

    def contexts(self, vectors: Integers, depth: int) -> Integers:
        """The last `depth` symbols as the digits of a number, the newest lowest."""
        return vectors[..., :depth] @ self.symbols ** np.arange(depth)


def totals(states: Integers, count: int, values: Floats | Flags) -> Floats:
    """Window × state sums of `values`, for window × day `states` below `count`."""
    cells = states + count * np.arange(len(states))[:, None]
    sums = np.bincount(cells.ravel(), values.ravel(), count * len(states))
    return np.asarray(sums, float).reshape(-1, count)


def tally(states: Integers, count: int, targets: Floats) -> tuple[Floats, Floats]:
    """Window × state: how many rises, and how many falls, followed."""
    return totals(states, count, targets > 0), totals(states, count, targets <= 0)


def leaning(rises: Floats, falls: Floats, states: Integers) -> Floats:
    """P(rise) − P(fall) in each of `states`. An even or unseen state leans as the window does."""
    lead, days = rises - falls, rises + falls
    overall = lead.sum(axis=1, keepdims=True) / days.sum(axis=1, keepdims=True)
    return np.take_along_axis((lead + overall) / (days + 1), states, axis=1)
