"""Dates as people write them. A date is the one written: an offset never shifts it."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from volcore.arrays import Dates, Floats
from volcore.data.readers.tables.aliases import plain
from volcore.errors import InputError

TIME = np.dtype("datetime64[s]")
_YEARS = range(1678, 2262)  # what pandas holds at any resolution
_CENTURY_PIVOT = 50  # 49 is 2049, and 50 is 1950

# In English, German, French, Spanish, Italian, Portuguese, Dutch and Polish.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari stycznia",
    "february februar fevrier febrero febbraio fevereiro februari lutego",
    "march marz mrz mars marzo marco maart mrt marca",
    "april avril abril aprile kwietnia",
    "may mai mayo maggio maio mei maja",
    "june juni juin junio giugno junho czerwca",
    "july juli juillet julio luglio julho lipca",
    "august aout agosto augustus sierpnia",
    "september septembre septiembre settembre setembro wrzesnia",
    "october oktober octobre octubre ottobre outubro pazdziernika",
    "november novembre noviembre novembro listopada",
    "december dezember decembre diciembre dicembre dezembro grudnia",
)
_MONTHS = {
    name[:length]: str(number)
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}

_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:[.,]\d+)? ?(?P<half>[AaPp][Mm])?"
    r" ?(?:[A-Z]{1,5})? ?(?:[-+]\d\d?:?\d?\d?)?(?: \(.*\))?"
)
_STAMP = rf"^(?P<day>\d{{4}}-\d\d-\d\d|.*?)(?:[T ,_-]*{_CLOCK})?$"
_DOTTED_CLOCK = r"(\d[-/.]\d+[-/.]\d+ \d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3"  # as in Denmark
_WORD = r"[^\W\d_]{3,12}"
_DAY = re.compile(
    rf"(?:[^\W\d_]{{2,10}}\.?,? (?=\w+\W+\w+\W+\w))??(\d{{1,4}}|{_WORD})(?:st|nd|rd|th)?"
    rf"(?:\.? de |[-/. 年년]{{0,2}})(?:(\d\d?|{_WORD})(?:st|nd|rd|th)?"
    rf"(?:\.? de |[-/., 月월]{{0,3}}))?(?<!\d)(\d{{1,4}})[.日일月]?"
)
_YYYYMMDD = re.compile(r"(19\d\d|20\d\d)([01]\d)([0-3]\d)")
_TOKEN_BREAK = re.compile(r"\d\D+\d|[^\W\d]")
_COUNTED = re.compile(
    r"((19|20)\d\d(0[1-9]|1[0-2])([0-3]\d(\d{4}|\d{6})?)?|[1-6]\d{4}([.,]\d+(e0)?)?|\d{9,19}"
    r"|-\d{3,17}00|\d{3,6}00|\d\d[0-3]\d[0-3]\d|[0-3]\d[0-3]\d{3})(\.0)?"  # near 1970; yymmdd
)
_YYYYMM = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])")
_EARLIEST_MIDNIGHT = 11 * 3600  # in UTC, of the next day in New Zealand
_PACKED = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by number of digits

Readings = tuple[date | None, date | None, date | None]  # day first, month first, year first


def is_date(cell: str, date_format: str | None = None) -> bool:
    """Whether the cell is a date beyond doubt, whatever its column is called."""
    stamp = re.match(_STAMP, re.sub(*_DOTTED_CLOCK, cell)) if len(cell) < 80 else None
    if not stamp:
        return False
    if date_format and not np.isnat(_formatted([stamp["day"]], date_format)[0]):
        return True
    return any(_readings(stamp["day"]) or ())


def may_count_date(cell: str) -> bool:
    """Whether the cell could be yyyymmdd, yymmdd, a spreadsheet's day number or Unix time."""
    return _COUNTED.fullmatch(cell) is not None


