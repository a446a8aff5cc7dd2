"""What a book would have lost on the worst days that the data holds."""

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.risk.joint import JointReturns
from volcore.risk.value_at_risk import RISK_HORIZONS

_EPISODES = 10
_LEAST_PRICED = 0.8


def worst_days(joint: JointReturns, book: Floats, names: list[str]) -> pd.DataFrame:
    """`horizon, start, end, loss, priced, worst_series`: by horizon, spans that do not overlap.

    `priced` is the share of the gross book that was listed then. Days with too little are left out.
    """
    known = ~np.isnan(joint.values)
    listed = np.maximum.accumulate(known) & np.maximum.accumulate(known[::-1])[::-1]
    priced = listed @ np.abs(book) / (np.abs(book).sum() or 1)
    origins, rows = np.arange(len(priced)), []
    for horizon in RISK_HORIZONS:
        gains = np.expm1(joint.sums_ahead(origins, horizon)) * book
        losses = np.where(priced >= _LEAST_PRICED, -gains.sum(axis=1), np.nan)
        for _ in range(_EPISODES):
            if not (losses > 0).any():
                break
            at = int(np.nanargmax(losses))
            ends = joint.dates[at + 1], joint.dates[at + horizon]
            rows.append((horizon, *ends, losses[at], priced[at], names[gains[at].argmin()]))
            losses[max(at - horizon + 1, 0) : at + horizon] = np.nan
    return pd.DataFrame(rows, columns=["horizon", "start", "end", "loss", "priced", "worst_series"])
