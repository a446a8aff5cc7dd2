"""Linear autoregression on the changes, with a constant, by least squares."""

from collections.abc import Iterator

import numpy as np

from volcore.studies.nprvm.rivals.base import Fit, LaggedFamily, Lags, with_constant


class Autoregression(LaggedFamily):
    @property
    def orders(self) -> list[int]:
        return sorted({min(order, self.dimension) for order in (1, 2, 5, self.dimension)})

    @property
    def labels(self) -> list[str]:
        return [f"order={order}" for order in self.orders]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        inputs, later = with_constant(lags.inputs), with_constant(lags.later)
        gram, moment = inputs.mT @ inputs, inputs.mT @ lags.targets[..., None]
        for order in self.orders:
            used = slice(order + 1)
            weights = np.linalg.pinv(gram[:, used, used], 1e-12, hermitian=True) @ moment[:, used]
            yield (later[..., used] @ weights)[..., 0], order + 1
