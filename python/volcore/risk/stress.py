"""What a book would have lost on the worst days that the data holds."""

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.risk.joint import JointReturns
from volcore.risk.value_at_risk import RISK_HORIZONS

_EPISODES = 10


def worst_days(joint: JointReturns, book: Floats, names: list[str], gross: float) -> pd.DataFrame:
    """`horizon, start, end, loss, priced, worst_series`: by horizon, spans that do not overlap.

    The loss is that of the positions which were listed then, and `priced` their share of `gross`.
    """
    priced = joint.listed() @ np.abs(book) / (gross or 1)
    origins, rows = np.arange(len(priced)), []
    for horizon in RISK_HORIZONS:
        gains = np.expm1(joint.sums_ahead(origins, horizon)) * book
        losses = -gains.sum(axis=1)
        for _ in range(_EPISODES):
            if not (losses > 0).any():
                break
            at = int(np.nanargmax(losses))
            ends = joint.dates[at + 1], joint.dates[at + horizon]
            rows.append((horizon, *ends, losses[at], priced[at + 1], names[gains[at].argmin()]))
            losses[max(at - horizon + 1, 0) : at + horizon] = np.nan
    return pd.DataFrame(rows, columns=["horizon", "start", "end", "loss", "priced", "worst_series"])
