"""Rows of text cells, with the data somewhere below titles and headers."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from volcore.data.readers import limits
from volcore.data.readers.tables.aliases import alias_table, match_columns, plain
from volcore.data.readers.tables.dates import is_date, may_count_date
from volcore.data.readers.tables.numbers import BLANKS, is_number
from volcore.data.readers.tables.table import RawTable, Spelling
from volcore.errors import InputError

Row = list[str]

JOINED_DATE = "Date (from its parts)"
_DATE_PARTS = alias_table(
    year="year yyyy jahr année año anno ano jaar rok год 年",
    month="month mm monat mois mes mese maand miesiąc месяц 月",
    day="day dd tag jour día giorno dag dzień день 日",
)
_LETTER = re.compile(r"[^\W\d_]")
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_LEAST_SAMPLE_ROWS = 12
_DATED_ROWS_JUDGED = 10
_EDGE_COLUMNS = 30
_BATCH_CELLS = 500_000


class NoTable(InputError):
    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "Found no rows with a date and a number. Dates must run down a column; "
            "if they are unusual, pass --date-format."
        )


class Grid(RawTable):
    def __init__(self, spelling: Spelling) -> None:
        rows = first_rows(self.rows())
        limits.COLUMNS.check(max(map(len, rows), default=0))
        self.date_column, self.start = _find_data(rows, spelling)
        self.first_row = self.start + 1
        above = [row for row in rows[: self.start] if any(row)]
        body = [row for row in rows[self.start :] if self._is_dated(row, spelling)]
        self.row_length = Counter(map(len, body)).most_common(1)[0][0]
        header_length = max(map(len, above), default=0)
        if self.separator == " " and above and len(above[-1]) == self.row_length:
            header_length = self.row_length  # the words of a title are no columns
        self.width = header_length if header_length > 1 else self.row_length
        # Some vendors leave the last column unnamed. With commas it may be half of a number.
        if self.separator != "," and above and above[-1][0].lower().startswith("dat"):
            self.width = max(self.width, self.row_length)
        for row in body:
            if any(row[self.width :]):
                raise self._too_long(row)
        sample = zip(*map(self._fitted, body), strict=True)
        super().__init__(list(map(self._fitted, above)), list(map(list, sample)), spelling)

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Every row, from the top of the file."""

    def fetch(self, text: Sequence[int], numbers: Sequence[int]) -> dict[int, pa.ChunkedArray]:
        chunks: dict[int, list[pa.Array]] = {at: [] for at in [*text, *numbers]}
        rows = self._data_rows()
        while batch := list(islice(rows, 1 + _BATCH_CELLS // self.width)):
            for at, own in chunks.items():
                own.append(pa.array([row[at] for row in batch], pa.string()))
        return {at: pa.chunked_array(own, pa.string()) for at, own in chunks.items()}

    def _data_rows(self) -> Iterator[Row]:
        short = []
        for number, row in enumerate(islice(self.rows(), self.start, None), self.first_row):
            if len(row) != self.width:
                if any(row[self.width :]) and self._is_dated(row, self.spelling):
                    raise self._too_long(row)
                if len(row) < min(self.row_length, self.width) and self._is_dated(
                    row, self.spelling
                ):
                    short.append(number)
                row = self._fitted(row)
            yield row
        if short:
            self.warnings.append(
                f"Row {short[0]} is shorter than the others ({len(short)} in all). "
                "Its last cells were taken as blank: check that it is not cut off."
            )

    def _is_dated(self, row: Row, spelling: Spelling) -> bool:
        if not spelling.needs_dates:
            return has_amount(row)
        return _has_date(row, self.date_column, spelling.date_format)

    def _fitted(self, row: Row) -> Row:
        return row[: self.width] + [""] * (self.width - len(row))

    def _too_long(self, row: Row) -> InputError:
        return InputError(
            f"The row for {row[self.date_column]} has {len(row)} cells, but the header has "
            f"{self.width}. A number that holds the separator needs quotes."
        )


def with_joined_dates(rows: Iterator[Row]) -> Iterator[Row]:
    """The rows, with dates in place of the years if they come only as year, month and maybe day."""
    for header in islice(rows, _SAMPLE_ROWS):
        edge = header[:_EDGE_COLUMNS]
        could_name_two = len(edge) > 1 and _LETTER.search("".join(edge))  # spares rows of numbers
        found = match_columns(edge, _DATE_PARTS) if could_name_two else {}
        if {"year", "month"} <= found.keys():
            break
        yield header
    else:
        yield from rows
        return
    first = list(islice(rows, 1))
    if any("date" in plain(name) for name in header) or any(map(is_date, chain(*first))):
        yield from chain([header], first, rows)
        return
    parts = [found[part] for part in ("year", "month", "day") if part in found]

    def joined(row: Row, date: str) -> Row:
        cells = dict.fromkeys(parts, "") | {parts[0]: date}
        return [cells.get(at, cell) for at, cell in enumerate(row)]

    yield joined(header, JOINED_DATE)
    for row in chain(first, rows):
        date = "-".join(row[at].strip().removesuffix(".0") for at in parts if at < len(row))
        yield joined(row, date)


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Enough trimmed rows to reach past any preamble, but few of a very wide table."""
    sample, cells = [], 0
    for row in islice(rows, _SAMPLE_ROWS):
        sample.append([cell.strip() for cell in row])
        cells += len(row)
        if cells > _SAMPLE_CELLS and sum(len(r) >= len(row) for r in sample) >= _LEAST_SAMPLE_ROWS:
            break
    return sample


def date_columns(rows: Sequence[Row], spelling: Spelling) -> Counter[int]:
    """Each column's score as the home of the dates, over the last rows that may hold data."""
    scores: Counter[int] = Counter()
    judged = 0
    for row in reversed(rows):
        if spelling.needs_numbers and not (len(row) > 1 and any(map(_is_value, row))):
            continue
        # Dates stand near an edge of even the widest table.
        edges = [at for at in range(len(row)) if min(at, len(row) - at) < _EDGE_COLUMNS]
        spelt = [at for at in edges if is_date(row[at], spelling.date_format)]
        counted = [at for at in edges if at not in spelt and may_count_date(row[at])]
        scores.update(2 * spelt + counted)
        judged += bool(spelt or counted)
        if judged == _DATED_ROWS_JUDGED:
            break
    return scores


def _find_data(rows: Sequence[Row], spelling: Spelling) -> tuple[int, int]:
    """The column of the dates, or else of the names, and the first row of the data."""
    if not spelling.needs_dates:
        if not (amounts := [at for at, row in enumerate(rows) if has_amount(row)]):
            raise NoTable("Found no rows with a name and a number.")
        return 0, amounts[0]
    scores = date_columns(rows, spelling)
    if not scores:
        raise NoTable
    column = scores.most_common(1)[0][0]
    dated = [_has_date(row, column, spelling.date_format) for row in rows]
    if not spelling.needs_numbers:
        return column, dated.index(True)
    # A date in a preamble has no number beside it. The data's own first rows may have none either.
    start = next(
        (
            at
            for at, row in enumerate(rows)
            if dated[at] and any(map(is_number, row[:column] + row[column + 1 :]))
        ),
        max(at for at, is_dated in enumerate(dated) if is_dated),
    )
    while start and (dated[start - 1] or not any(rows[start - 1])):
        start -= 1
    return column, start


def has_amount(row: Row) -> bool:
    return sum(map(bool, row)) > 1 and any(map(is_number, row))


def _is_value(cell: str) -> bool:
    return cell in BLANKS or is_number(cell)


def _has_date(row: Row, column: int, date_format: str | None) -> bool:
    cell = row[column].strip() if column < len(row) else ""
    return may_count_date(cell) or is_date(cell, date_format)
