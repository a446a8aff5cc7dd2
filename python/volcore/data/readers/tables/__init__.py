"""Any dated table, whatever its file form, as dates, labels and numbers. Nothing about prices.

for file in list_files(paths):
    with naming(file):
        table = open_table(file)
        at = match_columns(table.header(ALIASES), ALIASES)
        columns = table.read(dates=[at["date"]], numbers=[at["bid"], at["ask"]])
        columns[at["bid"]]
"""

from pathlib import Path

from volcore.data.readers.tables.aliases import alias_table, look_up, match_columns, plain
from volcore.data.readers.tables.columnar import FrameTable, ParquetTable
from volcore.data.readers.tables.delimited import TextTable
from volcore.data.readers.tables.sources import list_files, naming, open_source
from volcore.data.readers.tables.table import Columns, RawTable, Spelling
from volcore.data.readers.tables.workbook import WORKBOOK_MARKS, open_sheet

__all__ = [
    "Columns",
    "FrameTable",
    "RawTable",
    "Spelling",
    "alias_table",
    "list_files",
    "look_up",
    "match_columns",
    "naming",
    "open_table",
    "plain",
]


def open_table(file: Path, spelling: Spelling | None = None, sheet: str | None = None) -> RawTable:
    """Find the table in a file from its first rows. The content tells the form, not the suffix."""
    source, spelling = open_source(file), spelling or Spelling()
    mark = source.head(4)
    if mark == b"PAR1":
        return ParquetTable(source, spelling)
    if mark in WORKBOOK_MARKS:
        return open_sheet(source, spelling, sheet)
    return TextTable(source, spelling)
