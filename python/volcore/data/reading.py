"""The record of how data was understood, so that nothing is decided silently."""

import inspect
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from volcore.errors import DataWarning

Action = Literal["repaired", "dropped", "doubted", "noted"]

_SHOWN = 3


@dataclass(frozen=True)
class Origin:
    """A series as its source has it."""

    column: str
    rows: int  # valid ones; for intraday data, bars
    last_value: float


class Finding(NamedTuple):
    """One thing that was repaired, dropped or doubted. What is only noted changes no return."""

    kind: str
    action: Action
    detail: str
    series: str = ""
    date: np.datetime64 | None = None

    def __str__(self) -> str:
        place = [self.series] if self.series else []
        if self.date is not None:
            place.append(str(self.date.astype("datetime64[D]")))
        return f"{' on '.join(place)}: {self.detail}" if place else self.detail


@dataclass
class Reading:
    origins: dict[str, Origin] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)  # rows, by kind of finding
    findings: list[Finding] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # resolved
    options: dict[str, Any] = field(default_factory=dict)  # as `read_prices` takes them

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add(self, finding: Finding, dropped_rows: int = 0) -> None:
        self.findings.append(finding)
        if dropped_rows:
            self.dropped[finding.kind] = self.dropped.get(finding.kind, 0) + int(dropped_rows)

    def table(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.findings, columns=list(Finding._fields))
        types = dict.fromkeys(Finding._fields, "str") | {"date": "datetime64[s]"}
        frame = frame.astype(types)[["series", "date", "kind", "action", "detail"]]
        return frame.assign(date=frame["date"].dt.normalize())

    def concerns(self) -> dict[str, list[Finding]]:
        """The findings that are more than noted, by kind."""
        by_kind: dict[str, list[Finding]] = {}
        for finding in self.findings:
            if finding.action != "noted":
                by_kind.setdefault(finding.kind, []).append(finding)
        return by_kind

    def warnings(self) -> list[str]:
        """One message per kind of finding, however many series it touches."""
        return [
            f"{kind.capitalize()}: {listed(list(map(str, findings)), '; ')}."
            for kind, findings in self.concerns().items()
        ]

    def warn(self) -> None:
        if concerns := self.concerns():
            counts = ", ".join(f"{kind} ({len(found):,})" for kind, found in concerns.items())
            first = next(iter(concerns.values()))[0]
            warn(
                f"Found in the data: {counts}. First, {first}. "
                "All are in `.findings`, and --out writes them to findings.csv."
            )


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
