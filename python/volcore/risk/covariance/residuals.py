"""A window of returns, made fit to estimate correlations from."""

import numpy as np

from volcore.arrays import Flags, Floats
from volcore.risk.covariance.factors import FULL_RANK, leading_directions
from volcore.volatility import exponential_mean

_LEVEL_DECAY = 0.977  # a half-life of 30 days
_TAIL = 10  # the smaller, the less a wild day counts
_LARGEST = 3  # standard deviations of one series
_BOUND = 0.05  # the share of its own variance under which a series is bound to the others
_BROAD_FACTORS = 3
_PRIOR_DAYS = 10
_LEAST_OWN = 0.5  # of the variance of a series that has no day
_LEAD_T = 3  # the t-value from which a lead is believed


def spreads_of(values: Floats, weights: Floats) -> Floats:
    """Each column's weighted root mean square, over the rows that it has."""
    total = weights @ ~np.isnan(values)
    return np.sqrt(weights @ np.nan_to_num(values) ** 2 / np.where(total > 0, total, 1))


def standardised(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """With the spreads that it divided by. A column that never moves stays 0."""
    spreads = spreads_of(values, weights)
    return values / np.where(spreads > 0, spreads, 1), spreads


def levelled(values: Floats) -> Floats:
    """Standardised returns over the panel's common level, so that no crisis outweighs the rest.

    All series share each day's divisor, which keeps any exact relation between them.
    """
    squares = np.minimum(np.nan_to_num(values) ** 2, 100).sum(axis=1)
    sizes = squares / np.maximum(np.sum(~np.isnan(values), axis=1), 1)
    levels = 0.02 + exponential_mean(np.append(np.ones(10), sizes[:-1]), _LEVEL_DECAY)[9:]
    return values / np.sqrt((_TAIL * levels + sizes) / (_TAIL + 1))[:, None]


def own_shares(values: Floats, weights: Floats) -> Floats:
    """The share of each series' variance that the others cannot explain."""
    if values.shape[1] > min(FULL_RANK, len(values) / 3):
        return np.ones(values.shape[1])
    rows = np.nan_to_num(values) * np.sqrt(weights)[:, None]
    products = rows.T @ rows + 1e-8 * np.eye(rows.shape[1])
    return 1 / np.diag(np.linalg.inv(products)) / np.diag(products)


def freedom(shares: Floats) -> Floats:
    """From 0 for a series that others determine, such as a currency cross, to 1."""
    return shares**2 / (shares**2 + _BOUND**2)


def without_jumps(values: Floats, free: Floats) -> Floats:
    return values + free * (values.clip(-_LARGEST, _LARGEST) - values)


def broad_factors(values: Floats, weights: Floats) -> Floats:
    """Day × factor, standardised."""
    values = np.nan_to_num(values)
    count = min(_BROAD_FACTORS, values.shape[1])
    directions = leading_directions(values * np.sqrt(weights)[:, None], count)
    return standardised(values @ directions, weights)[0]


def filled(values: Floats, weights: Floats) -> Floats:
    """Where a series has no return, it moves with the broad factors as it does on other days.

    Its own part is then stretched, to make up for the days on which that is 0. One that has
    no day at all gets typical loadings, and noise for its own part.
    """
    known: Flags = ~np.isnan(values)
    gapped = ~known.all(axis=0)
    if not gapped.any():
        return values
    factors, result = broad_factors(values, weights), np.nan_to_num(values)
    own, known = result[:, gapped], known[:, gapped]
    count, prior = factors.shape[1], _PRIOR_DAYS * (weights @ weights)
    pairs = np.einsum("t,ti,tj->tij", weights, factors, factors).reshape(len(factors), -1)
    grams = (known.T @ pairs).reshape(-1, count, count) + prior * np.eye(count)
    seen = result[:, result.any(axis=0)] if result.any() else result
    usual = np.median(seen.T @ (weights[:, None] * factors), axis=0)
    moments = own.T @ (weights[:, None] * factors) + prior * usual
    common = factors @ np.linalg.solve(grams, moments[..., None])[..., 0].T
    shares = np.maximum(weights @ known, 1e-9)
    rest, unseen = known * (own - common) / np.sqrt(shares), ~known.any(axis=0)
    noise = np.random.default_rng(0).standard_normal((len(values), unseen.sum()))
    rest[:, unseen] = noise * np.sqrt(np.maximum(1 - weights @ common[:, unseen] ** 2, _LEAST_OWN))
    result[:, gapped] = common + rest
    return result


def synchronised(values: Floats, weights: Floats, free: Floats, horizon: int) -> Floats:
    """A market that closes early answers today's news tomorrow.

    Over several days that answer falls within the horizon, so it is moved back to the news's day.
    """
    if horizon == 1:
        return values
    factors = broad_factors(values, weights)
    yesterday = np.vstack([np.zeros(factors.shape[1]), factors[:-1]])
    weighted = weights[:, None] * yesterday
    leads, noise = weighted.T @ values, (weighted**2).T @ values**2
    leads *= free * np.maximum(1 - _LEAD_T**2 * noise / np.maximum(leads**2, 1e-20), 0)
    return values + (1 - 1 / horizon) * (factors - yesterday) @ leads
