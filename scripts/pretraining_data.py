"""The data behind the shipped model, from a folder laid out as docs/model-card.md describes."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

import volcore
from volcore.data.panel import Panel

#: The indices that have a file each, and the files of their implied volatility.
MAJORS = {"spx": "vix", "ndx": "vxn", "dax": "vdax", "ftse": "vftse", "cac": None, "nikkei": None}
INDICES = ("indices", "majors")
OXFORD_MAN_END = pd.Timestamp("2022-06-28")
#: Each series' name in the file of Cboe's implied volatilities.
_CBOE = {"VXAPL": "AAPL", "VXAZN": "AMZN", "VXEEM": "EEM", "OVX": "USO"}
#: Each index's name in the Oxford-Man library.
_OXFORD_MAN = {"SPX": "spx", "GDAXI": "dax", "FTSE": "ftse", "FCHI": "cac", "N225": "nikkei"}
_OXFORD_MAN |= {name: f"^{name}" for name in ("AORD", "BFX", "BVSP", "DJI", "HSI", "IXIC")}
_OXFORD_MAN |= {"KS11": "^KS11", "RUT": "^RUT", "STI": "^STI", "SSEC": "000001.SS"}


def prices(folder: Path, market: str) -> Panel:
    """A market as `volcore.read_prices` repairs it. `majors` is the six files of `MAJORS`."""
    if market == "majors":
        tables = [_index_file(folder, name).assign(ticker=name) for name in MAJORS]
        return volcore.as_panel(pd.concat(tables).reset_index())
    return volcore.read_prices(next(folder.glob(f"*/{market}.parquet")))


def index(folder: Path, name: str, end: pd.Timestamp) -> Panel:
    """One of `MAJORS`, through `end`."""
    return volcore.as_panel(_index_file(folder, name)[:end].assign(ticker=name).reset_index())


def with_realised_variance(folder: Path, panel: Panel) -> Panel:
    table = pd.read_parquet(folder / "indices/oxford_man_2000_2022.parquet")
    table["variance"] = table["rk_th2"].fillna(table["rv5"])
    variances = _wide(table, "variance").rename(columns=_OXFORD_MAN).reindex_like(panel.main)
    return replace(panel, fields={**panel.fields, "realised_variance": variances})


def earnings(folder: Path) -> pd.DataFrame:
    """In the form of `Universe.events`."""
    table = pd.read_parquet(folder / "world/us_earnings.parquet")
    table["date"] = pd.to_datetime(table["date"])
    return table.rename(columns={"ticker": "series"}).fillna({"timing": ""})


def own_implied(folder: Path) -> pd.DataFrame:
    """Date × series in decimals, for every series that has an implied volatility of its own."""
    cboe = _wide(pd.read_parquet(folder / "world/implied_cboe.parquet"), "close")
    australia = _wide(pd.read_parquet(folder / "world/implied_australia.parquet"), "iv")
    indices = {name: _index_file(folder, file)["close"] for name, file in MAJORS.items() if file}
    parts = [pd.DataFrame(indices), cboe[list(_CBOE)].rename(columns=_CBOE), australia]
    table = pd.concat(parts, axis=1, sort=True) / 100
    return table.assign(SPY=table["spx"], QQQ=table["ndx"])


def market_implied(folder: Path) -> pd.DataFrame:
    """The VIX, in decimals."""
    return _index_file(folder, "vix")["close"].to_frame("market") / 100


def _index_file(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / "indices" / f"{name}.csv", index_col="date", parse_dates=True)


def _wide(table: pd.DataFrame, column: str) -> pd.DataFrame:
    wide = table.pivot(index="date", columns="ticker", values=column).astype(float)
    return wide.set_axis(pd.to_datetime(wide.index))
