"""Dates that are announced ahead, as the network sees them.

The reaction to an event falls on its own session or on the next. Where the timing is not given, the
series' earlier reactions say which. They also say how large the next one will be.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats, Integers
from volcore.data.history import History
from volcore.models.pretrained.horizons import HORIZONS, LONGEST, RUN_DAYS
from volcore.models.pretrained.sessions import expected_sessions

SUMMARIES = 11

_LATE = {"before open": 0.0, "during": 0.0, "after close": 1.0}
_USUAL_ROWS, _LARGEST_REACTION = 60, 12.0
_SIZE_MEMORY, _TIMING_MEMORY = 0.93, 0.8  # the weight left to an event after each later one
_NEXT_REPORT = 100  # calendar days
_YEAR = 380  # calendar days that hold the longest horizon


class Prior(NamedTuple):
    """What is assumed of a kind of event before any has been seen."""

    size: float  # the variance that it adds, in ordinary days
    events: float  # how many events that assumption is worth
    late_odds: float  # in logs, that the reaction comes on the next session


#: A series' own events, then those of the whole market.
PRIORS = (Prior(7.0, 2.0, 0.0), Prior(0.5, 5.0, -1.5))


@dataclass(frozen=True)
class Diary:
    """Ascending dates. `late` is 1 for an event after the close, 0 for one before it, or NaN."""

    dates: Dates
    late: Floats

    def __getitem__(self, chosen: np.ndarray | slice) -> "Diary":
        return Diary(self.dates[chosen], self.late[chosen])

    def __len__(self) -> int:
        return len(self.dates)


NO_EVENTS = Diary(np.array([], "datetime64[D]"), np.array([]))


def diaries(events: pd.DataFrame) -> dict[str, Diary]:
    """By series, from `Universe.events`. A date given twice counts once, with a timing if any."""
    if events.empty:
        return {}
    table = events.assign(late=events["timing"].map(_LATE).astype(float))
    table = table.sort_values(["date", "late"]).drop_duplicates(["series", "date"])
    whole = Diary(table["date"].to_numpy().astype("datetime64[D]"), table["late"].to_numpy())
    return {
        str(name): whole[np.asarray(rows)] for name, rows in table.groupby("series").indices.items()
    }


class EventOutlook(NamedTuple):
    """`due` is origin × sessions ahead: the chance of a reaction then, times its likely variance
    in squared levels.
    """

    summaries: Floats
    due: Floats


def describe_events(
    history: History, diary: Diary, prior: Prior, origins: Integers
) -> EventOutlook:
    today = history.dates[origins]
    diary = diary[(diary.dates > history.dates[0]) & (diary.dates <= today[-1] + _YEAR)]
    record = _Reactions(history, diary[diary.dates <= today[-1]], prior)
    seen = np.searchsorted(record.rows + 1, origins, "right")  # both sessions have closed
    size, lean = record.sizes[seen], record.leans[seen]
    chances = _chances(history.dates[: origins[0] + 1], today, diary, lean)

    following = np.searchsorted(diary.dates, today)
    is_listed = following < np.searchsorted(diary.dates, today + _NEXT_REPORT)
    weeks = np.cumsum(chances[:, :21], axis=1)
    summaries = [
        is_listed,
        np.log(size / prior.size),
        seen / (seen + 3),
        np.minimum(weeks[:, 4], 2),
        np.minimum(weeks[:, 20], 2),
        *record.recent(origins),
    ]
    return EventOutlook(np.column_stack(summaries), chances * size[:, None])


def by_run(due: Floats) -> Floats:
    """The mean over the days of each run."""
    return np.add.reduceat(due, HORIZONS - RUN_DAYS, axis=1) / RUN_DAYS


class _Reactions:
    """How a series has reacted. `sizes[n]` and `leans[n]` are what its first n events showed."""

    def __init__(self, history: History, diary: Diary, prior: Prior) -> None:
        self._squares = history.returns**2
        self.rows = np.searchsorted(history.dates, diary.dates)
        late = np.where(history.dates[self.rows] == diary.dates, diary.late, 0)
        first, second = _reactions(history, self.rows)
        evidence = np.log((second + 0.7) / (first + 0.7)) + 1.5 * _volume_step(history, self.rows)
        evidence = np.where(np.isnan(late), evidence.clip(-1.5, 1.5), 2 * late - 1)
        self.leans = _sigmoid(prior.late_odds + _faded_sums(evidence, _TIMING_MEMORY))
        #: The chance that each reaction came late, as it stood before that event.
        self._late = np.where(np.isnan(late), self.leans[:-1], late)

        hindsight = np.where(np.isnan(late), self.leans[1:], late)
        excess = (1 - hindsight) * first**2 + hindsight * second**2 - 1
        total = _faded_sums(excess, _SIZE_MEMORY) + prior.events * prior.size
        count = _faded_sums(np.ones(len(excess)), _SIZE_MEMORY) + prior.events
        self.sizes = np.maximum(total / count, 0.1 * prior.size)

    def recent(self, origins: Integers) -> list[Floats]:
        """How many of the last days were reactions, their share of the variance, and the doubt
        whether today was one.
        """
        length = len(self._squares)
        early = np.bincount(self.rows, 1 - self._late, length)
        late = np.bincount(self.rows + 1, self._late, length + 1)[:length]
        reacted = np.minimum(early + late, 1)
        doubt = np.bincount(self.rows, 4 * self._late * (1 - self._late), length)
        daily = [reacted, reacted * self._squares, self._squares]
        totals = np.pad(np.cumsum(daily, axis=1), ((0, 0), (1, 0)))

        def last(rows: int) -> Floats:
            return totals[:, origins + 1] - totals[:, np.maximum(origins + 1 - rows, 0)]

        counts = [np.minimum(last(rows)[0], 2) for rows in (1, 3, 10)]
        shares = [2 * part / (whole + 1e-300) for _, part, whole in (last(8), last(55))]
        return [*counts, *shares, np.minimum(doubt[origins], 1)]


def _reactions(history: History, rows: Integers) -> Floats:
    """The moves on each row and the next, in the volatility of the days before."""
    moves = np.append(np.abs(history.returns), 0)
    totals = np.append(0, np.cumsum(moves))
    starts = np.maximum(rows - _USUAL_ROWS, 0)
    usual = 1.3 * (totals[rows] - totals[starts]) / (rows - starts)
    sizes = np.divide(moves[[rows, rows + 1]], usual, out=np.ones((2, len(rows))), where=usual > 0)
    return np.minimum(sizes, _LARGEST_REACTION)


def _volume_step(history: History, rows: Integers) -> Floats:
    """The log of the next row's volume over each row's, or 0 where either is missing."""
    volume = np.append(history.fields.get("volume", np.zeros(len(history))), 0)
    volume = np.where((volume > 0) & np.isfinite(volume), volume, np.nan)
    return np.nan_to_num(np.log(volume[rows + 1] / volume[rows]))


def _faded_sums(values: Floats, memory: float) -> Floats:
    """Of the first 0, 1, 2 … values."""
    sums = [0.0]
    for value in values.tolist():
        sums.append(memory * sums[-1] + value)
    return np.array(sums)


def _sigmoid(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-odds))


def _chances(past: Dates, today: Dates, diary: Diary, lean: Floats) -> Floats:
    """Origin × sessions ahead: how many reactions are expected on that session."""
    diary = diary[diary.dates >= today[0]]
    chances = np.zeros((len(today), LONGEST + 2))  # with columns for today and for beyond
    if len(diary):
        sessions = expected_sessions(past, diary.dates[-1])
        elapsed = np.busday_count(today[0], today + 1, busdaycal=sessions)
        places = np.busday_count(today[0], diary.dates, busdaycal=sessions) + 1
        is_session = np.is_busday(diary.dates, busdaycal=sessions)
        origin, event = np.nonzero(diary.dates >= today[:, None])
        is_today = diary.dates[event] == today[origin]
        ahead = np.where(is_today, 0, places[event] - elapsed[origin])
        late = np.where(np.isnan(diary.late[event]), lean[origin], diary.late[event])
        late = np.where(is_session[event] | is_today, late, 0)
        for delay, chance in enumerate([1 - late, late]):
            np.add.at(chances, (origin, np.minimum(ahead + delay, LONGEST + 1)), chance)
    return chances[:, 1:-1]
