"""How series move together, and the covariance that this gives to any model's volatilities.

Scaling a correlation matrix by each forecast would let the forecasts' noise break every hedge. So
what the forecasts share scales the whole matrix, and a series' own surprise goes mostly to its
diagonal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.risk.covariance import residuals
from volcore.risk.covariance.factors import Factors, cleaned_factors
from volcore.risk.covariance.followers import Link, find_links, netted, rejoined, remainders

WINDOW_DAYS = 1250
_LEAST_DAYS = 10  # a series with fewer in the window is taken as a typical one
_SLOW, _FAST, _FAST_SHARE = 350, 30, 0.15  # half-lives in days
_MARKET, _MARKET_POWER = 20, 0.8  # the half-life and the pull of the leading factor's recent share
_BETAS, _BETAS_SHARE = 40, 0.5  # the same of the recent loadings on it
_EVENING = 0.3  # the power of each series' own share by which it is divided, for shrinking
_BELIEVED_CALM = 0.6  # of a forecast's fall below the others', since an optimiser seeks those out
_SCALED = 0.3  # of a series' own surprise, on a log scale
_INDEPENDENT = 0.6  # the own share from which a surprise can go to the diagonal
_LEAST_SPECIFIC = 0.5
_LEAST_REMAINDER = 1e-5  # of the leader's volatility
_LEAST_VOLATILITY = 1e-9


@dataclass(frozen=True, eq=False)
class Structure:
    """Of leaders and remainders: their usual `spreads`, and their correlations as `factors`."""

    links: list[Link]
    spreads: Floats
    factors: Factors
    own_shares: Floats

    @classmethod
    def fit(cls, returns: Floats, horizons: Sequence[int]) -> list["Structure"]:
        """One for each horizon, from day × series log returns that are NaN where there is none."""
        returns = np.array(returns[-WINDOW_DAYS:], order="C")
        returns[:, np.sum(~np.isnan(returns), axis=0) < _LEAST_DAYS] = np.nan
        weights = (1 - _FAST_SHARE) * decaying(len(returns), _SLOW)
        weights += _FAST_SHARE * decaying(len(returns), _FAST)
        links = find_links(returns, weights)
        values, spreads = residuals.standardised(remainders(returns, links), weights)
        values, levelled = residuals.standardised(residuals.levelled(values), weights)
        shares = residuals.own_shares(values, weights)
        free = residuals.freedom(shares)
        free[[link.follower for link in links]] = 0  # no forecast makes up for a remainder's jumps
        values, bounded = residuals.standardised(residuals.without_jumps(values, free), weights)
        values, structures = residuals.filled(values, weights), []
        for horizon in horizons:
            own = residuals.synchronised(values, weights, free, horizon)
            factors, sizes = _correlations(own, weights, shares)
            # A bound series keeps the size that the fit gave it, which an exact relation needs.
            usual = spreads * levelled * bounded * sizes ** (1 - free)
            structures.append(cls(links, usual, factors, shares))
        return structures

    def matrix(self, volatilities: Floats) -> Floats:
        """The covariance, in the units of the volatilities squared. It is positive definite."""
        scales, specific = self._scaled(volatilities)
        loadings = scales[:, None] * self.factors.loadings
        matrix = loadings @ loadings.T
        matrix[np.diag_indices_from(matrix)] += scales**2 * specific
        rejoined(rejoined(matrix, self.links).T, self.links)
        return (matrix + matrix.T) / 2

    def correlations(self, volatilities: Floats, chosen: Integers) -> Floats:
        """Of the `chosen` series alone."""
        books = chosen[:, None] == np.arange(len(volatilities))
        matrix = np.array([self.times(book, volatilities)[chosen] for book in books.astype(float)])
        return as_correlations(matrix)

    def times(self, book: Floats, volatilities: Floats) -> Floats:
        """`matrix @ book` for each row of volatilities, without ever forming the matrix."""
        scales, specific = self._scaled(volatilities)
        exposure, loadings = scales * netted(book, self.links), self.factors.loadings
        return rejoined(
            scales * (exposure @ loadings @ loadings.T + specific * exposure), self.links
        )

    def _scaled(self, volatilities: Floats) -> tuple[Floats, Floats]:
        """The scale of each row of the factor form, and its specific part."""
        volatilities = np.maximum(volatilities, _LEAST_VOLATILITY)
        is_forecast: Flags = np.ones(len(self.spreads), bool)
        is_forecast[[link.follower for link in self.links]] = False
        has_moved = self.spreads > 0
        surprises = np.log(volatilities / np.where(has_moved, self.spreads, 1))
        telling = is_forecast & has_moved
        common = surprises @ telling / max(telling.sum(), 1)
        common = np.asarray(common)[..., None]
        own = telling * residuals.freedom(self.own_shares) * (surprises - common)
        own = np.maximum(own, _BELIEVED_CALM * own)
        wanted = np.where(
            is_forecast & ~has_moved, volatilities, self.spreads * np.exp(common + own)
        )
        wanted = np.maximum(wanted, _LEAST_REMAINDER * volatilities)

        independence = np.minimum(self.own_shares / _INDEPENDENT, 1) ** 2
        added = np.expm1(2 * (1 - _SCALED) * independence * own)
        added = np.maximum(added, (_LEAST_SPECIFIC - 1) * self.factors.specific)
        return wanted / np.sqrt(1 + added), self.factors.specific + added


def decaying(days: int, half_life: float) -> Floats:
    weights = 0.5 ** (np.arange(days)[::-1] / half_life)
    return weights / weights.sum()


def as_correlations(covariance: Floats) -> Floats:
    sizes = np.sqrt(np.diag(covariance))
    return covariance / np.outer(sizes, sizes)


def _correlations(values: Floats, weights: Floats, shares: Floats) -> tuple[Factors, Floats]:
    """With the size of each series before it was scaled to 1.

    Shrinkage pulls toward equal specific variances, so it is done where they are more nearly equal.
    """
    values, spreads = residuals.standardised(values, weights)
    evening = (shares + 0.02) ** _EVENING
    values = values / evening
    factors = cleaned_factors(values * np.sqrt(weights)[:, None])
    factors.loadings[:, 0] = _recent_market(factors.loadings[:, 0], values, weights)
    sizes = np.sqrt(factors.diagonal)
    correlations = Factors(factors.loadings / sizes[:, None], factors.specific / sizes**2)
    return correlations, spreads * evening * sizes


def _recent_market(loadings: Floats, values: Floats, weights: Floats) -> Floats:
    """The leading factor's loadings and share of all variance, moved toward the last weeks'."""
    market, whole = values @ loadings, np.sum(values**2, axis=1)
    months, weeks = decaying(len(values), _BETAS), decaying(len(values), _MARKET)
    if not weeks @ market**2 > 0:
        return loadings
    recent, usual = ((w * market) @ values / (w @ market**2) for w in (months, weights))
    loadings = loadings + _BETAS_SHARE * (recent - usual) * np.sqrt(weights @ market**2)
    now, before = ((w @ market**2) / (w @ whole) for w in (weeks, weights))
    return loadings * (now / before) ** (_MARKET_POWER / 2)
