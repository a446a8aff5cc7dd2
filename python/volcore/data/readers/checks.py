"""What looks wrong in one series."""

import numpy as np

from volcore.data.panel import BAR_PRICES
from volcore.data.readers.bars import impossible_bars
from volcore.data.readers.cadence import day_numbers, typical_step
from volcore.data.readers.records import Record
from volcore.data.reading import Reading
from volcore.errors import InputError

_SPLIT_RATIOS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100, 1000])
_SPLIT_TOLERANCE = np.where(_SPLIT_RATIOS < 2, 0.02, 0.06)  # the market moves on that day too
_SPLIT_SURPRISE = 10  # times the typical move nearby
_NEARBY = 20
_ALWAYS_SUSPECT = np.log(8)
_ABSURD = 1e50
_STALE_RUN = 5
_LONGEST_HOLIDAY = 14  # days


def require_positive(record: Record) -> None:
    bad = (record.values < 1 / _ABSURD) | (record.values > _ABSURD)
    if not bad.any():
        return
    at = bad.argmax()
    raise InputError(
        f"{record.heading.column} is {record.values[at]:g} on {record.place(at)}, but must be "
        f"{'positive' if record.values[at] <= 0 else 'of a credible size'}. "
        "Correct it, or leave it out with --start or --end."
    )


def with_possible_bars(name: str, record: Record, log: Reading) -> Record:
    """An impossible bar keeps only its close."""
    present = [field for field in BAR_PRICES if field in record.fields]
    if not present:
        return record
    prices = {field: record.fields[field] for field in present} | {"close": record.values}
    bad, fault = impossible_bars(prices)
    if not fault:
        return record
    at = bad.argmax()
    log.doubt(
        "Impossible bars keep only their close",
        f"{name} has {bad.sum():,}, first {fault} on {record.day(at)}",
    )
    return record.with_fields(**{f: np.where(bad, np.nan, record.fields[f]) for f in present})


def find_splits(name: str, record: Record, log: Reading) -> None:
    """A jump by a round ratio. In adjusted prices only a large one: shares do halve."""
    changes = record.values[1:] / record.values[:-1]
    least = 2.8 if record.heading.role == "adjusted" else 1.45
    for at in np.flatnonzero((changes > max(least, 1.85)) | (changes < 1 / least))[:_NEARBY]:
        moves = np.abs(np.log(changes[max(at - _NEARBY, 0) : at + _NEARBY]))
        size = abs(np.log(changes[at]))
        if size < _SPLIT_SURPRISE * np.median(moves):
            continue
        matches = np.abs(size - np.log(_SPLIT_RATIOS)) < _SPLIT_TOLERANCE
        before, after = record.values[at : at + 2]
        case = f"{name} goes from {before:.6g} to {after:.6g} on {record.day(at + 1)}"
        if matches.any():
            ratio = _SPLIT_RATIOS[matches][0]
            terms = ["3", "2"] if ratio < 2 else [f"{ratio:g}", "1"]
            split = "-for-".join(terms if after < before else reversed(terms))
            log.doubt("Possible splits count as returns", f"{case}, like a {split} split")
        elif size > _ALWAYS_SUSPECT:
            log.doubt("Implausible jumps count as returns", case)


def find_stale_run(name: str, record: Record, are_returns: bool, log: Reading) -> None:
    idle = record.values[1:] == (0 if are_returns else record.values[:-1])
    if np.count_nonzero(idle) < _STALE_RUN:
        return
    edges = np.flatnonzero(np.diff(idle, prepend=False, append=False))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    if lengths.max() >= _STALE_RUN:
        start = record.day(starts[lengths.argmax()])
        log.doubt("Stale values", f"{name} does not move for {lengths.max():,} rows after {start}")


def find_gap(name: str, record: Record, log: Reading) -> None:
    days = day_numbers(record.times)
    steps = np.diff(days)
    at = steps.argmax()
    if steps[at] > _LONGEST_HOLIDAY and steps[at] > 2.5 * typical_step(days):
        log.doubt(
            "Gaps count as one step", f"{name} skips from {record.day(at)} to {record.day(at + 1)}"
        )
