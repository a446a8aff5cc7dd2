"""Text files with a separator between cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

import chardetng_py
import pyarrow as pa
import pyarrow.csv

from volcore.data.readers import limits
from volcore.data.readers.tables.dates import is_date
from volcore.data.readers.tables.grid import (
    JOINED_DATE,
    Grid,
    Row,
    date_columns,
    first_rows,
    has_amount,
    with_joined_dates,
)
from volcore.data.readers.tables.numbers import BLANKS, are_plain, is_number
from volcore.data.readers.tables.sources import Source
from volcore.data.readers.tables.table import Spelling
from volcore.errors import InputError

_SEPARATORS = "\t;|, "  # the first wins a tie
_HEAD_BYTES = 1 << 20
_FOOTER_BYTES = 1 << 14
_BLOCK_BYTES = 1 << 22  # Arrow needs a whole row in one block
_TELLING_LINES = 200


class TextTable(Grid):
    def __init__(self, source: Source, spelling: Spelling) -> None:
        head = source.head(_HEAD_BYTES)
        if not head.strip():
            raise InputError("The file is empty.")
        limits.ROWS.check(source.size * max(map(head.count, b"\r\n")) // len(head))
        encoding = spelling.encoding or _encoding(head)
        if codecs.lookup(encoding).name != "utf-8":
            source = source.in_utf8(encoding)
            head = source.head(_HEAD_BYTES)
        self.source, self.has_row_names = source, _has_row_names(head)
        self.separator = max(_SEPARATORS, key=lambda mark: self._merit(mark, spelling))
        super().__init__(spelling)
        if self.separator == " " and self.above and self.width > self.row_length:
            raise InputError("Spaces separate both the columns and the words of their names.")

    def rows(self) -> Iterator[Row]:
        return with_joined_dates(self._split(self.separator))

    def fetch(self, text: Sequence[int], numbers: Sequence[int]) -> dict[int, pa.ChunkedArray]:
        """By Arrow if the rows are of one length. Stray text makes it read numbers as text."""
        suits_arrow = self.separator != " " and all(JOINED_DATE not in row for row in self.above)
        suits_arrow &= (
            self.spelling.needs_dates
        )  # or a last row without a number passes for a footer
        if suits_arrow and max([*text, *numbers]) < self.row_length <= self.width:
            numeric = [at for at, content in enumerate(self.contents) if content == "number"]
            cells = [cell for at in numeric for cell in self.sample[at]]
            is_plain = self.spelling.decimal != "comma" and are_plain(cells, self.separator)
            for kind in [pa.float64(), pa.string()] if is_plain else [pa.string()]:
                with suppress(pa.ArrowInvalid):
                    return self._fetch_regular(text, numbers, kind)
        return super().fetch(text, numbers)

    def _fetch_regular(
        self, text: Sequence[int], numbers: Sequence[int], kind: pa.DataType
    ) -> dict[int, pa.ChunkedArray]:
        types = {f"{at}": kind for at in numbers}
        types |= {f"{at}": pa.dictionary(pa.int32(), pa.string()) for at in text}
        with self.source.open_native() as stream:
            table = pyarrow.csv.read_csv(
                stream.get_stream(0, self.source.size - self._footer_bytes()),
                pyarrow.csv.ReadOptions(
                    skip_rows=self.start,
                    column_names=[f"{at}" for at in range(self.row_length)],
                    block_size=_BLOCK_BYTES,
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=list(BLANKS)
                ),
            )
        return dict(zip(map(int, types), table.columns, strict=True))

    def _footer_bytes(self) -> int:
        """The size of the last lines that have neither a date nor the shape of a row of numbers."""
        size = 0
        for line in reversed(self.source.tail(_FOOTER_BYTES).splitlines(keepends=True)[1:]):
            text = line.decode(errors="replace")
            cells = [cell.strip() for cell in next(csv.reader([text], delimiter=self.separator))]
            is_full = len(cells) == self.row_length or any(map(is_date, cells))
            if self._is_dated(cells, self.spelling) or (is_full and any(map(is_number, cells))):
                break
            size += len(line)
        return size

    def _merit(self, separator: str, spelling: Spelling) -> float:
        """How many of the first rows have a date in one place, if split at `separator`."""
        try:
            rows = first_rows(with_joined_dates(self._split(separator)))
            if not spelling.needs_dates:
                return sum(map(has_amount, rows))
            return max(date_columns(rows, spelling).values(), default=0)
        except InputError:
            return 0.5  # if no other separator finds a date, this error is the one to show

    def _split(self, separator: str) -> Iterator[Row]:
        with io.TextIOWrapper(self.source.open(), "utf_8", "replace") as stream:
            lines = _lines(stream)
            if separator == " ":
                lines = (" ".join(line.split()) for line in lines)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            line = 0
            try:
                for row in reader:
                    if reader.line_num > line + 1 and any(map(_swallowed_rows, row)):
                        raise InputError(f"A quote on line {line + 1} is never closed.")
                    if self.has_row_names and not line:
                        row.insert(0, "")
                    # A cell with line breaks in a title must not shift the count of rows to skip.
                    yield from [row, *[[]] * (reader.line_num - line - 1)]
                    line = reader.line_num
            except csv.Error as error:
                raise InputError(f"Line {line + 1} is not a row of a table: {error}.") from error


def _lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(limits.LINE.most + 1):
        limits.LINE.check(len(line))
        yield line.lstrip("\ufeff")


def _has_row_names(head: bytes) -> bool:
    """R's `write.table` starts each row with a quoted name, for which the header has no cell."""
    match = re.match(
        rb'("[^"\n]+"(?:[,;\t ]"[^"\n]+")*)\r?\n"[^"\n]+"([,;\t ])([^\r\n]*\d)\r?\n', head
    )
    if not match:
        return False
    cells = re.sub(rb'"[^"]*"', b"", match[3]).split(match[2])
    return len(cells) == match[1].count(b'"') // 2


def _swallowed_rows(cell: str) -> bool:
    return re.search(r"\n.{0,99}\d[,;\t|] ?\d", cell) is not None


def _encoding(head: bytes) -> str:
    """What a byte-order mark declares, or else the detector's verdict on the lines that tell."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    whole_lines = head.splitlines(keepends=True)[:-1]
    telling = [line for line in whole_lines if not line.isascii()][:_TELLING_LINES]
    return chardetng_py.detect(b"".join(telling), allow_utf8=True)
