"""Users' price files as panels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from volcore.data.frames import as_panel
from volcore.data.panel import Kind, Panel


def read_prices(
    path: str | Path | Sequence[str | Path],
    *,
    series: Sequence[str] | None = None,
    column: str | None = None,
    kind: Kind | None = None,
    units: str | None = None,
    date_format: str | None = None,
    start: str | None = None,
    end: str | None = None,
    periods_per_year: float | None = None,
) -> Panel:
    """Read a clean CSV or Parquet file."""
    file = Path(path if isinstance(path, str | Path) else path[0])
    if file.suffix == ".parquet":
        frame = pd.read_parquet(file)
    else:
        frame = pd.read_csv(file, index_col=0, parse_dates=True, date_format=date_format)
        frame = frame.reset_index() if "ticker" in frame else frame
    panel = as_panel(frame[column] if column else frame, kind, units, periods_per_year)
    fields = {
        name: field.rename(columns={"series": file.name.split(".")[0].upper()}).loc[
            slice(start, end), list(series) if series else slice(None)
        ]
        for name, field in panel.fields.items()
    }
    return replace(panel, fields=fields, source=file.name)
