"""Variable-memory Markov chains on the quantised changes, by the context algorithm.

A context is split by one older symbol if the parts predict better than it does, or if any
part is split in turn. Each forecast uses the longest context that this leaves.
"""

from collections.abc import Iterator

import numpy as np

from volcore.arrays import Floats
from volcore.studies.nprvm.rivals.base import Fit, Lags
from volcore.studies.nprvm.rivals.symbols import SymbolicFamily, leaning, tally

LEVELS = (0.05, 0.01, 0.001)  # at which a split is significant


class VariableMemory(SymbolicFamily):
    @property
    def thresholds(self) -> Floats:
        """Gains in log likelihood."""
        from scipy.special import chdtri

        return np.round(chdtri(self.symbols - 1, LEVELS) / 2, 2)

    @property
    def labels(self) -> list[str]:
        return [f"threshold={threshold:g}" for threshold in self.thresholds]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        deepest, base = self.deepest, self.symbols
        seen, later = (self.contexts(vectors, deepest) for vectors in self.quantised(lags))
        counts = [tally(seen % base**d, base**d, lags.targets) for d in range(deepest + 1)]
        leanings = [leaning(*counts[d], later % base**d) for d in range(deepest + 1)]
        gains = {d: _gain(np.array(counts[d]), base) for d in range(deepest, 0, -1)}
        for threshold in self.thresholds:
            forecasts, sizes = np.full(later.shape, np.nan), np.ones(len(later), np.int64)
            deeper = np.zeros((len(later), base**deepest), bool)
            for depth, gain in gains.items():
                is_split = (gain > threshold) | np.any(np.hsplit(deeper, base), axis=0)
                kept, deeper = np.tile(is_split, base), is_split
                longest = np.isnan(forecasts) & np.take_along_axis(kept, later % base**depth, 1)
                forecasts[longest] = leanings[depth][longest]
                sizes += kept.sum(axis=1)
            yield np.where(np.isnan(forecasts), leanings[0], forecasts), sizes


def _gain(counts: Floats, symbols: int) -> Floats:
    """The log likelihood gained by each split that makes these move × window × context counts."""
    parts = np.split(counts, symbols, axis=2)
    return np.sum(list(map(_likelihood, parts)), axis=0) - _likelihood(np.sum(parts, axis=0))


def _likelihood(counts: Floats) -> Floats:
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=0), 1)
    return (counts * np.log(shares)).sum(axis=0)