def parse_dates(
    columns: Sequence[pa.ChunkedArray], date_format: str | None
) -> tuple[list[Dates], str]:
    """Each column's local times, NaT where a cell is no date.

    All share one day-month order. Where that was a choice, the note that follows gives it.
    """
    parsed: dict[int, Dates] = {}
    written = {}
    for at, column in enumerate(columns):
        if pa.types.is_temporal(column.type):
            zoned = getattr(column.type, "tz", None)
            local = column.to_pandas().dt.tz_localize(None) if zoned else column
            parsed[at] = _credible(local.to_numpy().astype(TIME))
        else:
            written[at] = distinct_text(column)
    stamps = {at: _Stamps(text, date_format) for at, (_, text) in written.items()}
    dates = [reading for own in stamps.values() for reading in own.readings.items()]
    order = _settle_order(dates)
    for at, (codes, _) in written.items():
        parsed[at] = _credible(stamps[at].times(order))[codes]
    notes = (
        f"Dates such as {text!r} were read as {days[order]:%Y-%m-%d}."
        for text, days in dates
        if len(set(days) - {None}) > 1
    )
    return [parsed[at] for at in range(len(columns))], next(notes, "")


def parse_clock(cells: Sequence[str]) -> np.ndarray:
    """Times of day such as `9:30`, `09:30:00 AM` or `093000`. Anything else is midnight."""
    width = 6 if any(len(cell) > 4 for cell in cells) else 4
    spelt = list(cells)
    for at, cell in enumerate(cells):
        if cell.isdigit():
            spelt[at] = ":".join(re.findall("..", cell.zfill(width)))
    return _time_of_day(pc.extract_regex(pa.array(spelt, pa.string()), _STAMP))


def distinct_text(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """A column's distinct cells as trimmed text in order of appearance, and each row's index."""
    if pa.types.is_null(column.type):
        column = column.cast(pa.string())
    encoded = pc.dictionary_encode(column).combine_chunks()
    cells = encoded.dictionary
    if pa.types.is_floating(cells.type):
        cells = pa.array([f"{cell:.17g}" for cell in cells.to_pylist()], pa.string())
    text = pa.concat_arrays([cells.cast(pa.string()).fill_null(""), pa.array([""])])
    codes = encoded.indices.cast(pa.int32()).fill_null(len(cells)).to_numpy()
    return codes, pc.utf8_trim_whitespace(text)


class _Stamps:
    """Distinct cells, read as far as they can be before the day-month order is known."""

    def __init__(self, text: pa.Array, date_format: str | None) -> None:
        self.readings: dict[str, Readings] = {}
        self.known: Dates | None = None
        if not date_format:
            with suppress(pa.ArrowInvalid):  # the quick way, for ISO 8601 with no offset
                filled = pc.if_else(pc.equal(text, ""), None, text)
                self.known = filled.cast(pa.timestamp("s")).to_numpy(zero_copy_only=False)
                return
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), *_DOTTED_CLOCK)
        parts = pc.extract_regex(text, _STAMP)
        days = pc.dictionary_encode(parts.field("day"))
        self.days, self.codes = days.dictionary.to_pylist(), days.indices.to_numpy()
        self.clock = _time_of_day(parts)
        if date_format:
            times = _formatted(self.days, date_format)
            for day in np.array(self.days, dtype=object)[np.isnat(times)]:
                if _readings(day):
                    raise InputError(f"The date {day!r} does not fit --date-format {date_format}.")
            self.known = times[self.codes] + self.clock
        elif _are_six_digit_days(self.days):
            spaced = {day: re.sub(r"^(\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", day) for day in self.days}
            self.readings = {day: found for day in spaced if (found := _readings(spaced[day]))}
        elif 2 * sum(map(may_count_date, self.days)) >= len(self.days):
            self.known = _counted(self.days)[self.codes] + self.clock
        else:
            self.readings = {day: found for day in self.days if (found := _readings(day))}

    def times(self, order: int) -> Dates:
        if self.known is not None:
            return self.known
        chosen = {day: readings[order] for day, readings in self.readings.items()}
        return _as_days(list(map(chosen.get, self.days)))[self.codes] + self.clock


