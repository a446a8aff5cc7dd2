"""A series in its situation, as the network sees it. The numerics are in the compiled core."""

from typing import NamedTuple

import numpy as np

from volcore._core import context, features, peers
from volcore.arrays import Dates, Floats, Integers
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

_YEAR = 364  # keeps the weekday
_USUAL_MOVE = 0.8  # in levels; it stands in for the peers on days without any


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


def check_history(history: History) -> None:
    """Refuse a series that the network cannot read."""
    if (days := len(history.returns)) < MIN_DAYS:
        raise InputError(
            f"It has {days} daily returns, and this model needs {MIN_DAYS} ({MIN_DAYS + 1} prices)."
        )
    if not is_daily(history):
        raise InputError(
            f"This model needs daily data, not {history.periods_per_year:g} periods a year."
        )


def describe(
    situation: Situation, origins: Integers, quarter_days: float = QUARTER_DAYS
) -> Description:
    """At the ascending rows `origins`."""
    history = situation.history
    rows = slice(max(origins[0] - features.MEMORY, 0), origins[-1] + 1)
    span = _Span(
        rows, _without_lost_years(history.dates[rows]), history.returns[rows], origins - rows.start
    )
    open_, high, low, volume = (_field(history, name, rows) for name in OPTIONAL_FIELDS)
    recent, summaries, echoes, levels = features.describe(
        span.dates, span.returns, open_, high, low, volume, span.origins, quarter_days
    )
    record, garch = context.describe_garch(history.returns, origins, levels, HORIZONS)
    season = context.describe_season(span.dates, np.abs(span.returns), span.origins)
    surrounding = np.concatenate([record, season, *_of_peers(situation, span)], axis=1)
    known, due, due_by_day = _of_events(situation, origins)
    gauges = _of_gauges(situation, span, levels)
    inputs = Inputs(recent, summaries, echoes, surrounding, garch, known, due, gauges)
    return Description(inputs, levels, due_by_day)


class _Span(NamedTuple):
    """The rows that some origins look back on, with the origins counted from the first."""

    rows: slice
    dates: Integers
    returns: Floats
    origins: Integers


def _field(history: History, name: str, rows: slice) -> Floats:
    column = history.fields.get(name)
    return np.full(rows.stop - rows.start, np.nan) if column is None else column[rows]


def _without_lost_years(dates: Dates) -> Integers:
    """As day numbers. Whole years are cut from a gap, so that the echoes reach across it."""
    days = day_numbers(dates)
    steps = days[1:] - days[:-1]
    if steps.max(initial=0) <= _YEAR:
        return days
    return days - _YEAR * np.append(0, np.cumsum((steps - 1) // _YEAR))


def _of_peers(situation: Situation, span: _Span) -> list[np.ndarray]:
    """The near peers' seasons, then the near and the far peers' summaries."""
    season = np.zeros((len(span.origins), context.SEASON), np.float32)
    near = far = np.zeros((len(span.origins), context.PEERS), np.float32)
    if situation.near is not None:
        columns = situation.near[span.rows]
        near = context.describe_peers(columns, span.returns, span.origins)
        moves = columns[:, peers.MOVE].astype(float)
        moves[moves == 0] = _USUAL_MOVE
        season = near[:, :1] * context.describe_season(span.dates, moves, span.origins)
    if situation.far is not None:
        far = context.describe_peers(situation.far[span.rows], span.returns, span.origins)
    return [season, near, far]


def _of_events(
    situation: Situation, origins: Integers
) -> tuple[np.ndarray, np.ndarray, dict[int, Floats]]:
    """`Inputs.events`, `Inputs.due` and `Description.due_by_day`."""
    known = np.zeros((len(origins), KINDS_OF_EVENT, events.SUMMARIES), np.float32)
    due = np.zeros((len(origins), KINDS_OF_EVENT, len(HORIZONS)), np.float32)
    due_by_day = {}
    for kind, (diary, prior) in enumerate(zip(situation.diaries, events.PRIORS, strict=True)):
        if len(diary):
            outlook = events.describe_events(situation.history, diary, prior, origins)
            known[:, kind], due_by_day[kind] = outlook
            due[:, kind] = events.by_run(outlook.due)
    return known, due, due_by_day


def _of_gauges(situation: Situation, span: _Span, levels: Floats) -> np.ndarray:
    history, implied = situation.history, situation.implied
    if implied is not None:
        implied = implied**2 / history.periods_per_year
    gauges = np.zeros((len(levels), len(GAUGES), context.GAUGE), np.float32)
    for number, daily in enumerate([implied, history.fields.get(REALISED)]):
        if daily is not None:
            gauges[:, number] = context.describe_gauge(
                daily[span.rows], span.returns, span.origins, levels
            )
    return gauges
