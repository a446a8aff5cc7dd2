"""The markets that come with the package."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from volcore.data.panel import Panel
from volcore.data.read import read_prices
from volcore.errors import InputError

_FOLDER = Path(__file__).with_name("bundled")
MARKETS = ("ftse", "dax", "sp500", "stocks")


def load_market(name: str, **options: Any) -> Panel:
    """A bundled market's prices. `options` are those of `read_prices`."""
    if name not in MARKETS:
        raise InputError(f"Unknown market {name!r}. Choose from {', '.join(MARKETS)}.")
    return replace(read_prices(_FOLDER / f"{name}.csv.gz", **options), source=name)


def load_implied(name: str) -> Panel:
    """The implied volatility index of a bundled market."""
    if name != "sp500":
        raise InputError(f"No implied volatility is bundled for {name!r}, only for sp500.")
    return replace(read_prices(_FOLDER / "vix.csv.gz", kind="volatility"), source="vix")
