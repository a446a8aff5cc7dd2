"""Implied volatility, in percent or decimals."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import pandas as pd

from volcore.data.bundled import load_implied
from volcore.data.panel import Panel
from volcore.data.readers.frames import as_panel
from volcore.data.readers.prices import read_prices
from volcore.data.readers.tables import plain
from volcore.data.reading import listed
from volcore.errors import InputError


def read_implied(source: Any, **spelling: Any) -> Panel:
    """From files, dated data, or "vix" for the bundled index."""
    if isinstance(source, str) and source == "vix":
        return load_implied("sp500")
    is_path = isinstance(source, str | PathLike | list | tuple)
    panel = (read_prices if is_path else as_panel)(source, kind="volatility", **spelling)
    if panel.kind != "volatility":
        raise InputError(f"Implied volatility is wanted, and this panel holds {panel.kind}.")
    return panel


def implied_for(implied: Panel, series: Sequence[str]) -> pd.DataFrame:
    """The `implied` of a `Universe` of these series."""
    spellings = {plain(name): name for name in series} | {name: name for name in series}
    owners = {name: spellings.get(name) or spellings.get(plain(name)) for name in implied.names}
    own = {name: owner for name, owner in owners.items() if owner}
    if own:
        frame = implied.main[list(own)].rename(columns=own)
        return frame.loc[:, ~frame.columns.duplicated()]
    if len(owners) > 1:
        raise InputError(
            "Implied volatility needs one column for the market, or columns named after the "
            f"series, such as {series[0]!r}. It has {listed(implied.names)}."
        )
    return implied.main
