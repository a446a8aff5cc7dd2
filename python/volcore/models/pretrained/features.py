"""A series in its situation, as the network sees it. The numerics are in the compiled core."""

from typing import NamedTuple

import numpy as np

from volcore._core import context, features, peers
from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.nets.causal import Array
from volcore.models.pretrained import events
from volcore.models.pretrained.horizons import HORIZONS
from volcore.models.pretrained.surroundings import Situation, day_numbers, is_daily

QUARTER_DAYS = 91.0
MIN_DAYS = 59  # returns, from 60 prices
OPTIONAL_FIELDS = ("open", "high", "low", "volume")
REALISED = "realised_variance"

#: The columns of `Inputs.context`: a GARCH's, the seasons', and those of the near and far peers.
CONTEXT = context.GARCH + 2 * context.SEASON + 2 * context.PEERS
KINDS_OF_EVENT, GAUGES = len(events.PRIORS), ("implied", "realised")


class Inputs(NamedTuple):
    """One row per origin. The headers features.hpp and context.hpp describe most of them."""

    recent: Array
    summaries: Array
    echoes: Array
    context: Array
    garch: Array  # run
    events: Array  # kind × summary
    due: Array  # kind × run
    gauges: Array  # gauge × column


class Description(NamedTuple):
    """`levels` is the daily volatility that is the inputs' unit. `due_by_day` has, for each kind of
    event that the series has, its `Inputs.due` before the days are gathered into runs.
    """

    inputs: Inputs
    levels: Floats
    due_by_day: dict[int, Floats]


def check_history(history: History, rows: int | None = None) -> None:
    """Refuse a series that the network cannot read, or cannot read from its first `rows`."""
    if (days := len(history.returns[:rows])) < MIN_DAYS:
        raise InputError(
            f"It has {days} daily returns, and this model needs {MIN_DAYS} "
            f"({MIN_DAYS + 1} prices)."
        )
    if not is_daily(history):
        raise InputError(
            f"This model needs daily data, not {history.periods_per_year:g} periods a year."
        )


def describe(
    situation: Situation, origins: Integers, quarter_days: float = QUARTER_DAYS
) -> Description:
    """At the ascending rows `origins`."""
    history, count = situation.history, len(origins)
    rows = slice(max(origins[0] - features.MEMORY, 0), origins[-1] + 1)
    dates, returns, own = day_numbers(history.dates[rows]), history.returns[rows], origins - rows.start
    absent = np.full(len(returns), np.nan)
    open_, high, low, volume = (history.fields[name][rows] if name in history.fields else absent for name in OPTIONAL_FIELDS)
    recent, summaries, echoes, levels = features.describe(
        dates, returns, open_, high, low, volume, own, quarter_days
    )
    garch_summaries, garch = context.describe_garch(history.returns, origins, levels, HORIZONS)
    parts = [garch_summaries, context.describe_season(dates, np.abs(returns), own)]
    parts += _of_peers(situation, rows, own)

    gauges = np.zeros((count, len(GAUGES), context.GAUGE), np.float32)
    for number, gauge in enumerate(_gauges(situation)):
        if gauge is not None:
            gauges[:, number] = context.describe_gauge(gauge[rows], returns, own, levels)

    known = np.zeros((count, KINDS_OF_EVENT, events.SUMMARIES), np.float32)
    due = np.zeros((count, KINDS_OF_EVENT, len(HORIZONS)), np.float32)
    due_by_day = {}
    for kind, (diary, prior) in enumerate(zip(situation.diaries, events.PRIORS, strict=True)):
        if len(diary):
            known[:, kind], due_by_day[kind] = events.describe_events(history, diary, prior, origins)
            due[:, kind] = events.by_run(due_by_day[kind])
    inputs = Inputs(recent, summaries, echoes, np.concatenate(parts, axis=1), garch, known, due, gauges)
    return Description(inputs, levels, due_by_day)


def _of_peers(situation: Situation, rows: slice, origins: Integers) -> list[np.ndarray]:
    """The near peers' seasons, then the near and the far peers' summaries."""
    history = situation.history
    season = np.zeros((len(origins), context.SEASON), np.float32)
    near, far = np.zeros((2, len(origins), context.PEERS), np.float32)
    if situation.near is not None:
        near = context.describe_peers(situation.near[rows], history.returns[rows], origins)
        moves = situation.near[rows, peers.MOVE].astype(float)
        moves[moves == 0] = 0.8  # a usual move stands in for the days without peers
        season = near[:, :1] * context.describe_season(day_numbers(history.dates[rows]), moves, origins)
    if situation.far is not None:
        far = context.describe_peers(situation.far[rows], history.returns[rows], origins)
    return [season, near, far]


def _gauges(situation: Situation) -> tuple[Floats | None, Floats | None]:
    """In the order of `GAUGES`, as one day's variance."""
    history, implied = situation.history, situation.implied
    if implied is not None:
        implied = implied**2 / history.periods_per_year
    return implied, history.fields.get(REALISED)
