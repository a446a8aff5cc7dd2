"""A table whose first rows have been looked at, and whose columns are read on request."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from volcore.arrays import Flags
from volcore.data.readers import limits
from volcore.data.readers.tables.aliases import Aliases, look_up
from volcore.data.readers.tables.dates import distinct_text, is_date, may_count_date, parse_dates
from volcore.data.readers.tables.numbers import BLANKS, is_number, parse_numbers
from volcore.errors import InputError

Content = Literal["date", "number", "text", "blank"]

_CELLS_JUDGED = 15
_FRACTION = re.compile(r"-?\d+[.,]\d+")
_GUARDED_FORMULAS = ("'=", "'+", "'-", "'@", "'\t", "'\r")  # as volcore's own CSV has them
_DECIMAL_MARKS = {None: None, "point": ".", "comma": ","}


@dataclass(frozen=True)
class Spelling:
    """What the user says about a file that cannot show it."""

    date_format: str | None = None
    decimal: str | None = None  # "point" or "comma"
    encoding: str | None = None
    needs_numbers: bool = True  # a list of events has dates, and may have nothing else
    needs_dates: bool = True  # a list of positions has numbers, and no date

    def __post_init__(self) -> None:
        if self.decimal not in _DECIMAL_MARKS:
            raise InputError(f"The decimal mark is 'point' or 'comma', not {self.decimal!r}.")
        try:
            "".encode(self.encoding or "utf_8")
        except (LookupError, ValueError):
            raise InputError(f"Unknown encoding {self.encoding!r}. Try utf-8 or cp1252.") from None


@dataclass
class Columns:
    """Columns of one length, by position: `columns[3]`.

    Dates are `datetime64[s]` in local time, NaT on rows that hold none, such as a footer. Labels
    are a `pandas.Categorical` of text. Numbers are floats, NaN where blank or unreadable, and may
    be read-only.
    """

    values: dict[int, Any] = field(default_factory=dict)
    percent: set[int] = field(default_factory=set)  # columns written with % signs
    unreadable: dict[int, tuple[Flags, str]] = field(default_factory=dict)  # rows, and first text
    notes: list[str] = field(default_factory=list)  # how dates and numbers were read

    def __getitem__(self, position: int) -> Any:
        return self.values[position]


class RawTable(ABC):
    separator = ""
    first_row = 1  # where the data starts, as an editor counts

    def __init__(self, above: list[list[str]], sample: list[list[str]], spelling: Spelling) -> None:
        """`above` holds the rows over the data; `sample` holds each column's first cells."""
        limits.COLUMNS.check(len(sample))
        self.above = [[clean(cell) for cell in row] for row in above]
        self.sample = [[cell for cell in column if cell not in BLANKS] for column in sample]
        self.spelling = spelling
        self.warnings: list[str] = []

    @abstractmethod
    def fetch(self, text: Sequence[int], numbers: Sequence[int]) -> dict[int, pa.ChunkedArray]:
        """Whole columns, as text or in the type that the file gives them."""

    @cached_property
    def contents(self) -> list[Content]:
        """What each column holds at its start."""
        return [self._content([*dict.fromkeys(cells)][:_CELLS_JUDGED]) for cells in self.sample]

    def may_hold_dates(self, at: int) -> bool:
        counted = self.contents[at] == "number" and may_count_date(self.sample[at][0])
        return counted or self.contents[at] == "date"

    def header(self, aliases: Aliases) -> list[str]:
        """The row that names the columns, among any titles and units. Blanks if there is none."""
        numeric = [at for at, content in enumerate(self.contents) if content in ("number", "blank")]
        filled = [at for at in numeric if self.sample[at]] or numeric
        rows = [row for row in self.above if 2 * sum(bool(row[at]) for at in filled) >= len(filled)]

        def merit(row: list[str]) -> tuple[int, ...]:
            known = sum(look_up(name, aliases) is not None for name in row)
            return known, len({row[at] for at in numeric} - {""}), len(set(row) - {""})

        return max(reversed(rows), key=merit, default=[""] * len(self.sample))

    def read(
        self, *, dates: Sequence[int] = (), labels: Sequence[int] = (), numbers: Sequence[int] = ()
    ) -> Columns:
        """Read these columns and no others."""
        raw = self.fetch([*dates, *labels], numbers)
        limits.ROWS.check(max(map(len, raw.values())))
        times, note = parse_dates([raw.pop(at) for at in dates], self.spelling.date_format)
        columns = Columns(dict(zip(dates, times, strict=True)), notes=[note] if note else [])
        for at in set(labels):
            codes, cells = distinct_text(raw.pop(at))
            merged, names = pd.factorize(np.array([clean(c) for c in cells.to_pylist()], object))
            codes = merged.astype(np.int32)[codes]
            columns.values[at] = pd.Categorical.from_codes(codes, pd.Index(names))
        for at in [at for at in raw if _is_numeric(raw[at].type)]:
            columns.values[at] = raw.pop(at).cast(pa.float64(), safe=False).to_numpy()
        if raw:
            self._read_written_numbers(raw, columns, ~np.isnat(times[0]) if dates else True)
        return columns

    def _read_written_numbers(
        self, raw: dict[int, pa.ChunkedArray], columns: Columns, dated: Flags | bool
    ) -> None:
        text = [column.cast(pa.string()) for column in raw.values()]
        unread = set(range(len(self.sample))) - {*raw, *columns.values}
        context = [cell for at in unread for cell in self.sample[at]] if self.separator else []
        mark = _DECIMAL_MARKS[self.spelling.decimal]
        numbers = parse_numbers(text, context, mark, self.separator)
        columns.notes += [numbers.note] if numbers.note else []
        for index, at in enumerate(raw):
            columns.values[at] = numbers.values[index]
            if numbers.percent[index].any():
                columns.percent.add(at)
            if (rows := numbers.unreadable[index] & dated).any():
                columns.unreadable[at] = rows, text[index][rows.argmax()].as_py()

    def _content(self, cells: list[str]) -> Content:
        if not cells:
            return "blank"
        dated = (is_date(cell, self.spelling.date_format) for cell in cells)
        if _FRACTION.fullmatch(cells[0]) is None and 2 * sum(dated) >= len(cells):
            return "date"
        return "number" if 2 * sum(map(is_number, cells)) >= len(cells) else "text"


def clean(label: str) -> str:
    """A name with one spelling for each accent, no padding, and no guard against spreadsheets."""
    name = unicodedata.normalize("NFC", label).strip().strip("\0\ufeff")
    return name[1:].strip() if name.startswith(_GUARDED_FORMULAS) else name


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
