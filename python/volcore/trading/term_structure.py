"""What each listing's options say: the forward, the volatility there, and an event's move."""

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.trading.black import implied_volatility
from volcore.trading.pairs import can_open, nearest, parity_forwards

_NEAR = 0.8  # a pair is near the money if its legs differ by under this share of their sum
_LEAST_STRIKES, _LARGEST_ERROR = 4, 0.005  # for a discount factor to be taken from the quotes
_HIGHEST_RATE = 0.2


def at_the_forward(pairs: pd.DataFrame, years: Floats, rate: float | None) -> pd.DataFrame:
    """By listing: `forward`, the nearest `strike` and its straddle's relative `spread`, `implied`,
    and `is_ambiguous`.

    The volatility lies on the line between the put below the forward and the call above it.
    """
    pairs = pairs[can_open(pairs) & ~pairs["is_adjusted"].to_numpy()]
    growth = 1 / _discounts(pairs, years) if rate is None else np.exp(rate * years)
    forward, listing = parity_forwards(pairs, growth), pairs["listing"].to_numpy()
    gap = pairs["strike"].to_numpy() / forward[listing] - 1
    best = nearest(pairs, np.abs(gap), ~np.isnan(gap))
    is_own = pairs["root"].to_numpy() == best["root"].reindex(range(len(years))).to_numpy()[listing]
    at, strikes, volatilities = best.index, [], []
    for leg, among in {"put": gap <= 0, "call": gap > 0}.items():
        side = nearest(pairs, np.abs(gap), among & is_own).reindex(at)
        price, strike = side[leg].to_numpy() * growth[at], side["strike"].to_numpy()
        strikes.append(strike)
        found = implied_volatility(price, forward[at], strike, years[at], leg == "call")
        volatilities.append(found.value)
    (low, high), (below, above) = strikes, volatilities
    between = below + (above - below) * (forward[at] - low) / (high - low)
    return best[["strike", "is_ambiguous"]].assign(
        forward=forward[at],
        implied=np.where(np.isnan(between), np.fmax(below, above), between),
        spread=2 * best["spread"] / (best["call"] + best["put"]),
    )


def _discounts(pairs: pd.DataFrame, years: Floats) -> Floats:
    """A call less a put falls with the strike by the discount factor. 1 where that is unsure."""
    gap = (pairs["call"] - pairs["put"]).to_numpy()
    near = np.abs(gap) < _NEAR * (pairs["call"] + pairs["put"]).to_numpy()
    listing, strike, gap = (
        pairs["listing"].to_numpy()[near],
        pairs["strike"].to_numpy()[near],
        gap[near],
    )

    def total(values: Floats) -> Floats:
        return np.bincount(listing, values, len(years)).astype(float)

    count = total(np.ones(len(listing)))
    with np.errstate(divide="ignore", invalid="ignore"):
        strike, gap = (values - (total(values) / count)[listing] for values in (strike, gap))
        squares = total(strike**2)
        discount = -total(strike * gap) / squares
        error = np.sqrt(total((gap + discount[listing] * strike) ** 2) / (count - 2) / squares)
    is_sure = (count >= _LEAST_STRIKES) & (error < _LARGEST_ERROR)
    return np.where(is_sure, discount.clip(np.exp(-_HIGHEST_RATE * years), 1), 1)


def implied_move(
    variances: Floats, sessions: Floats, events: np.ndarray, ordinary: float
) -> tuple[float, str]:
    """The root of the variance that the first event adds, and what gave an ordinary day's.

    The arrays are by expiry: the total implied variance, and the sessions and `events` until then.
    `ordinary` is a forecast of such a day's variance, for when no other expiry shows it.
    """
    first, source = int(np.argmax(events > 0)), "forecast"
    if first and sessions[first - 1] > 1:
        ordinary, source = variances[first - 1] / sessions[first - 1], "earlier expiry"
    elif len(later := np.flatnonzero((events == events[first]) & (sessions > sessions[first] + 1))):
        added = variances[later[0]] - variances[first]
        ordinary, source = max(added, 0) / (sessions[later[0]] - sessions[first]), "later expiry"
    return float(np.sqrt(np.maximum(variances[first] - ordinary * sessions[first], 0))), source
