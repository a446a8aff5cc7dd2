"""The entrants of a covariance contest. Each gives one day's covariance at each origin."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from volcore.arrays import Flags, Floats
from volcore.engine.table import Block
from volcore.risk.covariance.dcc import DynamicCorrelation
from volcore.risk.covariance.structure import WINDOW_DAYS, Structure, decaying
from volcore.risk.joint import JointReturns

DCC, DCC_MARGINS, DCC_DAYS = "dcc", "gjr-t", WINDOW_DAYS
_HALF_LIFE, _LEDOIT_WOLF_DAYS, _DCC_REFIT_DAYS = 125, 500, 63


@dataclass(frozen=True)
class ContestOrigin:
    """A row of the joint returns, and the series that take part there."""

    day: int
    series: Flags

    def past(self, values: Floats, days: int) -> Floats:
        return values[max(self.day + 1 - days, 0) : self.day + 1, self.series]


def ewma(joint: JointReturns, origins: Sequence[ContestOrigin]) -> Iterator[Floats]:
    for origin in origins:
        returns = np.nan_to_num(origin.past(joint.values, WINDOW_DAYS))
        yield (returns.T * decaying(len(returns), _HALF_LIFE)) @ returns


def ledoit_wolf(joint: JointReturns, origins: Sequence[ContestOrigin]) -> Iterator[Floats]:
    from sklearn import covariance

    for origin in origins:
        yield covariance.ledoit_wolf(np.nan_to_num(origin.past(joint.values, _LEDOIT_WOLF_DAYS)))[0]


#: Those that need no forecast of volatility.
PLAIN: dict[str, Callable[[JointReturns, Sequence[ContestOrigin]], Iterator[Floats]]] = {
    f"ewma-{_HALF_LIFE}": ewma,
    "ledoit-wolf": ledoit_wolf,
}


def dcc(
    joint: JointReturns, origins: Sequence[ContestOrigin], blocks: Sequence[Block], horizon: int
) -> Iterator[Floats]:
    """`blocks` has the margins' forecasts at 1 day and at the horizon, from well before."""
    days, unit = np.arange(len(joint.dates)), np.sqrt(joint.periods_per_year)
    expected = joint.forecasts(blocks, days[:-1], 1) / unit
    shocks = np.zeros(joint.values.shape)
    shocks[1:] = np.nan_to_num(joint.values[1:] / np.where(expected > 0, expected, np.nan))
    volatilities, fitted_at = joint.forecasts(blocks, days, horizon) / unit, None
    for origin in origins:
        past = origin.past(shocks, DCC_DAYS)
        past = past[past.any(axis=1).argmax() :]
        if (
            fitted_at is None
            or origin.day - fitted_at.day >= _DCC_REFIT_DAYS
            or (origin.series != fitted_at.series).any()
        ):
            fit, fitted_at = DynamicCorrelation.fit(past), origin
        own = volatilities[origin.day, origin.series]
        yield fit.after(past, horizon) * np.outer(own, own)


def structured(
    joint: JointReturns, origins: Sequence[ContestOrigin], blocks: Sequence[Block], horizon: int
) -> Iterator[Floats]:
    """volcore's own, on the blocks' volatilities. It is scored on single days' returns."""
    days = np.array([origin.day for origin in origins])
    volatilities = joint.forecasts(blocks, days, horizon) / np.sqrt(joint.periods_per_year)
    for origin, own in zip(origins, volatilities, strict=True):
        [structure] = Structure.fit(origin.past(joint.values, WINDOW_DAYS), [1])
        yield structure.matrix(own[origin.series])
