"""The flat zone of a model's calls: how far forecast and implied volatility must differ."""

import numpy as np

from volcore.arrays import Floats
from volcore.trading.ledger import Book, Orders
from volcore.trading.signals import FLAT, positions_from

THRESHOLDS = (0.025, 0.05, 0.1, 0.2, 0.4)  # of the log of their ratio


def with_flat_zone(calls: Floats, threshold: float | Floats) -> Floats:
    return np.where(np.abs(calls) < threshold, FLAT, calls)


def best_thresholds(calls: Floats, book: Book) -> Floats:
    """For each row, the one that would have earned most after costs so far. The least wins ties."""
    rows = np.arange(len(calls))
    records = [
        book.daily(Orders(positions_from(with_flat_zone(calls, threshold)), rows)).cumsum()
        for threshold in THRESHOLDS
    ]
    in_stakes = np.round(np.array(records) / book.terms.staked, 9)  # so that rounding decides none
    return np.array(THRESHOLDS)[in_stakes.argmax(axis=0)]
