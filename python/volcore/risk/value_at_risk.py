"""Value at risk and expected shortfall from any model, by filtered historical simulation.

Each past close-to-close return over the horizon is divided by the volatility that the model had
forecast for it, and multiplied by today's forecast. Both figures are losses of a long position in
one series, as positive fractions of its value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.engine.intervals import known_errors, per_unit_forecast, tail_of
from volcore.engine.statuses import without_unscored
from volcore.engine.table import Block, long_table
from volcore.errors import InputError
from volcore.models.target import Target, shifted
from volcore.volatility import rolling_mean

RISK_HORIZONS = (1, 10)
RISK_LEVEL = 0.99
_MIN_HORIZONS = _TAIL_POINTS = 10


def aimed_at_risk(target: Target, level: float) -> Target:
    """The target, with the horizons that risk needs too."""
    if target.kind != "forward":
        raise InputError("Value at risk needs the forward target, and so prices or returns.")
    if not 0.5 < level <= 0.999:
        raise InputError(f"The risk level must lie above 0.5 and at most at 0.999, not {level}.")
    return replace(target, horizons=tuple(sorted({*target.horizons, *RISK_HORIZONS})))


def risk_table(blocks: Sequence[Block], level: float = RISK_LEVEL) -> pd.DataFrame:
    """A row per block, horizon and origin. `loss` is what followed, and NaN beyond the data.

    `var` and `es` are NaN until the model has a long enough record.
    """
    return long_table([part for block in blocks for part in _block_risk(block, level)])


def lacking_risk(risk: pd.DataFrame) -> dict[str, str]:
    """The reason for each series that has no value at risk at some horizon, by any model or day."""
    counts = risk.groupby(["series", "horizon"], observed=True)["var"].count().reset_index()
    needed = round(1 / (1 - risk["level"].iloc[0]))
    reason = (
        f"It has too few days for value at risk, which takes {needed:,} known outcomes or more."
    )
    return dict.fromkeys(counts["series"][counts["var"] == 0], reason)


def _block_risk(block: Block, level: float) -> Iterator[tuple[tuple[int], dict[str, Any]]]:
    history, record = block.record()
    count = len(block.status)
    for horizon in RISK_HORIZONS:
        volatility = record[:, block.target.horizons.index(horizon)]
        returns = shifted(horizon * rolling_mean(history.returns, horizon), horizon)
        returns = without_unscored(returns[:, None], history, [horizon])[:, 0]
        shocks = per_unit_forecast(returns, volatility)
        var, es = _tail_losses(shocks, volatility[-count:], horizon, 1 - level)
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


def _tail_losses(shocks: Floats, volatility: Floats, horizon: int, tail: float) -> Floats:
    var, es = losses = np.full((2, len(volatility)), np.nan)
    least = max(round(1 / tail), _MIN_HORIZONS * horizon)
    for rows, ordered in known_errors(shocks, len(volatility), horizon, least):
        beyond = tail_of(ordered, tail, horizon)
        if len(beyond) < _TAIL_POINTS:  # too few for a mean, so the worst ones lend their spacing
            beyond = ordered[:_TAIL_POINTS] - ordered[:_TAIL_POINTS][-1] + beyond[-1]
        worst = -np.expm1(np.outer(volatility[rows], beyond))
        var[rows], es[rows] = worst[:, -1], worst.mean(axis=1)
    return losses
