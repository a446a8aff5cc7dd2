"""Value at risk and expected shortfall from any model, by filtered historical simulation.

Each past close-to-close return over the horizon is divided by the volatility that the model had
forecast for it. The tail of those shocks is multiplied by today's forecast. Both figures are losses
of a long position in one series, as positive fractions of its value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.engine.intervals import known_errors, per_unit_forecast
from volcore.engine.statuses import without_unscored
from volcore.engine.table import Block, long_table
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.target import Target, shifted
from volcore.risk.tails import scale_of, worst_shocks
from volcore.volatility import rolling_mean

RISK_HORIZONS = (1, 10)
RISK_LEVEL = 0.99
_SHAPE_LEVEL = 0.99  # beyond it the shared shape is unchecked, so a series needs its own record


def aimed_at_risk(target: Target, level: float) -> Target:
    """The target, with the horizons that risk needs too."""
    if target.kind != "forward":
        raise InputError("Value at risk needs the forward target, and so prices or returns.")
    if not 0.5 < level <= 0.999:
        raise InputError(f"The risk level must lie above 0.5 and at most at 0.999, not {level}.")
    return replace(target, horizons=tuple(sorted({*target.horizons, *RISK_HORIZONS})))


def risk_table(blocks: Sequence[Block], level: float = RISK_LEVEL) -> pd.DataFrame:
    """A row per block, horizon and origin. `loss` is what followed, and NaN beyond the data.

    `var` and `es` are NaN at a level that needs a longer record than the model has.
    """
    return long_table([part for block in blocks for part in _block_risk(block, level)])


def lacking_risk(risk: pd.DataFrame) -> dict[str, str]:
    """The reason for each series that has no value at risk at some horizon, by any model or day."""
    counts = risk.groupby(["series", "horizon"], observed=True)["var"].count().reset_index()
    needed = round(1 / (1 - risk["level"].iloc[0]))
    reason = f"It has too few days for value at risk at this level, which takes over {needed:,}."
    return dict.fromkeys(counts["series"][counts["var"] == 0], reason)


def _block_risk(block: Block, level: float) -> Iterator[tuple[tuple[int], dict[str, Any]]]:
    history, record = block.record()
    count, tail = len(block.status), 1 - level
    least = 0 if level <= _SHAPE_LEVEL else round(1 / tail)
    scales = _expected_scales(history, block.target)[-count:]
    for horizon in RISK_HORIZONS:
        annual = record[:, block.target.horizons.index(horizon)]
        volatility = annual * np.sqrt(horizon / history.periods_per_year)
        returns = shifted(horizon * rolling_mean(history.returns, horizon), horizon)
        returns = without_unscored(returns[:, None], history, [horizon])[:, 0]
        shocks = per_unit_forecast(returns, volatility)
        var, es = np.full((2, count), np.nan)
        for rows, ordered in known_errors(shocks, count, horizon, least):
            if horizon == 1:  # it comes first, and has the most to say of the scale
                scales[rows] = scale_of(ordered, scales[rows.start])
            worst, weights = worst_shocks(ordered, horizon, scales[rows.start], tail)
            losses = -np.expm1(np.outer(volatility[-count:][rows], worst))
            var[rows], es[rows] = losses[:, -1], losses @ weights / weights.sum()
        cells = {
            "series": history.name,
            "model": block.model,
            "horizon": horizon,
            "origin": history.dates[-count:].astype("datetime64[s]"),
            "level": level,
            "var": var,
            "es": es,
            "loss": -np.expm1(returns[-count:]),
            "status": block.status,
        }
        yield (count,), cells


def _expected_scales(history: History, target: Target) -> Floats:
    """On each row, the ratio so far of close-to-close volatility to the target's measure of it."""
    measured = daily_variance(history, target.measure)
    squares = np.where(np.isnan(measured), 0, daily_variance(history)).cumsum()
    totals = np.nancumsum(measured)
    return np.sqrt(np.divide(squares, totals, out=np.ones(len(totals)), where=squares * totals > 0))
