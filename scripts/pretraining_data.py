"""The data behind the shipped model, from a folder laid out as docs/model-card.md describes."""

from pathlib import Path

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.panel import Panel

CUTOFF = np.datetime64("2019-12-31")
VALIDATION_CUTOFF = np.datetime64("2015-12-31")
INDICES = ("ftse", "dax", "cac", "spx", "ndx", "nikkei")
_BAR = ["open", "high", "low", "close"]


def stocks(folder: Path, name: str) -> list[History]:
    """A long file's series in alphabetical order, with the bars on the adjusted close's scale."""
    table = pd.read_parquet(folder / "stocks" / f"{name}.parquet")
    table["date"] = pd.to_datetime(table["date"])
    if "open" in table:
        table[_BAR] = table[_BAR].mul(table["adj_close"] / table["close"], axis=0)
    table["close"] = table.pop("adj_close")
    return _histories(table)


def indices(folder: Path) -> list[History]:
    tables = [
        pd.read_csv(folder / "indices" / f"{name}.csv", parse_dates=["date"]).assign(ticker=name)
        for name in INDICES
    ]
    return _histories(pd.concat(tables))


def through(histories: list[History], date: np.datetime64) -> list[History]:
    return [history[: history.rows_through(date)] for history in histories]


def validation_stocks(folder: Path) -> tuple[list[History], list[History]]:
    """The US stocks that span the validation: those that it trains on, and every fourth."""
    chosen = []
    for history in stocks(folder, "us_ohlcv_2000_2019"):
        before = history.rows_through(VALIDATION_CUTOFF)
        if before > 1000 and history.rows_through(np.datetime64("2018-12-31")) - before >= 700:
            chosen.append(history)
    return [history for rank, history in enumerate(chosen) if rank % 4 != 3], chosen[3::4]


def _histories(table: pd.DataFrame) -> list[History]:
    wide = table.pivot(index="date", columns="ticker").astype(float)
    wide = wide.where(wide > 0)
    return Panel({field: wide[field] for field in wide.columns.unique(0)}).histories()
