"""Drawing a model's later days. Arrays are path × day."""

import numpy as np

from volcore._core import garch
from volcore.arrays import Floats


def drawn(future: garch.Future, paths: int, days: int, seed: int) -> tuple[Floats, Floats]:
    """Shocks, and their days' variances in the footing's units."""
    random = np.random.default_rng(seed)
    shocks = future.quantiles(random.random(paths * days)).reshape(paths, days)
    return shocks, future.simulate(shocks, random.standard_normal((paths, days)))


def with_mean(residuals: Floats, mean: Floats, earlier: Floats) -> Floats:
    """The returns that follow `earlier`. `mean` is empty, or a constant and the lags' weights."""
    if len(mean) < 2:
        return residuals + mean.sum()
    from scipy.signal import lfilter, lfiltic

    polynomial = np.append(1, -mean[1:])
    state = np.tile(lfiltic([1], polynomial, earlier[: -len(mean) : -1]), (len(residuals), 1))
    return lfilter([1], polynomial, residuals + mean[0], zi=state)[0]
