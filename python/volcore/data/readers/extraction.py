"""The data rows of a table, each with the series that it belongs to."""

import zlib
from collections import Counter

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags
from volcore.data.panel import BAR_PRICES
from volcore.data.readers.layout import Group, Layout, find_layout
from volcore.data.readers.records import RELATIVE_BAR, Batch, Heading, Record
from volcore.data.readers.roles import ADJUSTMENT, CRSP_PRICES, ORDINARY_SEGMENTS
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import Columns, RawTable, plain
from volcore.data.readers.tables.dates import parse_clock
from volcore.data.reading import Action, Finding, Reading, listed
from volcore.errors import InputError
from volcore.wording import span


def read_batches(
    table: RawTable, source: str, stem: str, settings: Settings, log: Reading
) -> list[Batch]:
    """The dated rows of a table. A series that it does not name is called `stem`."""
    layout = find_layout(table, settings)
    dates = sorted({group.date for group in layout.groups})
    numbers = sorted({at for group in layout.groups for at in group.fields.values()})
    columns = table.read(dates=dates, labels=list(layout.labels.values()), numbers=numbers)
    for note in columns.notes if not log.notes else ():  # one file's examples are enough
        log.note(note)
    for warning in dict.fromkeys(table.warnings):
        log.add(Finding("file", "doubted", f"{source}: {warning}".removesuffix(".")))
    unused = set(range(len(layout.header))) - set(columns.values)
    if names := list(
        dict.fromkeys(layout.header[at] for at in sorted(unused) if layout.header[at])
    ):
        log.note(f"Columns not used: {listed(names, shown=8)}.")
    is_raw = not settings.column and all(group.role == "close" for group in layout.groups)
    if is_raw and (adjusting := list(filter(ADJUSTMENT.search, names))):
        detail = f"{source} also has {listed(adjusting)}; --column chooses another"
        log.add(Finding("close may be unadjusted", "doubted", detail))
    if layout.is_wide and not settings.series:
        _refuse_unnamed_bars(layout, columns)

    rows = np.arange(len(columns[dates[0]]), dtype=np.int32) + table.first_row
    kept = {at: _data_rows(layout, columns, at, rows, source, log) for at in dates}
    batches = []
    for group in layout.groups:
        record = _record(layout, group, columns, rows, source, log)
        names, owners = _owners(layout, columns, record.times)
        names = [name or group.name or stem for name in names]
        keep = kept[group.date]
        batches.append(Batch(record.where(keep), names, owners if keep.all() else owners[keep]))
    return batches


def _record(
    layout: Layout, group: Group, columns: Columns, rows: np.ndarray, source: str, log: Reading
) -> Record:
    value = group.fields["value"]
    fields = {name: columns[at] for name, at in group.fields.items()}
    for at in group.fields.values():
        if at in columns.unreadable:
            where, text = columns.unreadable[at]
            case = f"{where.sum():,} in {layout.title(at)} of {source}, first {text[:40]!r}"
            log.add(Finding("not a number", "dropped", f"{case} in row {rows[where][0]}"))
    if plain(layout.header[value]) in CRSP_PRICES:
        fields["value"] = np.abs(fields["value"])
    if (raw := fields.pop("close", None)) is not None:
        close = np.where(raw > 0, raw, np.nan)
        bar = {name: fields.pop(name) for name in BAR_PRICES if name in fields}
        if group.role == "total_return":
            fields |= {RELATIVE_BAR[name]: prices / close for name, prices in bar.items()}
        else:
            factor = fields["value"] / close
            fields |= {name: prices * factor for name, prices in bar.items()}
    if "dividend" in fields or "gain" in fields:
        fields["traded_close"] = fields["value"]  # which a payout is set against, whatever follows
    if "contract" in layout.labels and group.role == "close":
        contracts = columns[layout.labels["contract"]]
        keys = np.array([zlib.crc32(name.encode()) or np.nan for name in contracts.categories])
        fields["contract"] = keys[contracts.codes]  # the same in every file, and NaN where blank
    times = columns[group.date]
    if "time" in layout.labels:
        clock = columns[layout.labels["time"]]
        midnight = times == times.astype("datetime64[D]")
        times = np.where(midnight, times + parse_clock(list(clock.categories))[clock.codes], times)
    heading = Heading(source, layout.title(value), group.role, value in columns.percent)
    return Record(heading, times, rows, fields)


