"""How far a row of the forecast table can be trusted, and whether it counts in a score."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.halts import marked, traded, traded_rows
from volcore.data.history import History, Mark
from volcore.data.reading import Finding
from volcore.models.target import Target

#: A block's `status` holds positions in this tuple. Where several apply, the later one stands.
STATUSES = ("ok", "check", "stale", "fallback", "in-sample")
OK, CHECK, STALE, FALLBACK, IN_SAMPLE = range(len(STATUSES))

_DOUBT_ROWS = 126  # for which a doubted return bears on a forecast
_STALE_DAYS, _STALE_PERIODS = 14, 3  # longer than any market's holiday


def row_statuses(history: History) -> np.ndarray:
    """`check` in a halt, on a row whose repair took hindsight, and for a while after a doubt."""
    status = np.full(len(history), OK, np.int8)
    if not history.marks.any():
        return status
    status[history.marks > 0] = CHECK
    for row in np.flatnonzero(marked(history, Mark.DOUBTED)):
        status[row : row + _DOUBT_ROWS] = CHECK
    return status


def stale_series(histories: Sequence[History]) -> dict[str, Finding]:
    """Those that end well before the last of them."""
    latest, stale = max(history.dates[-1] for history in histories), {}
    for history in histories:
        days = int((latest - history.dates[-1]).astype(int))
        if days > max(_STALE_DAYS, _STALE_PERIODS * 365 / history.periods_per_year):
            detail = f"it ends {days:,} days before the data does"
            stale[history.name] = Finding(
                "stale", "doubted", detail, history.name, history.dates[-1]
            )
    return stale


def most_trusted(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that may set a headline: a doubtful one only if there is no other."""
    for doubtful in (["check", "stale"], ["stale"]):
        if len(others := rows[~rows["status"].isin(doubtful)]):
            return others
    return rows


def scored_outcomes(history: History, target: Target) -> Floats:
    """The target's outcomes, with NaN where `without_unscored` puts it."""
    if not history.marks.any():
        return target.outcomes(history)
    outcomes = target.outcomes(traded(history))[traded_rows(history)]
    return without_unscored(outcomes, history, target.horizons)


def without_unscored(outcomes: Floats, history: History, horizons: Sequence[int]) -> Floats:
    """Origin × horizon, with NaN where the origin gains from hindsight or the span meets a halt."""
    if not history.marks.any():
        return outcomes
    halted_before = np.append(0, np.cumsum(marked(history, Mark.HALTED)))
    origins = np.arange(len(history))[:, None]
    stops = np.minimum(origins + horizons + 1, len(history))
    meets_halt = halted_before[stops] > halted_before[origins]
    return np.where(meets_halt | marked(history, Mark.HINDSIGHT)[:, None], np.nan, outcomes)
