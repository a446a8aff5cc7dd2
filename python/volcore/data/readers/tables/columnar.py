"""Tables that come with named, typed columns: Parquet files and DataFrames."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from volcore.data.readers import limits
from volcore.data.readers.tables.sources import Source
from volcore.data.readers.tables.table import RawTable, Spelling

_SAMPLE_ROWS = 20
_ANY_NUMBER = ["0.5"]


class ParquetTable(RawTable):
    def __init__(self, source: Source, spelling: Spelling) -> None:
        from pyarrow.parquet import ParquetFile

        self.source = source
        with source.open_native() as stream:
            file = ParquetFile(stream)
            limits.ROWS.check(file.metadata.num_rows)
            limits.COLUMNS.check(file.metadata.num_columns)
            self.length, self.names = file.metadata.num_rows, file.schema_arrow.names
            inexact = {
                field.name for field in file.schema_arrow if pa.types.is_floating(field.type)
            }
            others = [name for name in self.names if name not in inexact]
            first = next(file.iter_batches(_SAMPLE_ROWS, columns=others), None)
        cells = (
            dict(zip(first.schema.names, map(_sample, first.columns), strict=True)) if first else {}
        )
        header = ["" if name.startswith("__index_level_") else name for name in self.names]
        super().__init__([header], [cells.get(name, _ANY_NUMBER) for name in self.names], spelling)

    def fetch(self, text: Sequence[int], numbers: Sequence[int]) -> dict[int, pa.ChunkedArray]:
        from pyarrow.parquet import ParquetFile

        names = {at: self.names[at] for at in [*text, *numbers]}
        limits.TABLE_CELLS.check(self.length * len(names))
        with self.source.open_native() as stream:
            file = ParquetFile(stream, read_dictionary=[names[at] for at in text])
            table = file.read(list(names.values()))
        table.validate(full=True)
        return {
            at: table.column(table.schema.get_all_field_indices(name)[0])
            for at, name in names.items()
        }


class FrameTable(RawTable):
    """The index counts as columns, and each level of the column labels as a header row."""

    def __init__(self, frame: pd.DataFrame, spelling: Spelling) -> None:
        levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
        levels = [
            level for level in levels if level.name is not None or level.dtype.kind not in "iuf"
        ]
        self.columns = [_arrow(column) for column in [*levels, *(c for _, c in frame.items())]]
        labels = [frame.columns.get_level_values(at) for at in range(frame.columns.nlevels)]
        above = []
        for own in labels:
            corner = [own] * len(levels) if len(labels) > 1 else levels
            above.append([str(each.name or "") for each in corner] + list(map(str, own)))
        super().__init__(above, [_sample(column) for column in self.columns], spelling)

    def fetch(self, text: Sequence[int], numbers: Sequence[int]) -> dict[int, pa.ChunkedArray]:
        return {at: self.columns[at] for at in [*text, *numbers]}


def _arrow(column: Any) -> pa.ChunkedArray:
    """From a Series or an Index."""
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = pd.PeriodIndex(column).to_timestamp(how="end").normalize()
    elif column.dtype == object or column.dtype.kind == "c":  # as text, each keeps its own offset
        column = column.astype(str).where(column.notna(), None)
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    array = pa.array(column, from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _sample(column: pa.Array | pa.ChunkedArray) -> list[str]:
    if pa.types.is_floating(column.type):
        return _ANY_NUMBER if column.null_count < len(column) else []
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return ["2000-01-01"]
    return [str(cell).strip() for cell in column[:_SAMPLE_ROWS].to_pylist() if cell is not None]