def _data_rows(
    layout: Layout, columns: Columns, date: int, rows: np.ndarray, source: str, log: Reading
) -> Flags:
    """Which rows are data, as opposed to footers, block deals or a second table."""
    times = columns[date]
    keep = ~np.isnat(times)
    if not keep.any():
        raise InputError(f"No row has a date in {layout.title(date)}. Try --date-format.")
    if not keep.all():
        first, last = np.flatnonzero(keep)[[0, -1]]
        restarts = np.flatnonzero((times[first + 1 :] == times[first]) & ~keep[first:-1])
        if len(restarts) and layout.is_wide:
            last = first + restarts[0]
            log.add(Finding("second table", "dropped", f"{source} from row {rows[last + 1]}"))
            keep[last:] = False
        values = [columns[group.fields["value"]] for group in layout.groups if group.date == date]
        undated = np.isnat(times) & ~np.isnan(values).all(axis=0)
        if count := undated.sum():
            detail = f"{span(count, 'row')} of {source}, first row {rows[undated][0]}"
            action: Action = "dropped" if undated[:last].any() else "noted"  # a footer is no loss
            log.add(Finding("without a date", action, detail), count)
    if "segment" in layout.labels and "EQ" in (segments := columns[layout.labels["segment"]]):
        ordinary = segments.isin(ORDINARY_SEGMENTS)
        if count := (keep & ~ordinary).sum():
            detail = f"{span(count, 'row')} of {source}, such as block deals"
            log.add(Finding("outside the ordinary share series", "noted", detail), count)
        keep &= ordinary
    return keep


def _owners(layout: Layout, columns: Columns, times: Dates) -> tuple[list[str], np.ndarray]:
    """The series' names, and each row's index among them."""
    labels = {role: columns[at] for role, at in layout.labels.items()}
    if "id" in labels:
        ids = _joined(labels["id"], labels["issue"]) if "issue" in labels else labels["id"]
        return _latest_tickers(ids, labels.get("ticker"), times), ids.codes
    key = labels.get("ticker", labels.get("name"))
    if key is None and "maybe_ticker" in labels and 3 * len(pd.unique(times)) < 2 * len(times):
        if len(layout.groups) > 1:
            raise InputError(
                "Dates repeat, and no column is known to hold the values. Pass --column."
            )
        key = labels["maybe_ticker"]
    if key is None:
        return [""], np.zeros(len(times), np.int8)
    return list(key.categories), key.codes


def _joined(companies: pd.Categorical, issues: pd.Categorical) -> pd.Categorical:
    """One key for each of a company's classes of shares."""
    count = len(issues.categories)
    codes, pairs = pd.factorize(companies.codes.astype(np.int64) * count + issues.codes)
    names = companies.categories[pairs // count] + "-" + issues.categories[pairs % count]
    return pd.Categorical.from_codes(codes, names)


def _latest_tickers(ids: pd.Categorical, tickers: pd.Categorical | None, times: Dates) -> list[str]:
    """Tickers change hands, so a permanent number marks the series and the ticker only names it."""
    if tickers is None:
        return list(ids.categories)
    named = np.flatnonzero((tickers != "") & ~np.isnat(times))
    latest = pd.Series(times[named], named).groupby(ids.codes[named]).idxmax()
    names = [""] * len(ids.categories)
    for code, row in zip(latest.index, latest, strict=True):
        names[code] = tickers[row]
    uses = Counter(names)
    return [
        f"{name} {key}".strip() if uses[name] > 1 or not name else name
        for name, key in zip(names, ids.categories, strict=True)
    ]


def _refuse_unnamed_bars(layout: Layout, columns: Columns) -> None:
    """One column that always tops the next two, and one always under them, are a high and a low."""
    if not 4 <= len(layout.groups) <= 10:
        return
    values = np.array([columns[group.fields["value"]] for group in layout.groups])
    values = values[
        (values > 0).sum(axis=1) > 9 * (values < 0).sum(axis=1)
    ]  # not a column of changes
    values = values[:, (values > 0).all(axis=0) & np.isfinite(values).all(axis=0)]
    if len(values) < 4 or values.shape[1] < 20:
        return
    levels = np.median(values, axis=1)
    bar = np.log(values[np.abs(levels / np.median(levels) - 1) < 0.1])
    if len(bar) < 4:
        return
    is_bounded = all((bar == edge(axis=0)).mean(axis=1).max() > 0.98 for edge in (bar.max, bar.min))
    if is_bounded and np.median(np.ptp(bar, axis=0)) < 5 * np.median(np.abs(np.diff(bar))):
        raise InputError(
            "The columns look like one series' open, high, low and close, under unknown names. "
            "Pass --column with the close, or --series if they are separate series."
        )
