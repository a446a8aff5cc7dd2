"""The pairs of a chain that can be trusted, and the one of each listing that is at the money."""

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats
from volcore.data.reading import Finding
from volcore.trading.arbitrage import are_misquoted
from volcore.trading.quotes import Quotes, least_by_listing

_LAST_RESORT = 1e3  # added to the distance of an adjusted contract, which delivers something else


def checked_pairs(quotes: Quotes, wanted: Flags, spot: Floats, raw: bool) -> pd.DataFrame:
    """`Quotes.pairs` with `is_misquoted`, which `raw` leaves false. `spot` is by listing."""
    pairs = quotes.pairs(wanted)
    wrong = np.zeros(len(pairs), bool) if raw else are_misquoted(pairs, quotes.listings, spot)
    own = pairs["underlying"].to_numpy()
    pairs["underlying"] = np.where(np.isnan(own), spot[pairs["listing"].to_numpy()], own)
    pairs["is_misquoted"] = wrong & ~pairs["is_ambiguous"].to_numpy()
    return pairs


def bounces(pairs: pd.DataFrame) -> Floats:
    """How far a pair of last trades puts the forward above where the next strikes put it, or 0.

    A delta from a pair's own forward would sell that error, and seem to gain as it goes.
    """
    errors, is_traded = np.zeros(len(pairs)), pairs["spread"].isna().to_numpy()
    if is_traded.any():
        forward = (pairs["strike"] + pairs["call"] - pairs["put"]).mask(pairs["is_misquoted"])
        by_root = forward.groupby([pairs["listing"], pairs["root"]])
        beside = pd.concat([by_root.shift(1), by_root.shift(-1)], axis=1).mean(axis=1)
        errors = (forward - beside).where(is_traded).fillna(0).to_numpy()
    return errors


def can_open(pairs: pd.DataFrame) -> Flags:
    has_forward = pairs["put"] < pairs["strike"]
    return (pairs["has_bids"] & has_forward & ~pairs["is_misquoted"]).to_numpy()


def parity_forwards(pairs: pd.DataFrame, growth: Floats) -> Floats:
    """By listing, from the strike at which the call and the put cost most nearly the same."""
    gap = ((pairs["call"] - pairs["put"]) / pairs["strike"]).to_numpy()
    level = nearest(pairs, np.abs(gap), can_open(pairs))
    forward = level["strike"] + growth[level.index] * (level["call"] - level["put"])
    return forward.reindex(range(len(growth))).to_numpy()


def nearest(pairs: pd.DataFrame, distance: Floats, among: Flags) -> pd.DataFrame:
    """By listing. The root only breaks a tie, unless it is an adjusted one."""
    ranked = distance.round(6) + _LAST_RESORT * pairs["is_adjusted"].to_numpy()
    return least_by_listing(pairs, np.where(among, ranked, np.nan))


def at_the_money(pairs: pd.DataFrame, centre: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By listing, the pair that can be opened with the strike nearest its `centre`; and the
    misquoted pairs that were at least as near.
    """
    distance = np.abs(pairs["strike"].to_numpy() / centre - 1)
    best = nearest(pairs.assign(distance=distance), distance, can_open(pairs))
    is_wrong = pairs["is_misquoted"].to_numpy()
    wrong = pairs[is_wrong]
    reach = best["distance"].reindex(wrong["listing"]).to_numpy()
    return best, wrong[~(distance[is_wrong] > reach)]


def misquote_findings(wrong: pd.DataFrame, quotes: Quotes) -> list[Finding]:
    names = quotes.frame["series"].cat.categories
    rows = wrong[["listing", "strike", "call", "put"]].drop_duplicates().sort_values("listing")
    detail = (
        "a call at {call:g} with a put at {put:g} cannot be right for the {strike:g} strike of "
        "{expiry:%Y-%m-%d}"
    )
    return [
        Finding(
            "misquote",
            "dropped",
            detail.format_map(row),
            names[row["series"]],
            quotes.dates[row["day"]],
        )
        for row in rows.join(quotes.listings, on="listing").to_dict("records")
    ]


def ambiguity(date: np.datetime64 | pd.Timestamp, strike: float, expiry: pd.Timestamp) -> str:
    return (
        f"On {pd.Timestamp(date):%Y-%m-%d} the {strike:g} strike of {expiry:%Y-%m-%d} has two "
        "different quotes. The chain needs one row per contract and day, or a root or option "
        "symbol that tells them apart."
    )
