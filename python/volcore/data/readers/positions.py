"""A book: what is held of each series, in money, weights or shares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.labels import from_arrow
from volcore.data.panel import Panel
from volcore.data.readers import limits
from volcore.data.readers.tables import (
    FrameTable,
    RawTable,
    Spelling,
    alias_table,
    look_up,
    match_columns,
    naming,
    open_table,
    plain,
)
from volcore.data.readers.tables.numbers import BLANKS
from volcore.data.reading import Finding, listed
from volcore.errors import InputError

_ALIASES = alias_table(
    series="series ticker symbol tic code stock asset instrument security name holding",
    value="value market_value position_value net_exposure exposure mv notional amount money",
    weight="weight weights portfolio_weight allocation percent pct",
    shares="shares quantity qty units",
    side="side direction long_short buy_sell",
    date="date as_of as_of_date",
    currency="currency ccy",
)
_SIZES = ("value", "weight", "shares")  # the first that a file has is the one that counts
_SIDES = alias_table(long="long l buy b bought", short="short s sell sold sell_short")
_SUMS = {"total", "totals", "grandtotal", "subtotal", "accounttotal", "sum"}
_CASH = {"cash", "cashcashinvestments", "cashandequivalents"}
_EITHER_WAY = re.compile(r"\D*[1-9]\d{0,2}([.,])\d{3}\D*")
_LARGEST = 1e18


@dataclass(frozen=True)
class Holdings:
    """`values` is by series, and negative for a short. `units` is `money` or `weight`.

    A position whose series the prices lack keeps its own name, and is NaN if it is in shares.
    """

    values: pd.Series
    units: str
    findings: list[Finding] = field(default_factory=list)


def read_book(source: Any, panel: Panel, decimal: str | None = None) -> Holdings:
    """From a file, a frame like one, or a Series or mapping of values by name."""
    source = from_arrow(source)
    spelling = Spelling(decimal=decimal, needs_dates=False)
    if isinstance(source, str | Path):
        with naming(file := Path(source).expanduser()):
            return _read(open_table(file, spelling), panel)
    if isinstance(source, Mapping):
        source = pd.Series(source)
    if isinstance(source, pd.Series):
        size = source.name if source.name in _SIZES else "value"
        source = pd.DataFrame({"series": source.index.astype(str), size: source.to_numpy()})
    if not isinstance(source, pd.DataFrame) or source.empty:
        raise InputError("Positions are a file, a frame, or a Series or dict of values by name.")
    return _read(FrameTable(source, spelling), panel)


def _read(table: RawTable, panel: Panel) -> Holdings:
    at, size = _columns(table)
    labels = {role: at[role] for role in ("series", "side", "date", "currency") if role in at}
    columns = table.read(labels=[*labels.values(), at[size]])
    rows = pd.DataFrame({role: columns[column].astype(str) for role, column in labels.items()})
    limits.SERIES.check(len(rows))
    rows["size"] = _sizes(table, at[size], np.asarray(columns[at[size]], str))
    owners = _owners(rows["series"].tolist(), panel)
    rows, findings = _held(rows, owners, size)
    if "side" in rows:
        rows["size"] = _signed(rows)
    for role, advice in {"date": "one day's", "currency": "one currency's"}.items():
        if role in rows and len(kinds := sorted(set(rows[role]) - BLANKS)) > 1:
            raise InputError(f"The {role} column holds {listed(kinds)}. Give {advice} positions.")
    names = rows["series"].map(lambda name: owners.get(name, name))
    for name in names[names.duplicated()].unique():
        findings.append(Finding("position", "noted", "its rows were added up", name))
    values = rows["size"].groupby(names, sort=False).sum().rename("value")
    if size == "shares":
        values *= _last_closes(panel).reindex(values.index)
    return Holdings(values, "weight" if size == "weight" else "money", findings)


def _columns(table: RawTable) -> tuple[dict[str, int], str]:
    """Each role's column, and the role that gives the size."""
    header = table.header(_ALIASES)
    for row in table.above[table.above.index(header) + 1 :] if any(header) else []:
        if not row[0].startswith(("-", "=")):
            raise InputError(f"The row for {row[0]!r} has no size that can be read.")
    at = match_columns(header, _ALIASES)
    used = [column for column, cells in enumerate(table.sample) if cells]
    if not any(header) and len(used) == 2:
        return {"series": used[0], "value": used[1]}, "value"
    size = next((role for role in _SIZES if role in at), None)
    texts = [column for column in used if table.contents[column] == "text"]
    if len(unnamed := [column for column in texts if column not in at.values()]) == 1:
        at.setdefault("series", unnamed[0])
    if size is None or "series" not in at:
        found = f"It has {listed(header, shown=8)}." if any(header) else "It has no header."
        raise InputError(
            f"Positions need the columns `series` and `value`, `weight` or `shares`. {found}"
        )
    return at, size


