"""The NPRVM study's four trivial calls on the direction of volatility."""

from functools import partial

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.models.baselines import Rule
from volcore.models.target import Target


def _always(sign: float, history: History, target: Target) -> Floats:
    return np.full((len(history), len(target.horizons)), sign)


def _last_move(sign: float, history: History, target: Target) -> Floats:
    rose = target.changes(history)[:, None] > 0
    return np.where(rose, 1.0, -1.0) * _always(sign, history, target)


TRIVIAL_RULES = (
    Rule("always-sell", partial(_always, -1.0)),
    Rule("always-buy", partial(_always, 1.0)),
    Rule("copy", partial(_last_move, 1.0)),
    Rule("reverse", partial(_last_move, -1.0)),
)
