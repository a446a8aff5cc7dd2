"""How much input is taken. Anything larger is refused before it is loaded."""

from dataclasses import dataclass

from volcore.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, count: int) -> None:
        if count > self.most:
            raise InputError(f"The data exceeds the limit of {self.most:,} {self.unit}.")


FILES = Limit(50_000, "files")
FILE_BYTES = Limit(16 * 10**9, "bytes in a file")
UNPACKED_BYTES = Limit(4 * 10**9, "bytes unpacked, on standard input or not in UTF-8")
EXPANSION = Limit(200, "unpacked bytes per packed byte")  # real tables pack about 4 to 1
ROWS = Limit(100_000_000, "rows")
LINE = Limit(4_000_000, "characters in a line")
COLUMNS = Limit(50_000, "columns")
SERIES = Limit(50_000, "series")
TABLE_CELLS = Limit(1_000_000_000, "cells in the columns read")
SHEET_CELLS = Limit(30_000_000, "cells in a sheet")
PANEL_CELLS = Limit(100_000_000, "cells (dates × series); choose fewer with --series or --start")
SPARSENESS = Limit(50, "cells (dates × series) per value; its series share too few dates")
_ALWAYS_SMALL = 5_000_000  # cells


def check_density(cells: int, values: int) -> None:
    """A small file must not become a huge panel of blanks."""
    if cells > _ALWAYS_SMALL:
        SPARSENESS.check(cells // values)
