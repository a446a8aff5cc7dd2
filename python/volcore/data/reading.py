"""The record of how data was understood, so that nothing is decided silently."""

import inspect
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from volcore.errors import DataWarning

_SHOWN = 3


@dataclass(frozen=True)
class Origin:
    """A series as its source has it."""

    column: str
    rows: int  # valid ones; for intraday data, bars
    last_value: float


@dataclass
class Reading:
    origins: dict[str, Origin] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # rows, by reason
    doubts: dict[str, list[str]] = field(default_factory=dict)  # what looks wrong, by topic

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def drop(self, reason: str, rows: int) -> None:
        if rows:
            self.dropped[reason] += int(rows)

    def doubt(self, topic: str, case: str) -> None:
        self.doubts.setdefault(topic, []).append(case)

    def warnings(self) -> list[str]:
        """One message per topic, however many series it touches."""
        return [f"{topic}: {listed(cases, '; ')}." for topic, cases in self.doubts.items()]

    def warn(self) -> None:
        for message in self.warnings():
            warn(message)


def warn(message: str) -> None:
    """Give a DataWarning at the line that called into volcore, however far up that is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "volcore":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


def listed(items: Sequence[str], separator: str = ", ", shown: int = _SHOWN) -> str:
    """The first few items, and a count of the rest."""
    rest = len(items) - shown
    return separator.join([*items[:shown], *([f"and {rest:,} more"] if rest > 0 else [])])
