"""A table's rows as quotes. Each row that is left out is accounted for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats
from volcore.data.readers.chains import contracts, snapshots
from volcore.data.readers.chains.columns import (
    LEG,
    SIDES,
    find_columns,
    legs_of,
    require_columns,
)
from volcore.data.readers.chains.snapshots import Values
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import RawTable, plain
from volcore.data.readers.tables.numbers import is_number
from volcore.data.reading import Finding, Reading, listed
from volcore.errors import InputError

_DATES = ("date", "expiry", "last_trade")
_LABELS = ("type", "series", "root")
_FUTURE, _UNKNOWN = -1, -2
_SIDE_OF = {
    name: side
    for side, names in {
        0: "c ce ca call calls calloption",
        1: "p pe pa put puts putoption",
        _FUTURE: "xx f fut future futures",
    }.items()
    for name in names.split()
}


@dataclass
class ChainReader:
    """Reads one table after another, and keeps what they showed."""

    wanted: Sequence[str]  # underlyings; all if it is empty
    named: Mapping[str, str]  # columns, by role
    date: Any = None  # of a snapshot
    stated: set[str] = field(default_factory=set)  # the underlyings that a column names
    rooted: set[str] = field(default_factory=set)  # and those that only contracts' symbols do
    log: Reading = field(default_factory=Reading)

    def quotes(self, table: RawTable, stem: str) -> list[pd.DataFrame]:
        """A frame for each leg of a row. `stem` names the underlying if nothing else does."""
        header, at = find_columns(table, self.named)
        legs = legs_of(at)
        self._note_lost_first_row(table, header, stem)
        has_symbols = "root" in at and any(map(contracts.is_contract, table.sample[at["root"]]))
        values = self._completed(_read(table, header, at), table, has_symbols, stem)
        require_columns(header, set(values), legs)
        if "cpflag" in map(plain, header):
            values["strike"] = _in_price_units(values)
        root = _roots(values)
        series, keep = self._series(values, root if has_symbols else None, stem)
        sides = [np.full(len(keep), side, np.int8) for side in range(len(SIDES))]
        if len(legs) == 1:
            codes = [_SIDE_OF.get(plain(name), _UNKNOWN) for name in values["type"].categories]
            sides = [np.array(codes, np.int8)[values["type"].codes]]
        keep = self._without_faulty_rows(keep, values, sides[0], table, stem)

        terms = {role: values[role] for role in ("date", "expiry", "strike")}
        rest = {"underlying": _underlying(values), "series": series}
        rest |= {"overhang": values["overhang"]} if "overhang" in values else {}
        frames = []
        for leg, side in zip(legs, sides, strict=True):
            kind = pd.Categorical.from_codes(np.maximum(side, 0), pd.Index(SIDES))
            cells = terms | {"type": kind, "root": root} | _prices(values, leg) | rest
            frame = pd.DataFrame(cells, copy=False)
            frames.append(frame if keep.all() else frame[keep])
        return frames

    def _note_lost_first_row(self, table: RawTable, header: list[str], stem: str) -> None:
        """The table starts at its first readable date, and takes what is above for titles."""
        below = table.above[table.above.index(header) + 1 :] if header in table.above else []
        if any(2 * sum(map(is_number, row)) > len(row) for row in below):
            detail = f"row {table.first_row - 1} of {stem} has no date or no expiry"
            self.log.add(Finding("unusable option", "dropped", detail), len(below))

    def _completed(self, values: Values, table: RawTable, has_symbols: bool, stem: str) -> Values:
        rows, was_dated = len(next(iter(values.values()), ())), "date" in values
        if has_symbols and not {"expiry", "strike", "type"} <= values.keys():
            values = contracts.terms_of(values["root"]) | values
        if self.date is not None and not was_dated:
            values["date"] = np.full(rows, Settings(start=self.date).span[0])
        if not was_dated:
            values = snapshots.from_cboe_title(table, rows) | values
        if "last_trade" in values and rows:
            values |= snapshots.from_last_trades(values)
        if has_symbols and any(map(contracts.is_deribit, values["root"].categories[:2])):
            in_coins = ~values["root"].categories.str.contains("_")
            values |= snapshots.from_deribit(values, in_coins[values["root"].codes])
        if "date" in values and rows and not was_dated and self.date is None:
            detail = f"{stem} has no column of dates, and shows this day; --date names another"
            self.log.add(Finding("snapshot date", "noted", detail, date=values["date"][0]))
        return values

    def _series(
        self, values: Values, root: pd.Categorical | None, stem: str
    ) -> tuple[pd.Categorical, Flags]:
        """Each row's underlying, and whether it is wanted."""
        keep = np.ones(len(values["date"]), bool)
        if "series" in values and any(values["series"].categories):
            series, found = values["series"], self.stated
        elif root is not None:
            names = list(map(contracts.underlying_of, root.categories))
            series, found = contracts.relabelled(root, names), self.rooted
        else:
            return as_labels(stem, len(keep)), keep
        found.update(filter(None, series.categories))
        wanted = np.isin(list(map(plain, series.categories)), list(map(plain, self.wanted)))
        # A lone name that is only a guess gives way to the user's.
        if self.wanted and (wanted.any() or found is self.stated or len(found) > 1):
            keep = wanted[series.codes]
        return series, keep

    def _without_faulty_rows(
        self, keep: Flags, values: Values, side: np.ndarray, table: RawTable, stem: str
    ) -> Flags:
        undated, no_strike = np.isnat(values["date"]), ~(values["strike"] > 0)
        undefined = no_strike | np.isnat(values["expiry"])
        if not (undated | undefined | (side < 0)).any():
            return keep
        # Futures, footers and repeated headers are no options.
        keep = keep & (side != _FUTURE) & ~(no_strike & (undated | (side < 0)))
        faults = {"no date": undated, "no expiry or no strike": undefined, "": side < 0}
        for fault, is_faulty in faults.items():
            if len(rows := np.flatnonzero(is_faulty & keep)):
                fault = fault or f"the type {values['type'][rows[0]]!r}, neither call nor put"
                first, *others = map(str, rows + table.first_row)
                detail = f"row {first} of {stem} has {fault}"
                if others:
                    detail += f" (also {listed(others)})"
                date = None if undated[rows[0]] else values["date"][rows[0]]
                self.log.add(Finding("unusable option", "dropped", detail, date=date), len(rows))
                keep[rows] = False
        return keep


