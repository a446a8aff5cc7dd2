"""Names for the columns of bars that come with single letters, or with no header at all."""

import numpy as np

from volcore.arrays import Floats
from volcore.data.readers.roles import POLYGON_LETTERS
from volcore.data.readers.tables import RawTable

_COLUMNS_JUDGED, _ROWS_JUDGED = 8, 500
_LEAST_BARS = 5
_SOUND_SHARE = 0.95


def spelt_out(table: RawTable, header: list[str]) -> list[str]:
    if set("ohlc") <= set(header):  # in capitals they are tickers
        return [POLYGON_LETTERS.get(name, name) for name in header]
    if any(header):
        return header
    with np.errstate(all="ignore"):
        names = _bar_names(table)
    return [names.get(at, "") for at in range(len(header))]


def _bar_names(table: RawTable) -> dict[int, str]:
    """Four neighbours, of which one is always the highest and one the lowest. The open is first."""
    numeric = [at for at, content in enumerate(table.contents) if content == "number"]
    if len(numeric) < 4:
        return {}
    read = table.read(numbers=numeric[:_COLUMNS_JUDGED]).values
    columns = {at: column[:_ROWS_JUDGED] for at, column in read.items()}
    for first in numeric[:3]:
        places = range(first, first + 4)
        if not columns.keys() >= set(places):
            continue
        bars = np.array([columns[at] for at in places])
        bars = bars[:, np.ptp(bars, axis=0) > 0]  # neither flat nor incomplete
        if bars.shape[1] < _LEAST_BARS or not _hang_together(bars):
            continue
        high, low = _extreme(bars), _extreme(-bars)
        if high is not None and low is not None and high != low:
            open_, close = (at for at in places if at - first not in (high, low))
            names = {open_: "open", first + high: "high", first + low: "low", close: "close"}
            return names | _later_names(columns, columns[close], first + 4)
    return {}


def _hang_together(bars: Floats) -> bool:
    """A bar is about as wide as a day's move. Four series of different levels are not."""
    return bool(np.median(np.ptp(bars, axis=0)) < 8 * np.abs(np.diff(bars)).mean())


def _extreme(bars: Floats) -> int | None:
    shares = (bars == bars.max(axis=0)).mean(axis=1)
    return int(shares.argmax()) if shares.max() >= _SOUND_SHARE else None


def _later_names(columns: dict[int, Floats], close: Floats, after: int) -> dict[int, str]:
    """A bar is followed by its volume, or by a steady multiple of its close and then the volume."""
    ratios = columns.get(after, close * np.nan) / close
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) < _LEAST_BARS or (ratios < 0).any():
        return {}
    if np.median(np.abs(np.diff(ratios))) < 1e-3 * np.median(ratios):
        return {after: "adj_close", after + 1: "volume"}
    return {after: "volume"}
