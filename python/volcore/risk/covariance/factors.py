"""A covariance matrix as factors and a diagonal, shrunk by as much as held-out days ask.

A sample's small eigenvalues are too small, and an optimiser believes them. So each is replaced by
the variance that the direction of its rank shows on days which had no part in choosing it. Noise
then flattens out, while a real hedge keeps its small variance.
"""

from typing import NamedTuple

import numpy as np

from volcore.arrays import Floats

FULL_RANK = 150  # series, up to which every direction is kept
_FACTORS = 40  # beyond that
_FOLDS = 4
_ITERATIONS = 3
_FLOOR = 1e-8


class Factors(NamedTuple):
    """The matrix `loadings @ loadings.T + diag(specific)`. The largest factor comes first."""

    loadings: Floats
    specific: Floats

    @property
    def diagonal(self) -> Floats:
        return np.sum(self.loadings**2, axis=1) + self.specific


def cleaned_factors(rows: Floats) -> Factors:
    """Of `rows.T @ rows`, whose diagonal is near 1 or is 0. The rows come weighted."""
    series = rows.shape[1]
    count = series if series <= FULL_RANK else _FACTORS
    directions = leading_directions(rows, count)
    variances = np.zeros(count)
    folds = np.arange(len(rows))[::-1] % _FOLDS
    for fold in range(_FOLDS):
        chosen = leading_directions(rows[folds != fold], count)
        variances += np.sum((rows[folds == fold] @ chosen) ** 2, axis=0)
    variances = np.maximum(_falling(variances), _FLOOR)
    if count == series:
        rest = variances[-1]
        return Factors(directions * np.sqrt(variances - rest), np.full(series, rest))
    rest = max(np.sum(rows**2) - variances.sum(), 0) / (series - count)
    loadings = directions * np.sqrt(np.maximum(variances - rest, 0))
    unexplained = np.sum((rows - rows @ directions @ directions.T) ** 2, axis=0)
    specific = np.maximum(np.sum(rows**2, axis=0) - np.sum(loadings**2, axis=1), unexplained)
    return Factors(loadings, np.maximum(specific, _FLOOR))


def leading_directions(rows: Floats, count: int) -> Floats:
    """Series × `count` eigenvectors of `rows.T @ rows`. A large panel's come by iteration."""
    if rows.shape[1] <= FULL_RANK:
        return np.linalg.eigh(rows.T @ rows)[1][:, : -count - 1 : -1]
    basis = np.random.default_rng(0).standard_normal((count + 10, len(rows))) @ rows
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(basis.T)[0].T @ rows.T @ rows
    basis = np.linalg.qr(basis.T)[0]
    return basis @ leading_directions(rows @ basis, count)


def _falling(values: Floats) -> Floats:
    """The nearest sequence that never rises."""
    from scipy.optimize import isotonic_regression

    return isotonic_regression(values, increasing=False).x
