"""Forecasts made elsewhere, in the columns of the forecast table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.errors import InputError

_KEY = ["series", "model", "target", "horizon", "origin"]
_NUMBERS = ["horizon", "forecast", "lower", "upper", "level"]


def read_forecasts(source: Any, series: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    """The rows of a file or frame that forecast one of `targets`, checked.

    Only `origin` and `forecast` are required. By default `series` is the data's only one (`series`
    lists them), `model` is the file's name, `target` is the first of `targets`, `horizon` is 1 and
    `status` is ok. The result has all of these, and `lower`, `upper` and `level`.
    """
    from_file = not isinstance(source, pd.DataFrame)
    label = str(source) if from_file else "The forecasts"
    table = _load(source) if from_file else source.reset_index(drop="origin" in source)
    table = table.rename(columns=lambda name: str(name).strip().lower())
    if not {"origin", "forecast"} <= set(table) or not table.columns.is_unique:
        raise InputError(
            f"{label} needs one column `origin` (the last date that a forecast used) and one "
            f"`forecast`, and has {', '.join(table.columns)}."
        )
    if "series" not in table and len(series) > 1:
        raise InputError(f"{label} needs a `series` column, since the data has {len(series)}.")
    defaults: dict[str, Any] = {
        "series": series[0],
        "model": Path(source).name.partition(".")[0] if from_file else "supplied",
        "target": targets[0],
        "horizon": 1,
        "status": "ok",
        **dict.fromkeys(["lower", "upper", "level"], np.nan),
    }
    table = table.assign(**{name: value for name, value in defaults.items() if name not in table})
    table = _typed(table, label).dropna(subset="forecast")
    table = table[table["target"].isin(targets)].drop_duplicates(ignore_index=True)
    _check(table, label, targets)
    if not table["series"].isin(series).any():
        theirs = table["series"].iloc[0]
        raise InputError(f"{label} and the data share no series: {theirs!r} is not {series[0]!r}.")
    return table


def _load(path: str | Path) -> pd.DataFrame:
    try:
        return pd.read_csv(path, dtype=str, keep_default_na=False, na_values="")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def _typed(table: pd.DataFrame, label: str) -> pd.DataFrame:
    try:
        origins = pd.to_datetime(table["origin"], format="ISO8601").dt.tz_localize(None)
        numbers = table[_NUMBERS].astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{label}: {error}") from error
    texts = table[["series", "model", "target", "status"]].astype(object).fillna("").astype(str)
    return texts.assign(origin=origins.dt.normalize(), **numbers)


def _check(table: pd.DataFrame, label: str, targets: Sequence[str]) -> None:
    if table.empty:
        raise InputError(f"{label} has no forecast of the target {' or '.join(targets)}.")
    volatility = table["target"].isin(["forward", "rolling"])
    faults = {
        "has no origin, series or model": table["origin"].isna()
        | (table[["series", "model"]] == "").any(axis=1),
        "has a horizon that is not a whole number of days": ~(table["horizon"] >= 1)
        | (table["horizon"] % 1 != 0),
        "is infinite": np.isinf(table["forecast"]),
        "is a negative volatility": volatility & (table["forecast"] < 0),
        "is given twice, with different values": table.duplicated(_KEY),
    }
    for fault, rows in faults.items():
        if rows.any():
            row = table[rows].iloc[0]
            origin = str(row["origin"])[:10]
            raise InputError(f"{label}: the forecast for {row['series']!r} from {origin} {fault}.")
    table["horizon"] = table["horizon"].astype(np.int64)
