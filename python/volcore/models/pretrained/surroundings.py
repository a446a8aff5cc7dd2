"""What lies around a series: the other series of its panel, known events and implied volatility."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from volcore._core import peers
from volcore.arrays import Dates, Floats
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.models.pretrained.events import NO_EVENTS, Diary, diaries

_DAILY = (150, 400)  # periods per year
_YEAR, _STRAY_DAYS = 364, 2


def is_daily(history: History) -> bool:
    return _DAILY[0] <= history.periods_per_year <= _DAILY[1]


@dataclass(frozen=True)
class Situation:
    """One series, with its surroundings on its own rows.

    `near` and `far` are as cpp/include/volcore/peers.hpp describes them. `diaries` holds its own
    events and the market's. `implied` is a volatility, NaN on days without one.
    """

    history: History
    near: np.ndarray | None = None
    far: np.ndarray | None = None
    diaries: tuple[Diary, Diary] = (NO_EVENTS, NO_EVENTS)
    implied: Floats | None = None


@dataclass(frozen=True, eq=False)
class PanelDigest:
    """Each day's sums over a panel, and each series' part in them."""

    numbers: Mapping[str, int]
    first_day: int
    days: int
    sums: np.ndarray
    calendars: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, histories: Sequence[History]) -> PanelDigest | None:
        """None if there are not two daily series of returns."""
        usable = [h for h in histories if h.kind == "returns" and is_daily(h) and len(h)]
        if len(usable) < 2:
            return None
        numbers = {history.name: number for number, history in enumerate(usable)}
        return cls(numbers, *peers.digest([(day_numbers(h.dates), h.returns) for h in usable]))

    def view(self, history: History) -> Sequence[np.ndarray | None]:
        """The near and the far peers' columns, or None for a series that is not in the panel."""
        if (number := self.numbers.get(history.name)) is None:
            return None, None
        parts = self.calendars[number], self.weights[number]
        return peers.view(day_numbers(history.dates), self.first_day, self.days, self.sums, *parts)


class ImpliedSeries(NamedTuple):
    dates: Dates
    values: Floats

    def on(self, dates: Dates) -> Floats:
        rows = np.searchsorted(self.dates, dates).clip(max=len(self.dates) - 1)
        return np.where(self.dates[rows] == dates, self.values[rows], np.nan)

    def known_on(self, dates: Dates) -> Floats:
        """As `on`, but a day late while it is quoted on days that are not among `dates`.

        It then belongs to another exchange, whose close may come later.
        """
        strays = self.dates[(self.dates > dates[0]) & ~np.isin(self.dates, dates)]
        recent = np.searchsorted(strays, dates) - np.searchsorted(strays, dates - _YEAR)
        before = np.append(np.nan, self.on(dates[:-1]))
        return np.where(recent > _STRAY_DAYS, before, self.on(dates))


@dataclass(frozen=True, eq=False)
class Surroundings:
    """All that the network keeps of a universe. The name "" stands for the whole market."""

    panel: PanelDigest | None = None
    events: Mapping[str, Diary] = field(default_factory=dict)
    implied: Mapping[str, ImpliedSeries] = field(default_factory=dict)

    @classmethod
    def of(cls, universe: Universe) -> Surroundings:
        names = {history.name for history in universe.histories}
        events = diaries(universe.events[universe.events["series"].isin([*names, ""])])
        panel = None if universe.alone else PanelDigest.of(universe.histories)
        return cls(panel, events, _implied_series(universe.implied, names))

    def around(self, history: History) -> Situation:
        near, far = self.panel.view(history) if self.panel else (None, None)
        own, market = (self.events.get(name, NO_EVENTS) for name in (history.name, ""))
        implied = None
        if history.name in self.implied:
            implied = self.implied[history.name].on(history.dates)
        elif "" in self.implied:
            implied = self.implied[""].known_on(history.dates)
        return Situation(history, near, far, (own, market), implied)

    def notes(self) -> list[str]:
        notes = []
        if self.panel:
            related = np.count_nonzero(self.panel.weights.any(axis=1))
            notes.append(
                f"It read the {len(self.panel.numbers):,} series together: "
                f"{related or 'none'} of them moved with the others, and so inform each other."
            )
        if own := [diary for name, diary in self.events.items() if name]:
            notes.append(f"It read {sum(map(len, own)):,} event dates of {len(own):,} series.")
        if "" in self.events:
            notes.append(f"It read {len(self.events['']):,} event dates for all series.")
        if "" in self.implied:
            notes.append("It read the market's implied volatility.")
        elif self.implied:
            notes.append(f"It read the implied volatility of {len(self.implied):,} series.")
        return notes


def day_numbers(dates: Dates) -> np.ndarray:
    return dates.astype("datetime64[D]", copy=False).view(np.int64)


def _implied_series(table: pd.DataFrame | None, names: set[str]) -> dict[str, ImpliedSeries]:
    if table is None:
        return {}
    if len(table.columns) == 1 and table.columns[0] not in names:
        table = table.set_axis([""], axis=1)
    found = {}
    for name in table.columns.intersection([*names, ""]):
        quotes = table[name][table[name] > 0].sort_index()
        if len(quotes):
            dates = quotes.index.to_numpy().astype("datetime64[D]")
            found[name] = ImpliedSeries(dates, quotes.to_numpy(float))
    return found
