"""Records become a Panel. A series that fails on the way is set aside with its reason."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from volcore.data.panel import BAR_PRICES, MAIN_FIELD, Kind, Panel
from volcore.data.readers import cadence, checks, limits, meaning
from volcore.data.readers.records import Batch, Record, by_series
from volcore.data.readers.roles import MISSING_RETURNS, PRICE_ROLES
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import plain
from volcore.data.reading import Origin, Reading, listed
from volcore.errors import InputError

_FIELD_ORDER = ("open", "high", "low", "value", "volume", "realised_variance")


def assemble(
    batches: Sequence[Batch],
    source: str,
    settings: Settings,
    log: Reading,
    rejected: Mapping[str, str] | None = None,
) -> Panel:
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
        self.records: dict[str, Record] = {}
        empty = []
        for name, record in by_series(batches, settings.series):
            if len(usable := self._usable_rows(name, record)):
                self.records[name] = usable
            else:
                empty.append(name)
        within = " between --start and --end" if settings.start or settings.end else ""
        if not self.records:
            raise InputError(f"There are no values{within}.")
        if empty:
            log.note(f"No values{within}: {listed(empty, shown=8)}.")
        first_spelling: dict[str, str] = {}
        for name in self.records:
            if (first := first_spelling.setdefault(plain(name) or name, name)) != name:
                log.doubt("Names that look alike are separate series", f"{first} and {name}")
        self.kind = self._common_kind()

    def panel(self, source: str) -> Panel:
        self._for_each(self._on_calendar)
        usual = Counter(self.periods[name] for name in self.records).most_common(1)[0][0]
        if self.kind != "prices":
            self._convert_units(usual)
        self._for_each(self._checked)
        if self.rejected:
            self.log.doubts["Left out"] = [
                f"{name} ({reason.removesuffix('.')})" for name, reason in self.rejected.items()
            ]
        own = {name: self.periods[name] for name in self.records if self.periods[name] != usual}
        return Panel(self._frames(), self.kind, usual, source, self.rejected, own, self.log)

    def _for_each(self, step: Callable[[str, Record], Record]) -> None:
        for name, record in list(self.records.items()):
            try:
                self.records[name] = step(name, record)
            except InputError as error:
                self.rejected[name] = str(error)
                del self.records[name]
        if not self.records:
            name, reason = next(iter(self.rejected.items()))
            others = " No other series is usable either." if len(self.rejected) > 1 else ""
            raise InputError(f"{name}: {reason}{others}")

    def _usable_rows(self, name: str, record: Record) -> Record:
        if self.settings.start or self.settings.end:
            record = record.where((record.times >= self.span[0]) & (record.times < self.span[1]))
        known = np.isfinite(record.values)
        if known.all():
            return record
        if len(infinite := np.flatnonzero(np.isinf(record.values))):
            self.log.doubt(
                "Infinite values were left out", f"{name} on {record.place(infinite[0])}"
            )
        if len(
            rows := np.flatnonzero(known)
        ):  # blanks before the first or after the last are no loss
            self.log.drop("without a value", rows[-1] - rows[0] + 1 - len(rows))
        return record[known]

    def _common_kind(self) -> Kind:
        kinds = {name: meaning.kind_of(name, r, self.settings) for name, r in self.records.items()}
        signed = sum((record.values < 0).mean() > 0.2 for record in self.records.values())
        if not self.settings.kind and "prices" in kinds.values() and 2 * signed >= len(kinds):
            raise InputError(
                "Many values are negative, so they are not prices. If they are returns, pass "
                "--kind returns (or --kind log-returns)."
            )
        kind: Kind = (
            "prices" if "prices" in kinds.values() else Counter(kinds.values()).most_common(1)[0][0]
        )
        for name in [name for name in kinds if kinds[name] != kind]:
            del self.records[name]
            self.rejected[name] = (
                f"It looks like {kinds[name]}, and the others like {kind}. "
                "Choose with --series, or pass --kind."
            )
        by_name = [n for n, r in self.records.items() if r.heading.role in PRICE_ROLES]
        if kind == "volatility" and by_name and not self.settings.kind:
            case = f"{listed(by_name)}, going by the name (--kind prices overrides it)"
            self.log.doubt("Read as volatility, not as prices", case)
        return kind

    def _on_calendar(self, name: str, record: Record) -> Record:
        are_returns = self.kind == "returns"
        if are_returns or record.heading.role == "realised_variance":
            coded = np.isin(record.values, MISSING_RETURNS) if are_returns else record.values == 0
            self.log.drop("with a code for a missing value", coded.sum())
            record = record.where(~coded)
        record, is_intraday = cadence.in_order(record, self.log)
        if not are_returns:
            checks.require_positive(record)
        if self.kind == "prices":
            record = checks.with_possible_bars(name, record, self.log)
        else:
            record = record.without(*BAR_PRICES)
        if is_intraday and are_returns:
            raise InputError("Intraday returns cannot be made daily. Give the prices.")
        if not is_intraday:
            record = cadence.without_filled_weekends(name, record, are_returns, self.log)
        daily = cadence.daily_bars(record, self.kind == "prices") if is_intraday else record
        if len(daily) < 2:
            raise InputError("It has fewer than two days of values.")
        if is_intraday:
            self.intraday.add(name)
            self.log.note("Intraday bars were made into days, by the dates as written.")
            daily = cadence.without_filled_weekends(name, daily, are_returns, self.log)
        self.periods[name] = self.settings.periods_per_year or cadence.periods_per_year(daily.times)
        self.log.origins[name] = Origin(record.heading.column, len(record), record.values[-1])
        return daily

    def _convert_units(self, periods: float) -> None:
        by_source: dict[str, list[Record]] = {}
        for record in self.records.values():
            by_source.setdefault(record.heading.source, []).append(record)
        percent = {
            source: meaning.is_in_percent(self.kind, records, periods, self.settings, self.log)
            for source, records in by_source.items()
        }

        def convert(name: str, record: Record) -> Record:
            is_percent = percent[record.heading.source]
            if self.kind == "returns":
                return meaning.as_log_returns(record, is_percent, self.settings, self.log)
            return meaning.as_volatility(record, is_percent, self.periods[name], self.log)

        self._for_each(convert)

    def _checked(self, name: str, record: Record) -> Record:
        if self.kind == "prices":
            checks.find_splits(name, record, self.log)
        checks.find_stale_run(name, record, self.kind == "returns", self.log)
        checks.find_gap(name, record, self.log)
        is_given = "realised_variance" in record.fields and name not in self.intraday
        if is_given and self.kind != "volatility":
            return meaning.with_daily_variance(
                name, record, self.kind, self.periods[name], self.log
            )
        return record

    def _frames(self) -> dict[str, pd.DataFrame]:
        """Each field as date × series, with every series contiguous in memory."""
        days = [cadence.day_numbers(record.times) for record in self.records.values()]
        first, last = min(own[0] for own in days), max(own[-1] for own in days)
        is_used = np.zeros(last - first + 1, bool)
        for own in days:
            is_used[own - first] = True
        calendar = ((first + np.flatnonzero(is_used)) * cadence.DAY).astype("datetime64[s]")
        limits.PANEL_CELLS.check(len(calendar) * len(days))
        row_of = np.cumsum(is_used) - 1
        rows = [slice(None) if len(own) == len(calendar) else row_of[own - first] for own in days]
        index, names = (
            pd.DatetimeIndex(calendar, name="date"),
            pd.Index(self.records, name="series"),
        )
        frames = {}
        for field in _FIELD_ORDER:
            columns = [record.fields.get(field) for record in self.records.values()]
            if any(own is not None and not np.isnan(own).all() for own in columns):
                grid = np.full((len(names), len(index)), np.nan)
                for at, column in enumerate(columns):
                    if column is not None:
                        grid[at, rows[at]] = column
                label = MAIN_FIELD[self.kind] if field == "value" else field
                frames[label] = pd.DataFrame(grid.T, index, names, copy=False)
        return frames
