"""The NPRVM study as a careful NumPy user would write it: the peer for the whole protocol.

The widths share their distances, the cuts share the kernel, the Gram matrix and the ridge start,
LAPACK is called directly, and residuals come from the normal equations.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dposv

TRAIN, VALIDATION, TEST, DIMENSION = 500, 125, 5, 10


def squared_distances(a, b):
    distances = a @ (-2 * b.T)
    distances += (a * a).sum(axis=1)[:, None]
    distances += (b * b).sum(axis=1)
    return distances


def kernel(distances, squared_width):
    exponent = distances * (-0.5 / squared_width)
    far = exponent < -40
    np.exp(exponent, out=exponent)
    exponent[far] = 0
    return exponent


def solve(gram, moment, penalties, squares):
    """`gram` is a scratch copy in C order, of which the lower triangle is read."""
    gram.flat[:: len(gram) + 1] += penalties
    _, weights, _ = dposv(gram.T, moment, overwrite_a=True)
    return weights, (squares - weights @ (moment + penalties * weights)) / TRAIN


def em(gram, moment, squares, weights, noise, cut):
    kept = np.arange(len(weights))
    while True:
        stays = np.flatnonzero(weights * weights * cut >= 1)
        pruned, before = len(stays) < len(weights), weights[stays]
        if pruned:
            kept, moment, gram = kept[stays], moment[stays], gram.take(stays, 0).take(stays, 1)
        if not len(kept):
            return kept, before
        weights, noise = solve(gram.copy(), moment, noise / (before * before), squares)
        step = weights - before
        if not pruned and step @ step < 1e-6 * (before @ before):
            return kept, weights


def forecasts_on_test_days(prices):
    volatility = np.log(prices).diff().rolling(21).std() * np.sqrt(252)
    changes = volatility.diff().dropna().to_numpy()
    x, y = sliding_window_view(changes, DIMENSION), changes[DIMENSION:]
    base, forecasts = y[:TRAIN].std(), []
    for start in range(0, len(x) - TRAIN - VALIDATION, TEST):
        stop = start + TRAIN
        scale = y[start:stop].std()
        rung = base * 2 ** (np.round(4 * np.log2(scale / base)) / 4)
        inputs, later = x[start:stop] / rung, x[stop : stop + VALIDATION + TEST] / rung
        targets, moves = y[start:stop] / scale, y[stop : stop + VALIDATION]
        distances, squares = squared_distances(inputs, inputs), targets @ targets
        best, rank = np.zeros(len(later)), (-np.inf, 0)
        for squared_width in (1.25, 2.5, 10, 40):
            matrix = kernel(distances, squared_width)
            gram, moment = dsyrk(1.0, matrix.T).T, matrix @ targets
            ridge = solve(gram.copy(), moment, 1e-3, squares)
            for cut in (0.25, 0.5):
                kept, weights = em(gram, moment, squares, *ridge, cut)
                if len(kept):
                    forecast = (
                        kernel(squared_distances(later, inputs[kept]), squared_width) @ weights
                    )
                    payoff = np.where(forecast[:VALIDATION] > 0, moves, -moves).sum()
                    if (payoff, -len(kept)) > rank:
                        best, rank = scale * forecast, (payoff, -len(kept))
        forecasts.append(best[VALIDATION:])
    return np.concatenate(forecasts)