@lru_cache(maxsize=1 << 15)  # a folder's files share their dates
def _readings(text: str) -> Readings | None:
    """What a date means in each order of its parts. None if it has no date's shape."""
    if packed := _YYYYMMDD.fullmatch(text):
        return (_date(*packed.groups()),) * 3
    match = _DAY.fullmatch(text) if _TOKEN_BREAK.search(text) else None
    if not match:
        return None
    parts = [part for part in match.groups() if part]
    named = [at for at, part in enumerate(parts) if not part.isdigit()]
    for at in named:
        parts[at] = _MONTHS.get(plain(parts[at]), "")
    if len(named) > 1 or not all(parts):
        return None
    if len(parts) == 2:
        return _month_end(parts, is_sure=bool(named) or not re.search("[., ]", text))
    a, b, c = parts
    if len(a) == 4:
        return (_date(a, b, c),) * 3
    day_first = _date(c, a, b) if named == [0] else _date(c, b, a)
    month_first = day_first if named else _date(c, a, b)
    return day_first, month_first, _date(a, b, c) if len(a) == len(c) == 2 else None


def _month_end(parts: list[str], is_sure: bool) -> Readings | None:
    """A month without a day stands for its last day, when its value became known."""
    month, year = sorted(parts, key=len)
    first = _date(year, month, "1") if is_sure and len(year) == 4 else None
    if not first:
        return None
    return (first.replace(day=calendar.monthrange(first.year, first.month)[1]),) * 3


def _date(year: str, month: str, day: str) -> date | None:
    number = int(year)
    if len(year) == 2:
        number += 2000 if number < _CENTURY_PIVOT else 1900
    try:
        return date(number, int(month), int(day)) if number in _YEARS else None
    except ValueError:
        return None


def _settle_order(dates: Sequence[tuple[str, Readings]]) -> int:
    """The one order that makes every date valid or, failing that, makes them a trading calendar."""
    by_order = [[readings[order] for _, readings in dates] for order in range(3)]
    valid = {
        order: _as_days(days)
        for order, days in enumerate(by_order)
        if all(days) and days not in by_order[:order]
    }
    if 2 in valid and not (_is_sorted(valid[2]) or _avoids_weekends(valid[2])):
        del valid[2]  # nearly any dd/mm/yy is a valid yy/mm/dd too
    if not valid:
        likeliest = min(by_order[:2], key=lambda days: days.count(None))
        raise InputError(
            f"{dates[likeliest.index(None)][0]!r} is not a date in the order that the others use."
        )
    for is_likely in (_is_sorted, _is_dense, _avoids_weekends):
        valid = {order: days for order, days in valid.items() if is_likely(days)} or valid
    if len(valid) > 1:
        example = next(text for text, days in dates if len({days[order] for order in valid}) > 1)
        raise InputError(
            f"Nothing shows which part of {example!r} is the day. "
            "Pass --date-format, such as %d/%m/%Y or %m/%d/%Y."
        )
    return next(iter(valid))


def _is_sorted(days: Dates) -> bool:
    return bool((days[1:] >= days[:-1]).all() or (days[1:] <= days[:-1]).all())


def _is_dense(days: Dates) -> bool:
    """Misread dates fall a year apart, or in clumps."""
    steps = np.diff(np.unique(days)).astype(float)
    return len(steps) < 3 or bool(steps.mean() < min(4 * np.median(steps), 100))


def _avoids_weekends(days: Dates) -> bool:
    return bool(np.is_busday(days).all())


def _credible(times: Dates) -> Dates:
    first, last = (np.datetime64(f"{year}", "s") for year in (_YEARS.start, _YEARS.stop))
    seconds = times.view(np.int64)
    if len(times) and first.astype(int) <= seconds.min() and seconds.max() < last.astype(int):
        return times
    return np.where((times >= first) & (times < last), times, np.datetime64("NaT", "D"))


