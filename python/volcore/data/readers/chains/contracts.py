"""What a contract's symbol says: `SPXW220207C02400000`, or Deribit's `BTC-13MAR26-61000-C`."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_OCC = r"^(?P<root>.*?)\s*(?P<expiry>\d{6})(?P<type>[CP])(?P<strike>\d+)$"
_DERIBIT = r"^(?P<root>\w+)-(?P<expiry>\d\d?[A-Z]{3}\d\d)-(?P<strike>\d+d?\d*)-(?P<type>[CP])$"
_INDEX_ROOTS = {"SPXW": "SPX", "SPXQ": "SPX", "SPXPM": "SPX", "NDXP": "NDX"}
_INDEX_ROOTS |= {"RUTW": "RUT", "VIXW": "VIX"}


def is_contract(symbol: str) -> bool:
    return bool(re.match(_OCC, symbol)) or is_deribit(symbol)


def is_deribit(symbol: str) -> bool:
    return bool(re.match(_DERIBIT, symbol))


def roots_of(symbols: pd.Categorical) -> pd.Categorical:
    """Text that is no contract's symbol is its own root, up to any full stop."""
    text = pa.array(symbols.categories, pa.string())
    root = pc.coalesce(_parts(text)["root"], pc.replace_substring_regex(text, r"\...$", ""))
    return relabelled(symbols, root.to_numpy(zero_copy_only=False))


def terms_of(symbols: pd.Categorical) -> dict[str, Any]:
    """`expiry`, `strike` and `type`, each blank for a symbol that does not give them."""
    text = pa.array(symbols.categories, pa.string())
    parts, deribit = _parts(text), any(map(is_deribit, symbols.categories[:2]))
    day = pc.strptime(parts["expiry"], "%d%b%y" if deribit else "%y%m%d", "s", error_is_null=True)
    strike = pc.replace_substring(parts["strike"], "d", ".").cast(pa.float64())
    return {
        "expiry": day.to_numpy(zero_copy_only=False)[symbols.codes],
        "strike": strike.to_numpy(zero_copy_only=False)[symbols.codes] / (1 if deribit else 1000),
        "type": relabelled(symbols, parts["type"].fill_null("").to_numpy(zero_copy_only=False)),
    }


def underlying_of(root: str) -> str:
    """A last digit marks an adjusted contract, and Deribit adds the currency of a linear one."""
    return _INDEX_ROOTS.get(root) or re.sub(r"(?<=[A-Z])\d$|_USD[CT]$", "", root)


def relabelled(labels: pd.Categorical, names: Sequence[str] | np.ndarray) -> pd.Categorical:
    """With `names` in place of the categories. Those that come to share a name are merged."""
    codes, distinct = pd.factorize(np.asarray(names, object))
    return pd.Categorical.from_codes(
        codes.astype(labels.codes.dtype)[labels.codes], pd.Index(distinct, dtype=str)
    )


def _parts(symbols: pa.Array) -> dict[str, pa.Array]:
    pattern = _DERIBIT if any(map(is_deribit, symbols[:2].to_pylist())) else _OCC
    found = pc.extract_regex(symbols, pattern)
    return dict(zip([field.name for field in found.type], found.flatten(), strict=True))
