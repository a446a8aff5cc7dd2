"""The sparse kernel models and the study's protocol, written plainly and slowly."""

import numpy as np


def kernel(a, b, width):
    exponent = -((a[:, None] - b[None]) ** 2).sum(axis=2) / (2 * width**2)
    return np.where(exponent < -40, 0, np.exp(exponent))


def em(K, y, cut, gamma=None):
    """The indices kept, their weights, the noise variance and the weights' covariance."""
    G, b = K.T @ K, K.T @ y
    kept = np.arange(len(y))
    w = np.linalg.solve(G + 1e-3 * np.eye(len(y)), b)
    for _ in range(1000):
        noise = max(np.mean((y - K[:, kept] @ w) ** 2), 1e-10)
        stays = 1 / w**2 <= cut
        kept, before = kept[stays], w[stays]
        U = np.diag(np.abs(before) if gamma is None else np.sqrt(np.abs(before) / np.sqrt(gamma)))
        inner = noise * np.eye(len(kept)) + U @ G[np.ix_(kept, kept)] @ U
        w = U @ np.linalg.solve(inner, U @ b[kept])
        still = np.linalg.norm(w - before) < 1e-3 * np.linalg.norm(before)
        if not len(kept) or (still and stays.all()):
            break
    return kept, w, noise, noise * U @ np.linalg.solve(inner, U)


def log_evidence(K, y, kept, precisions, noise):
    covariance = noise * np.eye(len(y)) + K[:, kept] / precisions @ K[:, kept].T
    return -(np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2


def study(volatility, train, validation, test, widths, cuts, dimension=10, delay=1):
    """Test-day forecasts of NPRVM, and positions of Simple and NPRVM+Simple, with NPRVM's sizes."""
    changes = np.diff(volatility)
    reach = (dimension - 1) * delay
    x = np.array([changes[t - reach : t + 1 : delay] for t in range(reach, len(changes))])
    y = changes[reach + 1 :]
    nprvm, simple, both, sizes = [], [], [], []
    for start in range(0, len(x) - train - validation, test):
        fit, later = (
            slice(start, start + train),
            slice(start + train, start + train + validation + test),
        )
        scale = y[fit].std()
        rung = y[:train].std() * 2 ** (np.round(4 * np.log2(scale / y[:train].std())) / 4)

        def payoff(forecast, later=later):
            position = np.where(forecast[:validation] > 0, 1, -1)
            return round(position @ y[later][:validation], 11)

        fits = []
        for width in np.sqrt(widths) * rung:
            for cut in cuts:
                kept, w, *_ = em(kernel(x[fit], x[fit], width), y[fit] / scale, cut)
                if len(kept):
                    fits.append((scale * kernel(x[later], x[fit][kept], width) @ w, len(kept)))
        last = np.where(x[later, -1] > 0, 1.0, -1.0)
        trivial = max([-np.ones_like(last), np.ones_like(last), last, -last], key=payoff)
        best, size = max(fits, key=lambda f: (payoff(f[0]), -f[1]), default=(last * np.nan, 0))
        better = size and payoff(best) > payoff(trivial)
        nprvm += list(best[validation:])
        simple += list(trivial[validation:])
        both += list(np.where((best if better else trivial)[validation:] > 0, 1, -1))
        sizes.append(size)
    return np.array(nprvm), np.array(simple), np.array(both), sizes
