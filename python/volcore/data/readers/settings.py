"""What a user can say about their data."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from volcore.data.readers.tables import Spelling
from volcore.errors import InputError

_CHOICES = {
    "kind": ("prices", "returns", "log-returns", "volatility"),
    "units": ("percent", "decimal"),
}


class ReadingKeywords(TypedDict, total=False):
    """The fields of `Settings`, for the signatures that take them."""

    series: str | Sequence[str] | None
    column: str | None
    kind: str | None
    units: str | None
    date_format: str | None
    decimal: str | None
    sheet: str | None
    start: Any
    end: Any
    periods_per_year: float | None
    encoding: str | None
    raw: bool


@dataclass(frozen=True)
class Settings:
    """None leaves the matter to the data. docs/data.md describes each."""

    series: str | Sequence[str] | None = None
    column: str | None = None
    kind: str | None = None
    units: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    start: Any = None
    end: Any = None
    periods_per_year: float | None = None
    encoding: str | None = None
    raw: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"Unknown {name} {value!r}. Choose from {', '.join(choices)}.")
        if self.periods_per_year is not None and not 0 < self.periods_per_year < math.inf:
            raise InputError(f"Periods per year must be positive, not {self.periods_per_year}.")
        first, after = self.span
        if first >= after:
            raise InputError(f"The start, {self.start}, is after the end, {self.end}.")

    @property
    def keywords(self) -> dict[str, Any]:
        """As plain values, which make the same settings again."""
        dates = {end: str(date) for end in ("start", "end") if (date := getattr(self, end))}
        names = [self.series] if isinstance(self.series, str) else self.series
        return vars(self) | dates | {"series": None if names is None else list(map(str, names))}

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.date_format, self.decimal, self.encoding)

    @property
    def span(self) -> tuple[np.datetime64, np.datetime64]:
        """The first moment to use, and the first after. An `end` of 2020 takes in that year."""
        first, last = _period(self.start or "0001"), _period(self.end or "9999")
        after = (last.astype(np.int64) + 1).astype(last.dtype)
        return first.astype("datetime64[s]"), after.astype("datetime64[s]")


def _period(date: Any) -> np.datetime64:
    match = re.fullmatch(r"(\d{4}(-\d\d){0,2})([T ].*)?", str(date))
    try:
        return np.datetime64(match[1] if match else "invalid")
    except ValueError:
        raise InputError(f"{date!r} is not a date such as 2020, 2020-03 or 2020-03-16.") from None
