"""Dated rows as their source has them, and their sorting into series."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from volcore.arrays import Dates, Flags, Floats
from volcore.data.panel import BAR_PRICES
from volcore.data.readers import limits
from volcore.data.reading import listed
from volcore.errors import InputError

# Beside returns there is no price, so a bar is held over its own close, under these names.
RELATIVE_BAR = {name: f"relative_{name}" for name in BAR_PRICES}


@dataclass(frozen=True)
class Heading:
    """Where values come from, and what the source says that they are."""

    source: str
    column: str
    role: str
    is_percent: bool


@dataclass(frozen=True)
class Record:
    """Dated rows as the source has them. `fields` holds `value`, and maybe a bar and more."""

    heading: Heading
    times: Dates
    rows: np.ndarray  # each one's number in the source
    fields: dict[str, Floats]

    @property
    def values(self) -> Floats:
        return self.fields["value"]

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, which: Any) -> Record:
        fields = {name: column[which] for name, column in self.fields.items()}
        return Record(self.heading, self.times[which], self.rows[which], fields)

    def where(self, keep: Flags) -> Record:
        return self if keep.all() else self[keep]

    def with_fields(self, **fields: Floats) -> Record:
        return replace(self, fields=self.fields | fields)

    def without(self, *names: str) -> Record:
        return replace(self, fields={n: c for n, c in self.fields.items() if n not in names})

    def day(self, at: Any) -> str:
        return str(self.times[at].astype("datetime64[D]"))

    def place(self, at: Any) -> str:
        return f"{self.day(at)} (row {self.rows[at]})"


@dataclass(frozen=True)
class Batch:
    """A record whose row i belongs to the series `names[owners[i]]`."""

    record: Record
    names: list[str]
    owners: np.ndarray


def by_series(
    batches: Sequence[Batch], wanted: str | Sequence[str] | None
) -> Iterator[tuple[str, Record]]:
    """Each series' rows from all the batches, in the order in which they came."""
    if sum(len(batch.names) for batch in batches) > len({n for b in batches for n in b.names}):
        batches, headings = _merged(batches)
    else:
        headings = {name: batch.record.heading for batch in batches for name in batch.names}
    limits.SERIES.check(len(headings))
    places = {}
    for batch in batches:
        for name, which in zip(batch.names, _members(batch.owners, len(batch.names)), strict=True):
            places[name] = batch.record, which
    for name in chosen_names(list(places), wanted):
        record, which = places[name]
        if len(own := record[which]) or wanted:
            yield name, replace(own, heading=headings[name])


def _merged(batches: Sequence[Batch]) -> tuple[list[Batch], dict[str, Heading]]:
    """One batch from many that share series, such as a file per day."""
    headings: dict[str, Heading] = {}
    for batch in batches:
        for name in batch.names:
            first, own = headings.setdefault(name, batch.record.heading), batch.record.heading
            if (first.role or "close") != (own.role or "close"):
                raise InputError(
                    f"{name} comes from {first.column} in {first.source} but from {own.column} in "
                    f"{own.source}. Pass --column."
                )
    index = {name: at for at, name in enumerate(headings)}
    records = [batch.record for batch in batches]
    fields = {
        field: np.concatenate([r.fields.get(field, np.full(len(r), np.nan)) for r in records])
        for field in dict.fromkeys(field for record in records for field in record.fields)
    }
    times, rows = (
        np.concatenate([getattr(r, part) for r in records]) for part in ("times", "rows")
    )
    owners = [np.array([index[name] for name in b.names], np.int32)[b.owners] for b in batches]
    record = Record(records[0].heading, times, rows, fields)
    return [Batch(record, list(index), np.concatenate(owners))], headings


def _members(owners: np.ndarray, count: int) -> list[Any]:
    """The rows of each owner: slices where they stand together, which cost no copy."""
    if count == 1:
        return [slice(None)]
    ends = np.cumsum(np.bincount(owners, minlength=count))
    if (owners[1:] >= owners[:-1]).all():
        return list(map(slice, [0, *ends[:-1]], ends))
    return np.split(np.argsort(owners, kind="stable"), ends[:-1])


def chosen_names(names: list[str], wanted: str | Sequence[str] | None) -> list[str]:
    if not wanted:
        return names
    known = {name.casefold(): name for name in names} | {name: name for name in names}
    chosen = []
    for name in map(str, [wanted] if isinstance(wanted, str) else wanted):
        if not (found := known.get(name) or known.get(name.casefold())):
            raise InputError(f"No series is named {name!r}. There are: {listed(names, shown=12)}.")
        chosen.append(found)
    return list(dict.fromkeys(chosen))
