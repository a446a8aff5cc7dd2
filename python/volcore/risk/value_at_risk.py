"""Value at risk and expected shortfall from any model, by filtered historical simulation.

Each past close-to-close return over the horizon is divided by the volatility that the model had
forecast for it. The tail of those shocks is multiplied by today's forecast. Both figures are losses
of a position in one series, as positive fractions of its value.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.engine.record import ErrorRecord, Outcomes, Track, tracks
from volcore.engine.statuses import without_unscored
from volcore.engine.table import Block, long_table
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.target import Target, shifted
from volcore.risk.tails import scales_of, tail_losses
from volcore.volatility import rolling_mean

RISK_HORIZONS = (1, 10)
RISK_LEVEL = 0.99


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
    parts = [part for block in blocks for part in risk_cells(block, shocks_of(block), [level])]
    return long_table(parts)


def lacking_risk(risk: pd.DataFrame) -> dict[str, str]:
    """The reason for each series that has no value at risk at some horizon, by any model or day."""
    counts = risk.groupby(["series", "horizon"], observed=True)["var"].count().reset_index()
    needed = round(1 / (1 - risk["level"].iloc[0]))
    reason = f"It has too few days for value at risk at this level, which takes over {needed:,}."
    return dict.fromkeys(counts["series"][counts["var"] == 0], reason)


class Shocks(NamedTuple):
    """One fit's track, as risk horizon × row. Nothing in it is annualised."""

    track: Track
    volatilities: Floats
    values: Floats  # the log returns that followed, over those volatilities
    expected_scales: Floats  # by row


def shocks_of(block: Block) -> Iterator[Shocks]:
    history = block.history
    years = np.array(RISK_HORIZONS) / history.periods_per_year
    outcomes = list(map(Outcomes.of, _later_sums(history, history.returns), RISK_HORIZONS))
    columns = [block.target.horizons.index(horizon) for horizon in RISK_HORIZONS]
    scales = _expected_scales(history, block.target)
    for track in tracks(block):
        volatilities = (track.forecasts[:, columns] * np.sqrt(years)).T
        pairs = zip(outcomes, volatilities, strict=True)
        values = np.array([each.per_unit(volatility, track.rows) for each, volatility in pairs])
        yield Shocks(track, volatilities, values, scales[track.rows])


def _later_sums(history: History, returns: Floats) -> Floats:
    """Risk horizon × row: the log return over the next days, NaN where it is not to be scored."""
    sums = [shifted(days * rolling_mean(returns, days), days) for days in RISK_HORIZONS]
    return without_unscored(np.transpose(sums), history, RISK_HORIZONS).T


def risk_cells(
    block: Block, stints: Iterable[Shocks], levels: Sequence[float], side: float = 1
) -> Iterator[tuple[tuple[int], dict[str, Any]]]:
    """The risk table's parts for a position of 1 or, with a `side` of −1, for a short one."""
    figures = np.concatenate([_figures(shocks, levels, side) for shocks in stints], axis=2)
    losses = -side * np.expm1(_later_sums(block.history, block.history.moves)[:, block.origins])
    origins = block.history.dates[block.origins].astype("datetime64[s]")
    for level, by_horizon in zip(levels, figures, strict=True):
        for horizon, rows, loss in zip(RISK_HORIZONS, by_horizon, losses, strict=True):
            cells = {
                "series": block.history.name,
                "model": block.model,
                "horizon": horizon,
                "origin": origins,
                "level": level,
                "var": rows[:, 0],
                "es": rows[:, 1],
                "loss": loss,
                "status": block.status,
            }
            yield (len(origins),), cells


def _figures(shocks: Shocks, levels: Sequence[float], side: float) -> Floats:
    """Level × risk horizon × origin × (value at risk, expected shortfall)."""
    count = shocks.track.length
    volatilities = shocks.volatilities[:, -count:]
    expected = shocks.expected_scales[-count:]
    losses = losses_in_deviations(side * shocks.values, levels, expected, side * volatilities)
    return volatilities[..., None] * losses


def losses_in_deviations(
    shocks: Floats, levels: Sequence[float], expected_scales: Floats, curvatures: Floats
) -> Floats:
    """`tail_losses` by level and risk horizon. The origins are the last rows of `shocks`."""
    pairs = zip(shocks, RISK_HORIZONS, strict=True)
    records = [ErrorRecord.of(values, len(expected_scales), horizon) for values, horizon in pairs]
    scales = scales_of(records[0], expected_scales)  # one day has the most to say of the scale
    by_horizon = list(zip(records, RISK_HORIZONS, curvatures, strict=True))
    return np.array(
        [
            [tail_losses(record, days, level, scales, own) for record, days, own in by_horizon]
            for level in levels
        ]
    )


def _expected_scales(history: History, target: Target) -> Floats:
    """On each row, the ratio so far of close-to-close volatility to the target's measure of it."""
    measured = daily_variance(history, target.measure)
    squares = np.where(np.isnan(measured), 0, daily_variance(history)).cumsum()
    totals = np.nancumsum(measured)
    return np.sqrt(np.divide(squares, totals, out=np.ones(len(totals)), where=squares * totals > 0))
