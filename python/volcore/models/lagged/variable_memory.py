"""Variable-memory Markov chains on the signs of the changes, by the context algorithm.

A context is kept if it predicts better than the one without its oldest symbol, or if a longer one
that ends in it is kept. Each forecast uses the longest kept context.
"""

from collections.abc import Iterator

import numpy as np

from volcore.arrays import Floats
from volcore.models.lagged.base import Fit, LaggedFamily, Lags
from volcore.models.lagged.symbols import contexts, leaning, tally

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
        gains = {
            d: _gain(np.array(counts[d]), np.tile(counts[d - 1], 2)) for d in range(deepest, 0, -1)
        }
        for threshold in THRESHOLDS:
            forecasts, sizes = np.full(later.shape, np.nan), np.ones(len(later), np.int64)
            needed = np.zeros((len(later), 2**deepest), bool)
            for depth, gain in gains.items():
                kept = needed | (gain > threshold)
                longest = np.isnan(forecasts) & np.take_along_axis(kept, later % 2**depth, axis=1)
                forecasts[longest] = leanings[depth][longest]
                sizes += kept.sum(axis=1)
                needed = np.logical_or(*np.hsplit(kept, 2))
            yield np.where(np.isnan(forecasts), leanings[0], forecasts), sizes


def _gain(own: Floats, parent: Floats) -> Floats:
    """From symbol × window × context counts: the log likelihood that a context's own odds add."""
    expected = own.sum(axis=0) * parent / np.maximum(parent.sum(axis=0), 1)
    return (own * np.log(np.divide(own, expected, out=np.ones_like(own), where=own > 0))).sum(
        axis=0
    )
