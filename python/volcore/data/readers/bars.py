"""Open, high, low and close: finding them in whatever a caller passes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats
from volcore.data.labels import as_columns, from_arrow, in_time_order
from volcore.data.panel import BAR_PRICES, Panel
from volcore.data.readers.roles import ALIASES
from volcore.data.readers.tables import match_columns
from volcore.data.reading import warn
from volcore.data.repairs import ranges
from volcore.errors import InputError

_BAR_FIELDS = (*BAR_PRICES, "close", "volume")


def bar_prices(bars: Any, needed: Sequence[str]) -> tuple[Any, dict[str, Floats]]:
    """One of the fields with its labels, and each as time × series, adjusted and checked."""
    fields = _fields(bars)
    if missing := [name for name in needed if name not in fields]:
        raise InputError(f"The bars have no {' or '.join(missing)}.")
    labels = fields["low"]
    if isinstance(labels, pd.DataFrame):
        fields = {name: frame.reindex(columns=labels.columns) for name, frame in fields.items()}
    prices = {name: as_columns(field) for name, field in fields.items()}
    if len({array.shape for array in prices.values()}) > 1:
        raise InputError("The open, high, low and close differ in shape.")
    adjusted = prices.pop("adjusted", None)
    if faults := ranges.impossible_bars(prices) | _unsound_bars(prices, "open" in needed):
        bad = np.any(list(faults.values()), axis=0)
        fault = next(fault for fault, where in faults.items() if where.flat[bad.argmax()])
        row = int(bad.any(axis=1).argmax())
        place = labels.index[row] if isinstance(labels, pd.Series | pd.DataFrame) else f"row {row}"
        warn(f"Impossible bars give NaN: {bad.sum():,}, first {fault} at {place}.")
        prices = {name: np.where(bad, np.nan, array) for name, array in prices.items()}
    prices.pop("volume", None)
    if adjusted is not None and "close" in prices:
        factor = adjusted / prices["close"]
        prices = {name: array * factor for name, array in prices.items()}
    return labels.rename(None) if isinstance(labels, pd.Series) else labels, prices


def _unsound_bars(prices: Mapping[str, Floats], uses_open: bool) -> dict[str, Flags]:
    """Where bars are possible but not credible, by the rules of the repair stage."""
    unknown = np.broadcast_to(np.nan, prices["low"].shape)
    open_, high, low, close, volume = (prices.get(name, unknown) for name in _BAR_FIELDS)
    is_wild = np.zeros(low.shape, bool)
    with np.errstate(all="ignore"):
        for at in np.flatnonzero(ranges.is_wide(high, low).any(axis=0)):
            bars = (field[:, at] for field in (high, low, close, volume))
            is_wild[ranges.wild_ranges(*bars), at] = True
        faults = {"a high or low far beyond the closes": is_wild}
        if uses_open:
            faults["a close at the open"] = ranges.copied_bars(open_, high, low, close)
    return {fault: where for fault, where in faults.items() if where.any()}


def _fields(bars: Any) -> dict[str, Any]:
    bars = from_arrow(bars)
    if isinstance(bars, Panel):
        bars = bars.fields
    if isinstance(bars, pd.DataFrame):
        if bars.columns.nlevels == 2 and "high" in _roles(bars.columns.unique(1)):
            bars = bars.swaplevel(axis=1) if "high" not in _roles(bars.columns.unique(0)) else bars
        if (
            "ticker" in (found := _roles(bars.columns.unique(0)))
            and bars[found["ticker"]].nunique() > 1
        ):
            raise InputError("The rows are of several series. Pass volcore.as_panel(bars).")
        if "date" in found and pd.api.types.is_datetime64_any_dtype(bars[found["date"]]):
            bars = bars.set_index(found["date"])
        bars = in_time_order(bars)
        bars = {name: bars[name] for name in bars.columns.unique(0)}
    if not isinstance(bars, Mapping):
        raise InputError("Expected a DataFrame or a dict with open, high, low and close.")
    found = _roles(list(bars))
    wanted = (*_BAR_FIELDS, "adjusted")
    return {role: in_time_order(bars[found[role]]) for role in wanted if role in found}


def _roles(names: Sequence[Any] | pd.Index) -> dict[str, Any]:
    return {role: names[at] for role, at in match_columns(list(map(str, names)), ALIASES).items()}
