"""Variable-memory Markov chains on the signs of the changes, by the context algorithm.

A context is split by one older symbol if the two halves predict better than it does, or if either
half is split in turn. Each forecast uses the longest context that this leaves.
"""

from collections.abc import Iterator

import numpy as np

from volcore.arrays import Floats
from volcore.studies.nprvm.rivals.base import Fit, LaggedFamily, Lags
from volcore.studies.nprvm.rivals.symbols import contexts, leaning, tally

MAX_DEPTH = 8
#: Gains in log likelihood: half of χ² with one degree of freedom at 5%, 1% and 0.1%.
THRESHOLDS = (1.92, 3.32, 5.41)


class VariableMemory(LaggedFamily):
    @property
    def labels(self) -> list[str]:
        return [f"threshold={threshold:g}" for threshold in THRESHOLDS]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        deepest = min(MAX_DEPTH, self.dimension)
        seen, later = contexts(lags.inputs, deepest), contexts(lags.later, deepest)
        counts = [tally(seen % 2**d, 2**d, lags.targets) for d in range(deepest + 1)]
        leanings = [leaning(*counts[d], later % 2**d) for d in range(deepest + 1)]
        gains = {d: _gain(np.array(counts[d])) for d in range(deepest, 0, -1)}
        for threshold in THRESHOLDS:
            forecasts, sizes = np.full(later.shape, np.nan), np.ones(len(later), np.int64)
            deeper = np.zeros((len(later), 2**deepest), bool)
            for depth, gain in gains.items():
                is_split = (gain > threshold) | np.logical_or(*np.hsplit(deeper, 2))
                kept, deeper = np.tile(is_split, 2), is_split
                longest = np.isnan(forecasts) & np.take_along_axis(kept, later % 2**depth, axis=1)
                forecasts[longest] = leanings[depth][longest]
                sizes += kept.sum(axis=1)
            yield np.where(np.isnan(forecasts), leanings[0], forecasts), sizes


def _gain(counts: Floats) -> Floats:
    """The log likelihood gained by each split that makes these symbol × window × context counts."""
    first, second = np.split(counts, 2, axis=2)
    return _likelihood(first) + _likelihood(second) - _likelihood(first + second)


def _likelihood(counts: Floats) -> Floats:
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=0), 1)
    return (counts * np.log(shares)).sum(axis=0)
