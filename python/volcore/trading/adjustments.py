"""Refusals of an underlying that does not belong with the strikes."""

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags, Floats
from volcore.errors import InputError
from volcore.trading.quotes import Quotes

SPLIT = np.log(1.4)  # just under the smallest usual split, three for two
_DIVIDENDS = 0.03  # more than interest can lift a near forward above the spot
_BORROWING = 0.05  # more than dividends and borrowing fees keep it below the spot for long
_LASTING = 20  # days over which a gap between forward and spot is no mere bad quote


def check_scale(
    dates: Dates, spot: Floats, strike: Floats, forward: Floats, from_prices: Flags
) -> None:
    """Refuse an underlying that is adjusted while the strikes are not."""
    quoted = np.flatnonzero(~np.isnan(strike))
    basis = pd.Series(np.log(np.maximum(forward[quoted] / spot[quoted], 1e-9)))
    lasting = basis.rolling(min(_LASTING, len(basis)), center=True).median().to_numpy()
    given = from_prices[quoted]
    wrong = (np.abs(lasting) > SPLIT) | ((lasting > _DIVIDENDS) & given)
    if given.any() and basis[given].median() < -_BORROWING:
        wrong |= given & (basis.to_numpy() < -_BORROWING)
    if wrong.any():
        row = quoted[wrong.argmax()]
        raise InputError(
            f"On {dates[row]} the underlying is {spot[row]:.6g}, but the nearest strike is "
            f"{strike[row]:.6g} and its options imply {forward[row]:.6g}. The underlying looks "
            "like another security, or adjusted for splits or dividends, which strikes are not. "
            "Give it as it traded: in the chain, or from a price file's unadjusted column with "
            "--column."
        )


def check_splits(quotes: Quotes, spot: Floats, adjusted: Dates) -> None:
    """In a crash the listed strikes stay. In a split they jump with the underlying."""
    rows = np.flatnonzero(~np.isnan(spot))
    jumps = np.diff(np.log(spot[rows]))
    declared = np.diff(np.searchsorted(np.sort(adjusted), quotes.dates[rows], side="right")) > 0
    suspect = (np.abs(jumps) > SPLIT) & ~declared
    if not suspect.any():
        return
    ends = [quotes.by_day(reduce, "strike")[rows] for reduce in (np.fmin, np.fmax)]
    splits = suspect & (np.diff(np.log(ends)) * np.sign(jumps) > SPLIT).all(axis=0)
    if splits.any():
        listed = ",".join(map(str, quotes.dates[rows[1:][splits]]))
        raise InputError(
            f"The underlying and the strikes jump together on {listed}, as in a split, so a "
            f"contract cannot be followed across. Pass --skip-dates {listed}"
        )