def as_labels(name: str, rows: int) -> "pd.Categorical[Any]":
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([name], dtype=str))


def _read(table: RawTable, header: Sequence[str], at: Mapping[str, int]) -> Values:
    if not at:
        return {}
    dates, labels = ([at[role] for role in roles if role in at] for roles in (_DATES, _LABELS))
    numbers = [position for position in at.values() if position not in (*dates, *labels)]
    columns = table.read(dates=dates, labels=labels, numbers=numbers)
    for position, (rows, text) in columns.unreadable.items():
        raise InputError(
            f"{text!r} in the column {header[position]} is not a number "
            f"(row {rows.argmax() + table.first_row})."
        )
    return {role: columns[position] for role, position in at.items()}


def _prices(values: Values, leg: str) -> dict[str, Floats]:
    blank = np.broadcast_to(np.nan, len(values["date"]))
    bid, ask, close, volume, mark = (values.get(leg + role) for role in LEG)
    if close is not None and volume is not None and not np.isnan(volume).all():
        close = np.where(volume > 0, close, np.nan)  # else it is an earlier day's trade
    close = mark if close is None else close
    prices = {"bid": bid, "ask": ask, "close": close}
    return {name: blank if column is None else column for name, column in prices.items()}


def _underlying(values: Values) -> Floats:
    """The closing mid where there is one. Vendors write 0 for an index that they may not show."""
    price = values.get("underlying", np.broadcast_to(np.nan, len(values["date"])))
    if "underlying_bid" in values and "underlying_ask" in values:
        bid, ask = values["underlying_bid"], values["underlying_ask"]
        price = np.where((bid > 0) & (ask > 0), (bid + ask) / 2, price)
    unusable = (price <= 0) | (price == np.inf)
    return np.where(unusable, np.nan, price) if unusable.any() else price


def _in_price_units(values: Values) -> Floats:
    """OptionMetrics multiplies strikes by 1,000, which some of its users have already undone."""
    strikes = values["strike"]
    premiums = next(values[role] for role in ("ask", "close", "mark") if role in values)
    return strikes / 1000 if np.nansum(strikes) > 1000 * np.nansum(premiums) else strikes


def _roots(values: Values) -> "pd.Categorical[Any]":
    if "root" in values and any(values["root"].categories):
        return contracts.roots_of(values["root"])
    if "am_settlement" in values:
        is_late = (values["am_settlement"] != 1).astype(np.int8)
        return pd.Categorical.from_codes(is_late, pd.Index(["AM", "PM"], dtype=str))
    return as_labels("", len(values["date"]))
