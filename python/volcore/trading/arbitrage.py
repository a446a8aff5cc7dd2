"""Straddles whose quotes cannot be right. No later day is used to tell."""

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats, Integers

_REACH = 2  # strikes on each side
_SLACK = 0.3  # of the cheaper straddle: room for last trades, interest and early exercise
_BASIS, _BASIS_PER_YEAR = 0.15, 0.25  # by which a lone pair's forward may differ from the spot
_FAR = 0.3  # a strike further than this from the spot casts doubt on the spot instead
_LEAP = 5  # times the day before's straddle


def are_misquoted(pairs: pd.DataFrame, listings: pd.DataFrame, spot: Floats) -> Flags:
    """For the rows of `Quotes.pairs`, given each listing's `spot`.

    Strikes of one expiry share a forward, and their straddles differ by no more than they do. A
    pair that breaks this with most of its neighbours is wrong, if they keep it with theirs and the
    spot does not take its side. One without such neighbours is set against the spot and the day
    before.
    """
    listing, strike, call, put = (pairs[c].to_numpy() for c in ("listing", "strike", "call", "put"))
    starts = [np.diff(labels, prepend=-1) != 0 for labels in (listing, pairs["root"].to_numpy())]
    group = np.cumsum(starts[0] | starts[1])
    price, forward = call + put, strike + call - put
    slack = _SLACK * price + 2 * np.nan_to_num(pairs["spread"].to_numpy())
    neighbours, agreeing = np.zeros((2, len(pairs)), np.int8)
    sides = [(slice(None, -step), slice(step, None)) for step in range(1, _REACH + 1)]
    for low, high in sides:
        is_beside = group[low] == group[high]
        gap = np.abs(price[high] - price[low]) - (strike[high] - strike[low])
        np.maximum(gap, np.abs(forward[high] - forward[low]), out=gap)
        agree = is_beside & (gap <= np.minimum(slack[low], slack[high]))
        for side in (low, high):
            neighbours[side] += is_beside
            agreeing[side] += agree
    is_backed = (agreeing > 0) & (2 * agreeing >= neighbours)

    wrong = np.zeros(len(pairs), bool)
    doubted = np.flatnonzero(~is_backed)
    for step in (*range(-_REACH, 0), *range(1, _REACH + 1)):
        other = (doubted + step).clip(0, len(pairs) - 1)
        own, theirs = (np.abs(forward[each] - spot[listing[doubted]]) for each in (doubted, other))
        room = np.minimum(slack[doubted], slack[other])
        has_the_spot = (own <= room) & (theirs - own > room)
        wrong[doubted] |= is_backed[other] & (group[other] == group[doubted]) & ~has_the_spot
    if len(alone := doubted[~wrong[doubted]]):
        at = listing[alone]
        room = _BASIS + _BASIS_PER_YEAR * listings["years"].to_numpy()[at]
        is_off = np.abs(forward[alone] / spot[at] - 1) > room
        is_off &= np.abs(strike[alone] / spot[at] - 1) < _FAR
        time_value = 2 * np.minimum(call[alone], put[alone])
        wrong[alone] = is_off | (time_value > _most_time_value(listings, spot, listing, price)[at])
    return wrong | (forward <= call)  # the put costs more than it can pay


def _most_time_value(
    listings: pd.DataFrame, spot: Floats, listing: Integers, price: Floats
) -> Floats:
    """By listing, from its cheapest straddle on its last day with one, and the move since."""
    cheapest = np.full(len(listings), np.nan)
    np.fmin.at(cheapest, listing, price)
    priced = listings.assign(cheapest=cheapest, spot=spot).dropna(subset="cheapest")
    before = priced.groupby(["series", "expiry"])[["cheapest", "spot"]].shift()
    most = _LEAP * (before["cheapest"] + (priced["spot"] - before["spot"]).abs())
    return most.reindex(listings.index).to_numpy()
