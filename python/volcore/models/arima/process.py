"""One ARIMA model, and its forecasts from every row of a series."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from volcore._core import arma
from volcore.arrays import Floats, Integers


class Process(NamedTuple):
    """With x the series differenced `d` times, less `mean`, and shocks ε of this `variance`:

    x[t] = ar[0] x[t−1] + … + ε[t] + ma[0] ε[t−1] + …
    """

    d: int
    ar: Floats
    ma: Floats
    mean: float
    variance: float
    loglikelihood: float
    converged: bool

    @property
    def order(self) -> tuple[int, int, int]:
        return len(self.ar), self.d, len(self.ma)

    @property
    def aic(self) -> float:
        """Counts the variance, and the mean that a model has when d is 0."""
        return 2 * (len(self.ar) + len(self.ma) + 1 + (self.d == 0) - self.loglikelihood)

    def predict(
        self, series: Floats, first: int, steps: Integers, averaged: bool = False
    ) -> Floats:
        """Origin × step: expected values from row `first` and each later row, as it knew them.

        `averaged` gives the mean over all steps up to each one instead.
        """
        near = arma.forecasts(np.diff(series, self.d) - self.mean, self.ar, self.ma)
        weights = self._continued(np.eye(near.shape[1]), steps.max())
        reach = steps.astype(float)
        if averaged:
            weights = weights.cumsum(axis=0) / np.arange(1, len(weights) + 1)[:, None]
            reach = (steps + 1) / 2
        near = np.vstack([np.zeros((self.d, near.shape[1])), near])[first : len(series)]
        expected = np.einsum("rk,sk->rs", near, weights[steps - 1])
        expected += series[first:, None] if self.d else self.mean
        if self.d == 2:
            expected += np.diff(series, prepend=series[0])[first:, None] * reach
        return expected

    def half_widths(self, steps: Integers, level: float) -> Floats:
        """Of normal intervals at each step. They take the parameters as known."""
        response = np.zeros(max(len(self.ar), len(self.ma) + 1))
        response[: len(self.ma) + 1] = [1, *self.ma]
        for k in range(1, len(response)):
            response[k] += self.ar[:k] @ response[k - 1 :: -1][: len(self.ar)]
        variances = self.variance * np.cumsum(self._continued(response, steps.max()) ** 2)
        return NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(variances[steps - 1])

    def _continued(self, head: Floats, rows: int) -> Floats:
        """`head` carried on by the autoregression to at least `rows` rows, and undifferenced."""
        path = np.zeros((max(rows, len(head)), *head.shape[1:]))
        path[: len(head)] = head
        oldest_first = self.ar[::-1]
        for row in range(len(head), rows):
            path[row] = oldest_first @ path[row - len(self.ar) : row]
        for _ in range(self.d):
            path = path.cumsum(axis=0)
        return path
