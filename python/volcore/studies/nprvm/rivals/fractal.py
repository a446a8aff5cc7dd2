"""The fractal prediction machine on the quantised changes.

The chaos game maps each past to a point of [0, 1], on which pasts that end alike lie close.
K-means cuts the points into states, so that memory is deep where the data is dense.
"""

from collections.abc import Iterator

import numpy as np

from volcore.arrays import Floats, Integers
from volcore.studies.nprvm.rivals.base import Fit, Lags
from volcore.studies.nprvm.rivals.symbols import SymbolicFamily, leaning, tally, totals

CODEBOOKS = (2, 4, 6, 10, 16)
_LLOYD_STEPS = 10


class FractalMachine(SymbolicFamily):
    @property
    def labels(self) -> list[str]:
        return [f"codebook={size}" for size in CODEBOOKS]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        weights = (1 / self.symbols) ** np.arange(1, self.dimension + 1)
        points, later = (np.dot(vectors, weights) for vectors in self.quantised(lags))
        for size in CODEBOOKS:
            centres = _k_means(points, size)
            counts = tally(_nearest(points, centres), size, lags.targets)
            yield leaning(*counts, _nearest(later, centres)), size


def _k_means(points: Floats, size: int) -> Floats:
    """Each window's centres in rising order, from a start at its quantiles."""
    centres = np.quantile(points, (np.arange(size) + 0.5) / size, axis=1).T
    for _ in range(_LLOYD_STEPS):
        cells = _nearest(points, centres)
        members = totals(cells, size, np.ones_like(points))
        means = totals(cells, size, points) / np.maximum(members, 1)
        centres = np.sort(np.where(members > 0, means, centres), axis=1)
    return centres


def _nearest(points: Floats, centres: Floats) -> Integers:
    borders = (centres[:, 1:] + centres[:, :-1]) / 2
    return (points > borders.T[..., None]).sum(axis=0)
