"""Bounding the pull of one huge day, such as the end of a currency peg.

Such a day is real, so outcomes and value at risk keep it. But it says little of the days to come,
and in its square it would set a fitted model's level for years.
"""

from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Floats
from volcore.data.halts import is_hidden
from volcore.data.history import History
from volcore.data.panel import BAR_PRICES
from volcore.data.universe import Universe
from volcore.models.combine import Composite
from volcore.models.protocol import Fitted, Forecast, PanelModel
from volcore.models.target import Target
from volcore.volatility import exponential_mean

_EXCESS = "multiple of the limit"  # a field that only series with an outlier have
_LIMIT = 10 * np.sqrt(np.pi / 2)  # ten standard deviations, in mean absolute returns
_DECAYS = (0.94, 0.99)
_WARM_UP = 20


def with_outliers_noted(history: History) -> History:
    """With each row's largest move as a multiple of its limit, or 1 if it is within that.

    The limit follows the rows before, by the larger of a fast and a slow mean.
    """
    if history.kind != "returns":
        return history
    sizes = np.where(is_hidden(history), np.nan, np.abs(history.returns))
    usual = np.maximum(*(exponential_mean(sizes, decay) for decay in _DECAYS))
    for name in {"high", "low"} & history.fields.keys():
        sizes = np.fmax(sizes, np.abs(history.fields[name]))
    limits = _LIMIT * usual[_WARM_UP:-1]
    beyond = np.flatnonzero((sizes[_WARM_UP + 1 :] > limits) & (limits > 0))
    if not len(beyond):
        return history
    rows, excess = beyond + _WARM_UP + 1, np.ones(len(history))
    excess[rows] = sizes[rows] / limits[beyond]
    return replace(history, fields={**history.fields, _EXCESS: excess})


def capped(history: History) -> History:
    """What a fit sees: no move passes its limit."""
    excess = history.fields.get(_EXCESS)
    return history if excess is None else _scaled(history, 1 / excess)


def tempered(history: History) -> History:
    """What a forecast sees: past its limit a move still counts, but only by its logarithm."""
    excess = history.fields.get(_EXCESS)
    return history if excess is None else _scaled(history, (1 + np.log(excess)) / excess)


def _scaled(history: History, factor: Floats) -> History:
    fields = dict(history.fields)
    for name in fields.keys() & {*BAR_PRICES, "realised_variance"}:
        fields[name] = fields[name] * (factor if name in BAR_PRICES else factor**2)
    return replace(history, values=history.values * factor, fields=fields)


class Tempered(Composite):
    """Its one member reads tempered series. A trailing window must hold the true returns."""

    def fit(self, history: History, target: Target) -> Fitted:
        if target.kind != "forward":
            return self.members[0].fit(history, target)
        return _FittedTempered(self.members[0].fit(capped(history), target))

    def fit_panel(self, past: Universe, target: Target) -> PanelModel:
        if target.kind == "forward":
            past = replace(past, histories=list(map(capped, past.histories)))
        return super().fit_panel(past, target)


@dataclass(frozen=True)
class _FittedTempered:
    fitted: Fitted

    @property
    def trained_until(self) -> np.datetime64:
        return self.fitted.trained_until

    def forecast(self, history: History, first: int) -> Forecast:
        return self.fitted.forecast(tempered(history), first)
