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
    horizon="horizon",
)
_SIZES = ("value", "weight", "shares")  # the first that a file has is the one that counts
_SIDES = alias_table(long="long l buy b bought", short="short s sell sold sell_short")
_SUMS = re.compile(r"(grand|sub|account)?total(s|long|short|net|gross)?|sum|net|gross")
_CASH = re.compile(r"cash|cashcashinvestments|cashandequivalents")
_ONE_OF_EACH = ("date", "currency", "horizon")
_CURRENCY_SIGN = re.compile(r"[$¢-¥₠-₿]|[A-Z]{3}")
_EITHER_WAY = re.compile(r"\D*[1-9]\d{0,2}([.,])\d{3}\D*")
_IN_PERCENT = re.compile(r"%|percent|pct", re.IGNORECASE)
_NEGATIVE = r"[$€£]?[-−–(][^1-9]*[1-9]"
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
        size = source.name if look_up(str(source.name), _ALIASES) else "value"
        source = pd.DataFrame({"series": source.index.astype(str), size: source.to_numpy()})
    if not isinstance(source, pd.DataFrame) or source.empty:
        raise InputError("Positions are a file, a frame, or a Series or dict of values by name.")
    return _read(FrameTable(source, spelling), panel)


def _read(table: RawTable, panel: Panel) -> Holdings:
    header = table.header(_ALIASES)
    at = _columns(table, header)
    size, *other_sizes = (role for role in _SIZES if role in at)
    columns = table.read(labels=list(at.values()))
    rows = pd.DataFrame({role: columns[column].astype(str) for role, column in at.items()})
    limits.SERIES.check(len(rows))
    in_percent = rows[size].str.endswith("%").any() or _IN_PERCENT.search(header[at[size]])
    rows["size"] = _sizes(table, at[size], np.asarray(rows[size], str), size == "weight")
    rows["size"] /= 100 if in_percent else 1
    rows["currency"] = rows.get("currency", rows[size].str.findall(_CURRENCY_SIGN).str.join(""))
    owners = _owners(rows["series"].tolist(), panel)
    rows, findings = _held(rows, owners, size)
    for role in filter(rows.__contains__, _ONE_OF_EACH):
        if len(kinds := sorted(set(rows[role].str.upper()) - BLANKS)) > 1:
            raise InputError(f"Give the positions of one {role}, and not of {listed(kinds)}.")
    for role in other_sizes:  # brokers show a short by its quantity alone
        rows["size"] = rows["size"].mask(rows[role].str.match(_NEGATIVE), -rows["size"].abs())
    if other_sizes:
        findings.append(Finding("position", "noted", f"sizes are from {header[at[size]]!r}"))
    if "side" in rows:
        rows["size"] = _signed(rows)
    names = rows["series"].map(lambda name: owners.get(name, name))
    for name in names[names.duplicated()].unique():
        findings.append(Finding("position", "noted", "its rows were added up", name))
    values = rows["size"].groupby(names, sort=False).sum().rename("value")
    if size == "shares":
        values *= _last_closes(panel).reindex(values.index)
    return Holdings(values, "weight" if size == "weight" or in_percent else "money", findings)


def _columns(table: RawTable, header: list[str]) -> dict[str, int]:
    """Each role's column."""
    for row in table.above[table.above.index(header) + 1 :] if any(header) else []:
        if row[0] and not row[0].startswith(("-", "=")):
            raise InputError(f"The row for {row[0]!r} has no size that can be read.")
    at = match_columns([name if name != "%" else "percent" for name in header], _ALIASES)
    unnamed = [c for c, cells in enumerate(table.sample) if cells and c not in at.values()]
    if not any(header) and len(unnamed) == 2:
        return {"series": unnamed[0], "value": unnamed[1]}
    texts = [column for column in unnamed if table.contents[column] == "text"]
    if "series" not in at and len(texts) == 1:
        at["series"] = texts.pop()
    if "series" not in at or not at.keys() & _SIZES:
        found = f"It has {listed(header, shown=8)}." if any(header) else "It has no header."
        raise InputError(
            f"Positions need the columns `series` and `value`, `weight` or `shares`. {found}"
        )
    for column in unnamed:
        cells = table.sample[column]
        if all(look_up(cell, _SIDES) for cell in cells) and _may_be_sides(header[column], cells):
            at.setdefault("side", column)
        if table.separator == "," and column - 1 in map(at.get, _SIZES) and "000" in cells:
            raise InputError("A size seems to be split at its commas. Put it in quotes.")
    return at


def _may_be_sides(name: str, cells: list[str]) -> bool:
    """Single letters may as well be a class or a size, and `Buy` an analyst's view."""
    spelt_out = {plain(cell) for cell in cells} <= {"long", "short"}
    return spelt_out or plain(name) in ("ls", "bs", "type", "position", "action")


def _sizes(table: RawTable, column: int, cells: np.ndarray, is_weight: bool) -> Floats:
    """Misreading a price's mark only rescales a series, but here it is a factor of 1,000."""
    marked = [cell for cell in cells if re.search(r"\d[.,]\d", cell)]
    if table.spelling.decimal is None and marked and all(map(_EITHER_WAY.fullmatch, marked)):
        marks = {_EITHER_WAY.sub(r"\1", cell) for cell in marked}
        is_typed = table.separator == " " and "." in marks
        if table.separator == ";" or is_typed or (is_weight and "," in marks):
            raise InputError(
                f"Nothing shows whether the mark in {str(marked[0])!r} is for decimals or for "
                "thousands. Pass --positions-decimal point or --positions-decimal comma."
            )
        if marks == {","}:
            table.spelling = replace(table.spelling, decimal="point")
    sizes, is_percent = table.read(numbers=[column])[column].copy(), np.char.endswith(cells, "%")
    if is_percent.any() and (np.abs(sizes[~is_percent]) > 0).any():
        raise InputError("Some sizes have a percent sign, and some have none.")
    return sizes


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
    """Without blank rows, comments, sums and cash. Only its exact ticker makes `CASH` a stock."""
    rows = rows[(rows["series"] != "") | rows["size"].notna()]
    reasons = rows["series"].map(
        lambda name: "" if owners.get(name) == name else _no_position(name)
    )
    passed_over = zip(rows["series"], reasons, strict=True)
    findings = [
        Finding("position", "noted", reason, name) for name, reason in passed_over if reason
    ]
    rows = rows[reasons == ""].copy()
    if rows.empty:
        raise InputError("There is no position.")
    for name in rows["series"][~(rows["size"].abs() < _LARGEST)]:
        raise InputError(f"The row for {name!r} has no {size} that can be read.")
    for amount in rows["size"][rows["series"] == ""]:
        raise InputError(f"The row with the {size} {amount:,g} names no series.")
    return rows, findings


def _no_position(name: str) -> str:
    if name.startswith("#"):
        return "it is commented out"
    if _SUMS.fullmatch(plain(name)) and not (name.isupper() and len(name) == 3):  # NET, SUM
        return "it is a sum of others"
    return "cash has no risk" if _CASH.fullmatch(plain(name)) else ""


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
