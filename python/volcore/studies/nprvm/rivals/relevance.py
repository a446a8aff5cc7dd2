"""The classic relevance vector machine on the changes, at one kernel width."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from volcore._core import kernel, sparse
from volcore.errors import require_positive
from volcore.kernels import require_fit_in_memory
from volcore.studies.nprvm.rivals.base import Fit, LaggedFamily, Lags

_TOLERANCE = 1e-2  # in log marginal likelihood
_MAX_STEPS = 2000


@dataclass(frozen=True)
class Relevance(LaggedFamily):
    squared_width: float = 10.0

    def __post_init__(self) -> None:
        require_positive("A width", self.squared_width)

    @property
    def labels(self) -> list[str]:
        return [f"s2={self.squared_width:g}"]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        require_fit_in_memory(lags.targets.shape[1])
        width = math.sqrt(self.squared_width)
        forecasts, sizes = np.full(lags.later.shape[:2], np.nan), []
        for row, (inputs, targets) in enumerate(zip(lags.inputs, lags.targets, strict=True)):
            fit = sparse.fit_rvm(inputs, targets, width, _TOLERANCE, _MAX_STEPS)
            sizes.append(len(fit.kept))
            if fit.kept:
                vectors = inputs[fit.kept]
                forecasts[row] = kernel.weighted_sum(lags.later[row], vectors, fit.weights, width)
        yield forecasts, sizes
