"""What a result shows, apart from how it is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import pandas as pd

from volcore.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

Canvas: TypeAlias = "FigureBase"  # matplotlib loads only when a chart is drawn

T = TypeVar("T")

MISSING = "-"
P_VALUE = "p-value"  # a format, which shows a value that would round to nothing as <0.001


@dataclass(frozen=True)
class Table:
    """A table for reading. `formats` maps a column to a format spec such as `.1%`.

    A terminal shows only the first `brief` rows of one that is much longer.
    """

    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    title: str = ""
    brief: int | None = None

    def in_brief(self) -> "Table":
        if self.brief is None or len(self.frame) <= self.brief + 1:
            return self
        count = f"first {self.brief} of {len(self.frame):,} rows; --out has all"
        title = f"{self.title} ({count})" if self.title else f"The {count}."
        return Table(self.frame[: self.brief], self.formats, title)

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        specs = [self.formats.get(column, "") for column in self.frame.columns]
        rows = [
            [_cell(value, spec) for value, spec in zip(row, specs, strict=True)]
            for row in self.frame.itertuples(index=False)
        ]
        return [[str(column) for column in self.frame.columns], *rows]

    def by_alignment(self, text: T, numbers: T) -> list[T]:
        """One of the two for each column. Numbers align to the right."""
        choices = {False: text, True: numbers}
        return [choices[pd.api.types.is_numeric_dtype(dtype)] for dtype in self.frame.dtypes]


@dataclass(frozen=True, eq=False)
class Trace:
    """A small plot in a cell of the appendix: each day's loss against its limit."""

    losses: Floats
    limits: Floats


@dataclass(frozen=True)
class Chart:
    """A plot that `draw` puts on an empty figure. It is drawn only when someone looks."""

    title: str
    draw: Callable[[Canvas], None]
    height: float = 3.4  # inches


@dataclass(frozen=True)
class Document:
    """A title, then paragraphs and tables in order, a one-line verdict, and charts.

    The `appendix` holds tables too long for a terminal, which only the page shows.
    """

    title: str
    body: Sequence[str | Table]
    verdict: str = ""
    charts: Sequence[Chart] = ()
    appendix: Sequence[Table] = ()


#: The heading and the format of each column to show.
Headings = Mapping[str, tuple[str, str]]


def laid_out(
    frame: pd.DataFrame, layout: Headings, title: str = "", brief: int | None = None
) -> Table:
    shown = frame[list(layout)].set_axis([heading for heading, _ in layout.values()], axis=1)
    return Table(shown, dict(layout.values()), title, brief)


def _cell(value: object, spec: str) -> str:
    if pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if spec == P_VALUE and isinstance(value, float):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return format(value, spec or (".4g" if isinstance(value, float) else ""))
