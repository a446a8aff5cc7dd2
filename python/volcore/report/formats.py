"""Frames and figures as strict JSON, as CSV that a spreadsheet can open safely, and as Parquet."""

import dataclasses
import datetime
import math
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def to_plain(value: Any) -> Any:
    """`value` in JSON's own types: frames become records, dates ISO text, and NaN null."""
    if isinstance(value, pd.DataFrame):
        return to_plain(value.to_dict("records"))
    if dataclasses.is_dataclass(value):
        return {f.name: to_plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping | pd.Series):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [to_plain(item) for item in value]
    if pd.isna(value) or (isinstance(value, float) and math.isinf(value)):
        return None
    if isinstance(value, datetime.date | np.datetime64):
        return f"{pd.Timestamp(value):%Y-%m-%d}"
    if isinstance(value, Path):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value


def write_csv(table: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """Write a frame, or its parts in turn. Text that would run as a formula gains an apostrophe."""
    with path.open("wb") as file:
        for frame in _parts(table):
            columns = [_csv_column(column) for _, column in frame.items()]
            names = [_inert(str(name)) for name in frame.columns]
            options = pyarrow.csv.WriteOptions(include_header=file.tell() == 0)
            pyarrow.csv.write_csv(pa.table(columns, names=names), file, options)


def write_parquet(table: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """Write a frame, or its parts in turn, with every figure exact."""
    from pyarrow.parquet import ParquetWriter

    parts = map(_arrow_table, _parts(table))
    first = next(parts)
    repetitive = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with (
        path.open("wb") as file,
        ParquetWriter(file, first.schema, compression="zstd", use_dictionary=repetitive) as writer,
    ):
        for part in chain([first], parts):
            writer.write_table(part.cast(first.schema))


WRITERS = {"csv": write_csv, "parquet": write_parquet}


def _parts(table: pd.DataFrame | Iterable[pd.DataFrame]) -> Iterable[pd.DataFrame]:
    return [table] if isinstance(table, pd.DataFrame) else table


def _arrow_table(frame: pd.DataFrame) -> pa.Table:
    columns = [_parquet_column(column) for _, column in frame.items()]
    return pa.table(columns, names=list(map(str, frame.columns)))


def _parquet_column(column: pd.Series) -> pa.Array:
    """Text has one type in every part, however many labels that part holds."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = column.cat.rename_categories(str)
        return pa.array(labels).cast(pa.dictionary(pa.int32(), pa.string()))
    if column.dtype.kind == "O":
        return pa.array(column.astype("string"), pa.string())
    return pa.array(column)


def _inert(text: str) -> str:
    return "'" + text if text.startswith(_FORMULA_START) else text


def _csv_column(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "M":
        return pa.array(column).cast(pa.date32())
    if column.dtype.kind == "O":
        column = column.astype("category").map(lambda text: _inert(str(text)), na_action="ignore")
    return pa.array(column)