def _sizes(table: RawTable, column: int, cells: np.ndarray) -> Floats:
    """Misreading a price's mark only rescales a series, but here it is a factor of 1,000."""
    marked = [cell for cell in cells if re.search(r"\d[.,]\d", cell)]
    if table.spelling.decimal is None and marked and all(map(_EITHER_WAY.fullmatch, marked)):
        marks = {_EITHER_WAY.sub(r"\1", cell) for cell in marked}
        if table.separator == ";" or (table.separator == " " and "." in marks):
            raise InputError(
                f"Nothing shows whether the mark in {str(marked[0])!r} is for decimals or for "
                "thousands. Pass --positions-decimal point or --positions-decimal comma."
            )
        if marks == {","}:
            table.spelling = replace(table.spelling, decimal="point")
    sizes, is_percent = table.read(numbers=[column])[column], np.char.endswith(cells, "%")
    if is_percent.any() and (np.abs(sizes[~is_percent]) > 0).any():
        raise InputError("Some sizes have a percent sign, and some have none.")
    return np.where(is_percent, sizes / 100, sizes)


def _owners(names: list[str], panel: Panel) -> dict[str, str]:
    """The series of each name that has one, whatever its case, punctuation or leading zeros."""
    series, spellings = [*panel.names, *panel.rejected], {}
    for name in series:
        key = plain(name).lstrip("0")
        spellings[key] = None if key in spellings else name  # two spelt alike need exact names
    exact = set(series)
    found = {n: n if n in exact else spellings.get(plain(n).lstrip("0")) for n in names if n}
    return {name: owner for name, owner in found.items() if owner}


def _held(
    rows: pd.DataFrame, owners: Mapping[str, str], size: str
) -> tuple[pd.DataFrame, list[Finding]]:
    """Without blank rows, sums and cash."""
    rows = rows[(rows["series"] != "") | rows["size"].notna()]
    words = rows["series"].map(lambda name: "" if name in owners else plain(name))
    is_sum, is_cash = words.isin(_SUMS), words.isin(_CASH)
    findings = [
        Finding("position", "noted", detail, name)
        for chosen, detail in [(is_sum, "it is a sum of others"), (is_cash, "cash has no risk")]
        for name in rows["series"][chosen]
    ]
    rows = rows[~(is_sum | is_cash)]
    if rows.empty:
        raise InputError("There is no position.")
    for name in rows["series"][~(rows["size"].abs() < _LARGEST)]:
        raise InputError(f"The row for {name!r} has no {size} that can be read.")
    for amount in rows["size"][rows["series"] == ""]:
        raise InputError(f"The row with the {size} {amount:,g} names no series.")
    return rows, findings


def _signed(rows: pd.DataFrame) -> Floats:
    sizes = []
    for name, side, size in zip(rows["series"], rows["side"], rows["size"], strict=True):
        if side and not look_up(side, _SIDES):
            raise InputError(f"The side of {name!r} is {side!r}, and neither long nor short.")
        role = (look_up(side, _SIDES) or [""])[0]
        if role == "long" and size < 0:
            raise InputError(f"{name!r} is marked as long, and its size is negative.")
        sizes.append(-abs(size) if role == "short" else size)
    return np.array(sizes)


def _last_closes(panel: Panel) -> pd.Series:
    if panel.kind != "prices":
        raise InputError("Shares need prices to be valued at. Give each position's `value`.")
    return panel.main.ffill().iloc[-1]
