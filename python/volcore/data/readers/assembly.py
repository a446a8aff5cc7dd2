"""Records become a Panel. A series that fails on the way is set aside with its reason."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from volcore.arrays import Flags
from volcore.data import repairs
from volcore.data.panel import BAR_PRICES, MAIN_FIELD, Kind, Panel
from volcore.data.readers import cadence, limits, meaning
from volcore.data.readers.records import RELATIVE_BAR, Batch, Record, by_series
from volcore.data.readers.roles import MISSING_RETURNS, PRICE_ROLES
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import plain
from volcore.data.reading import Action, Finding, Origin, Reading, listed
from volcore.data.repairs import Draft, ranges, sessions
from volcore.errors import InputError
from volcore.wording import span

_ABSURD = 1e50
_FIELD_ORDER = ("open", "high", "low", "value", "volume", "realised_variance")


def assemble(
    batches: Sequence[Batch],
    source: str,
    settings: Settings,
    log: Reading,
    rejected: Mapping[str, str] | None = None,
) -> Panel:
    log.options = settings.keywords
    with np.errstate(all="ignore"):  # absurd numbers are for the checks to name
        return _Assembly(batches, settings, log, dict(rejected or {})).panel(source)


class _Assembly:
    def __init__(
        self, batches: Sequence[Batch], settings: Settings, log: Reading, rejected: dict[str, str]
    ) -> None:
        self.settings, self.log, self.rejected = settings, log, rejected
        self.span = settings.span
        self.periods: dict[str, float] = {}
        self.intraday: set[str] = set()
        records: dict[str, Record] = {}
        empty = []
        for name, record in by_series(batches, settings.series):
            if len(usable := self._usable_rows(name, record)):
                records[name] = usable
            else:
                empty.append(name)
        within = " between --start and --end" if settings.start or settings.end else ""
        if not records:
            raise InputError(f"There are no values{within}.")
        if empty:
            log.note(f"No values{within}: {listed(empty, shown=8)}.")
        for name in empty:
            log.add(Finding("left out", "noted", f"it has no values{within}", name))
        first_spelling: dict[str, str] = {}
        for name in records:
            if (first := first_spelling.setdefault(plain(name) or name, name)) != name:
                detail = f"{first} and {name} are separate series"
                log.add(Finding("similar names", "doubted", detail, name))
        self.kind = self._common_kind(records)
        self.drafts = {name: Draft(name, own, self.kind, log) for name, own in records.items()}

    def panel(self, source: str) -> Panel:
        self._for_each(self._put_in_days)
        if not self.settings.raw and len(self.drafts) > 1:
            sessions.drop_standstills(list(self.drafts.values()))
        self._for_each(self._settle_calendar)
        usual = Counter(self.periods[name] for name in self.drafts).most_common(1)[0][0]
        if self.kind != "prices":
            self._convert_units(usual)
        self._for_each(self._settle_values)
        for name, reason in self.rejected.items():
            self.log.add(Finding("left out", "dropped", reason.removesuffix("."), name))
        own = {name: self.periods[name] for name in self.drafts if self.periods[name] != usual}
        annotations = {
            name: found for name, draft in self.drafts.items() if (found := draft.annotations())
        }
        frames = self._frames()
        return Panel(frames, self.kind, usual, source, self.rejected, own, self.log, annotations)

    def _for_each(self, step: Callable[[Draft], None]) -> None:
        for name, draft in list(self.drafts.items()):
            try:
                step(draft)
                draft.release()
            except InputError as error:
                self.rejected[name] = str(error)
                del self.drafts[name]
        if not self.drafts:
            name, reason = next(iter(self.rejected.items()))
            others = " No other series is usable either." if len(self.rejected) > 1 else ""
            raise InputError(f"{name}: {reason}{others}")

    def _usable_rows(self, name: str, record: Record) -> Record:
        if self.settings.start or self.settings.end:
            record = record.where((record.times >= self.span[0]) & (record.times < self.span[1]))
        known = np.isfinite(record.values)
        if known.all():
            return record
        for row in np.flatnonzero(np.isinf(record.values))[:1]:
            detail = f"row {record.rows[row]} was left out"
            self.log.add(Finding("infinite value", "dropped", detail, name, record.times[row]))
        rows = np.flatnonzero(known)  # blanks before the first or after the last are no loss
        if len(rows) and (blanks := rows[-1] - rows[0] + 1 - len(rows)):
            self.log.add(Finding("without a value", "noted", span(blanks, "row"), name), blanks)
        return record[known]

    def _common_kind(self, records: dict[str, Record]) -> Kind:
        """The kind of the panel. Series of another kind leave `records`."""
        kinds = {name: meaning.kind_of(name, r, self.settings) for name, r in records.items()}
        signed = sum(map(meaning.changes_sign_often, records.values()))
        if not self.settings.kind and "prices" in kinds.values() and 2 * signed >= len(kinds):
            raise InputError(
                "Many values are negative, so they are not prices. If they are returns, pass "
                "--kind returns (or --kind log-returns)."
            )
        kind: Kind = (
            "prices" if "prices" in kinds.values() else Counter(kinds.values()).most_common(1)[0][0]
        )
        for name in [name for name in kinds if kinds[name] != kind]:
            del records[name]
            self.rejected[name] = (
                f"It looks like {kinds[name]}, and the others like {kind}. "
                "Choose with --series, or pass --kind."
            )
        by_name = [n for n, r in records.items() if r.heading.role in PRICE_ROLES]
        if kind == "volatility" and by_name and not self.settings.kind:
            detail = f"{listed(by_name)}, going by the name (--kind prices overrides it)"
            self.log.add(Finding("read as volatility", "doubted", detail))
        return kind

    def _put_in_days(self, draft: Draft) -> None:
        """One valid row for each trading day, oldest first."""
        if self.kind != "prices":
            draft.update(draft.record.without(*BAR_PRICES))
        self._drop_placeholders(draft)
        record, is_intraday = cadence.in_order(
            draft.name, draft.record, self.log, self.settings.raw
        )
        draft.update(record)
        if is_intraday:
            if self.kind == "returns":
                raise InputError("Intraday returns cannot be made daily. Give the prices.")
            self.intraday.add(draft.name)
            self.log.note("Intraday bars were made into days, by the dates as written.")
            self._record_origin(draft)
            ranges.blank_impossible_bars(draft)
            draft.update(cadence.daily_bars(draft.record, self.kind == "prices"))
        if not self.settings.raw:
            for rule in repairs.SESSION_RULES:
                rule(draft)

    def _drop_placeholders(self, draft: Draft) -> None:
        """Codes for a missing value, and prices of zero or less."""
        values, role = draft.record.values, draft.record.heading.role
        if self.kind == "returns" or role == "realised_variance":
            coded = np.isin(values, MISSING_RETURNS) if self.kind == "returns" else values == 0
            self._leave_out(draft, coded, "missing code", "noted", "held a code for no value")
        if self.kind == "returns" or not len(draft):
            return
        if draft.record.values.min() >= 1 / _ABSURD and draft.record.values.max() <= _ABSURD:
            return
        values = draft.record.values
        if not self.settings.raw and (values > 0).any():
            self._leave_out(draft, values <= 0, "not positive", "dropped", "held zero or less")
        record = draft.record
        for row in np.flatnonzero((record.values < 1 / _ABSURD) | (record.values > _ABSURD)):
            raise InputError(
                f"{record.heading.column} is {record.values[row]:g} on {record.place(row)}, but "
                f"must be {'positive' if record.values[row] <= 0 else 'of a credible size'}. "
                "Correct it, or leave it out with --start or --end."
            )

    def _leave_out(self, draft: Draft, rows: Flags, kind: str, action: Action, why: str) -> None:
        if count := int(rows.sum()):
            draft.report(kind, action, rows.argmax(), f"{span(count, 'row')} {why}", count)
            draft.update(draft.record[~rows])

    def _settle_calendar(self, draft: Draft) -> None:
        if len(draft) < 2:
            raise InputError("It has fewer than two days of values.")
        given = self.settings.periods_per_year
        self.periods[draft.name] = given or draft.rhythm.periods_per_year()
        if draft.name not in self.intraday:
            self._record_origin(draft)

    def _record_origin(self, draft: Draft) -> None:
        record = draft.record
        self.log.origins[draft.name] = Origin(record.heading.column, len(record), record.values[-1])

    def _convert_units(self, periods: float) -> None:
        by_source: dict[str, list[Record]] = {}
        for draft in self.drafts.values():
            by_source.setdefault(draft.record.heading.source, []).append(draft.record)
        percent = {
            source: meaning.is_in_percent(self.kind, records, periods, self.settings, self.log)
            for source, records in by_source.items()
        }

        def convert(draft: Draft) -> None:
            name, record = draft.name, draft.record
            is_percent = percent[record.heading.source]
            if self.kind == "returns":
                record = meaning.as_log_returns(record, is_percent, self.settings, self.log)
            else:
                periods = self.periods[name]
                record = meaning.as_volatility(name, record, is_percent, periods, self.log)
            draft.update(record)

        self._for_each(convert)

    def _settle_values(self, draft: Draft) -> None:
        for rule in repairs.RAW_RULES if self.settings.raw else repairs.VALUE_RULES:
            rule(draft)
        if draft.has(RELATIVE_BAR["high"]):
            self._attach_relative_bars(draft)
        is_given = draft.has("realised_variance") and draft.name not in self.intraday
        if is_given and self.kind != "volatility":
            periods = self.periods[draft.name]
            draft.update(
                meaning.with_daily_variance(draft.name, draft.record, self.kind, periods, self.log)
            )

    def _attach_relative_bars(self, draft: Draft) -> None:
        """Check them as the bars of the prices that the returns imply."""
        record = draft.record
        close = np.exp(np.cumsum(record.values)) if self.kind == "returns" else record.values
        names = [name for name in BAR_PRICES if draft.has(RELATIVE_BAR[name])]
        bar = {name: draft.field(RELATIVE_BAR[name]) * close for name in names}
        prices = Draft(draft.name, record.with_fields(value=close, **bar), "prices", self.log)
        ranges.blank_impossible_bars(prices)
        if not self.settings.raw:
            ranges.blank_wild_ranges(prices)
        unit = close if self.kind == "returns" else 1
        draft.update(record.with_fields(**{name: prices.field(name) / unit for name in names}))

    def _frames(self) -> dict[str, pd.DataFrame]:
        """Each field as date × series, with every series contiguous in memory."""
        records = [draft.record for draft in self.drafts.values()]
        calendar, rows = cadence.shared_calendar([record.times for record in records])
        cells = len(calendar) * len(records)
        limits.PANEL_CELLS.check(cells)
        limits.check_density(cells, sum(map(len, records)))
        index, names = (
            pd.DatetimeIndex(calendar, name="date"),
            pd.Index(self.drafts, name="series"),
        )
        frames = {}
        for field in _FIELD_ORDER:
            columns = [record.fields.get(field) for record in records]
            if any(own is not None and not np.isnan(own).all() for own in columns):
                # Arrow's pool still holds the pages that reading freed, and fresh ones are slow.
                grid = np.frombuffer(pa.allocate_buffer(8 * cells)).reshape(len(names), -1)
                for at, column in enumerate(columns):
                    if column is None or len(column) < len(index):
                        grid[at] = np.nan
                    if column is not None:
                        grid[at, rows[at]] = column
                label = MAIN_FIELD[self.kind] if field == "value" else field
                frames[label] = pd.DataFrame(grid.T, index, names, copy=False)
        return frames
