"""Spreadsheets."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from volcore.data.readers import limits
from volcore.data.readers.tables.grid import Grid, NoTable, Row, with_joined_dates
from volcore.data.readers.tables.sources import Source
from volcore.data.readers.tables.table import Spelling
from volcore.errors import InputError

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,9})(\d{1,9})"[^<>/]*>')


class Sheet(Grid):
    separator = "\t"

    def __init__(self, cells: list[list[Any]], spelling: Spelling) -> None:
        self.cells = cells
        super().__init__(spelling)

    def rows(self) -> Iterator[Row]:
        return with_joined_dates([_text(cell) for cell in row] for row in self.cells)


def open_sheet(source: Source, spelling: Spelling, name: str | None) -> Sheet:
    """The sheet of that name, or else the first that holds a dated table."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_extent(source)
    try:
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        if name is not None and name not in names:
            raise InputError(f"No sheet is named {name!r}. There are: {', '.join(names)}.")
        tables = list(islice(_dated_sheets(book, [name] if name else names, spelling), 2))
    except CalamineError as error:
        raise InputError(f"The workbook cannot be read: {error}.") from error
    if not tables:
        raise NoTable
    (title, sheet), *others = tables
    if others:
        sheet.warnings.append(f"Only sheet {title!r} was read. Choose another with --sheet.")
    return sheet


def _dated_sheets(book: Any, names: list[str], spelling: Spelling) -> Iterator[tuple[str, Sheet]]:
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        with suppress(NoTable):
            yield name, Sheet(sheet.to_python(skip_empty_area=False), spelling)


def _check_extent(source: Source) -> None:
    """A sheet loads as one block out to its farthest cell, so a stray cell can exhaust memory."""
    if source.head(2) != b"PK":
        return
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        for member in archive.namelist():
            if "worksheets/" in member:
                rows, letters = 0, set()
                for cell in _FILLED_CELL.finditer(archive.read(member)):
                    rows = max(rows, int(cell[2]))
                    letters.add(cell[1])
                limits.SHEET_CELLS.check(rows * max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _text(cell: Any) -> str:
    """A cell as text. A true number gains an exponent, so that its point is never in doubt."""
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer():
        return str(int(cell))
    return repr(cell) if "e" in repr(cell) else f"{cell!r}e0"
