"""Series that all but repeat another: a second listing, a share class, a leveraged fund.

Each is modelled as a multiple of its leader plus a remainder. Neither shrinkage nor the noise in
two separate forecasts can then break the hedge between them.
"""

from typing import NamedTuple

import numpy as np

from volcore.arrays import Floats

_CORRELATION = 0.97
_DAYS, _MIN_DAYS = 250, 15
_LARGEST = 4  # standard deviations, so that one shared crash links no two series


class Link(NamedTuple):
    follower: int
    leader: int
    multiple: float


def find_links(returns: Floats, weights: Floats) -> list[Link]:
    """From day × series returns with NaN, and the days' weights. A leader's own link comes first.

    A series follows the closest of those that have a longer history.
    """
    order = np.argsort(np.isnan(returns).sum(axis=0), kind="stable")
    closeness = np.tril(_squared_correlations(returns[-_DAYS:, order]), -1)
    links = []
    for rank in np.flatnonzero(closeness.max(axis=1) > _CORRELATION**2):
        follower, leader = order[rank], order[closeness[rank].argmax()]
        own, led = returns[:, follower], returns[:, leader]
        both = ~np.isnan(own + led)
        weighted = (weights * led)[both]
        links.append(Link(follower, leader, float(weighted @ own[both] / (weighted @ led[both]))))
    return links


def remainders(returns: Floats, links: list[Link]) -> Floats:
    """The returns, with each follower's less its leader's share."""
    result = returns.copy()
    for follower, leader, multiple in links:
        result[:, follower] -= multiple * returns[:, leader]
    return result


def rejoined(rows: Floats, links: list[Link]) -> Floats:
    """The inverse of `remainders`, along the last axis and in place."""
    for follower, leader, multiple in links:
        rows[..., follower] += multiple * rows[..., leader]
    return rows


def netted(book: Floats, links: list[Link]) -> Floats:
    """The book's exposure to leaders and remainders."""
    exposure = book.copy()
    for follower, leader, multiple in reversed(links):
        exposure[leader] += multiple * exposure[follower]
    return exposure


def on_leaders(book: Floats, links: list[Link]) -> Floats:
    """`netted`, without the remainders."""
    exposure = netted(book, links)
    exposure[[link.follower for link in links]] = 0
    return exposure


def _squared_correlations(returns: Floats) -> Floats:
    """Each pair's, on the days that both have."""
    known = (~np.isnan(returns)).astype(np.float32)
    values = np.nan_to_num(returns)
    spreads = np.sqrt(np.sum(values**2, axis=0) / np.maximum(known.sum(axis=0), 1))
    values = (values / np.where(spreads > 0, spreads, 1)).clip(-_LARGEST, _LARGEST)
    values = values.astype(np.float32)
    squares = (values**2).T @ known
    moves = (values != 0).astype(np.float32)
    enough = moves.T @ moves >= _MIN_DAYS
    return enough * (values.T @ values) ** 2 / np.maximum(squares * squares.T, 1e-20)