def _as_days(days: Sequence[date | None]) -> Dates:
    return pd.DatetimeIndex(np.array(days, object)).to_numpy().astype("datetime64[D]")


def _time_of_day(parts: pa.StructArray) -> np.ndarray:
    hour, minute, second = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    half = pc.index_in(pc.utf8_lower(parts.field("half")), pa.array(["", "am", "pm"])).to_numpy()
    hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
    return np.minimum(3600 * hour + 60 * minute + second, 86399).astype("timedelta64[s]")


def _formatted(days: Sequence[str], date_format: str) -> Dates:
    day_format = re.sub(r"[T ,_-]*%[HI][:.].*", "", date_format)  # the clock is read apart
    try:
        stamps = pd.to_datetime(list(days), format=day_format, errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {date_format} is not usable: {error}.") from error
    return stamps.tz_localize(None).to_numpy().astype(TIME)


def _count(cell: str) -> float:
    return float(cell.replace(",", ".")) if may_count_date(cell) else np.nan


def _counted(cells: Sequence[str]) -> Dates:
    """Dates held in one number each. The size of the numbers shows what they count."""
    counts = np.array(list(map(_count, cells)))
    typical = f"{np.nanmedian(counts):.0f}"
    finite = counts[~np.isnan(counts)]
    if 1e6 < np.abs(finite).max() < 1e9 and (finite % 60 == 0).all():  # seconds, around 1970
        return _from_unix(counts)
    if len(typical) in _PACKED and typical.startswith(("19", "20")):
        packed = [cell.removesuffix(".0") for cell in cells]
        packed = [cell if len(cell) == len(typical) else "" for cell in packed]
        times = _formatted(packed, _PACKED[len(typical)])
        for cell in np.array(packed)[np.isnat(times)]:
            if cell.isdigit():
                raise InputError(f"{cell} is not a date.")
        if len(typical) > 6:
            return times
        next_month = times.astype("datetime64[M]") + np.timedelta64(1, "M")
        return next_month.astype(TIME) - np.timedelta64(1, "D")
    if len(typical) == 5 and np.nanmax(counts) > 27000:  # lower day counts start in 1960 or 1970
        return _as_times(np.round((counts - 25569) * 86400))
    if len(typical) < 9:
        raise InputError(f"Cannot tell what dates such as {typical} count. Pass --date-format.")
    digits = np.floor(np.log10(np.maximum(np.abs(counts), 1))) + 1
    if not np.isin(digits[~np.isnan(digits)], (10, 13, 16, 19)).all():  # else each shows its unit
        digits = np.nanmax(digits)
    return _from_unix(np.floor(counts / 1000 ** np.maximum((digits - 8) // 3, 0)))


def _from_unix(seconds: Floats) -> Dates:
    """In UTC, but daily stamps that are midnights east of it, going by the weekends, are those."""
    times = _as_times(seconds)
    days = times.astype("datetime64[D]")
    is_late = (seconds % 86400 >= _EARLIEST_MIDNIGHT) & (seconds % 900 == 0) & ~np.isnat(days)
    late = days[is_late]
    if len(late) > 1.5 * len(np.unique(late)):  # intraday
        return times
    on_weekends, if_next_day = (np.count_nonzero(~np.is_busday(late + shift)) for shift in (0, 1))
    return np.where(is_late, days + 1, times) if if_next_day < 0.6 * on_weekends else times


def _as_times(seconds: Floats) -> Dates:
    return np.where(np.abs(seconds) < 1e10, seconds, np.nan).astype(TIME)


def _are_six_digit_days(cells: Sequence[str]) -> bool:
    """Such as yymmdd, as opposed to yyyymm."""
    packed = [cell for cell in cells if len(cell) == 6 and cell.isdigit()]
    months = sum(_YYYYMM.fullmatch(cell) is not None for cell in packed)
    return 2 * len(packed) >= len(cells) and months < 0.9 * len(packed)
