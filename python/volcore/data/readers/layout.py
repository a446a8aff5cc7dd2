"""Which columns of a table make which series: single, wide, long, or under stacked headers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from volcore.data.panel import BAR_PRICES
from volcore.data.readers.headers import spelt_out
from volcore.data.readers.roles import (
    ACTIONS,
    ALIASES,
    BLOOMBERG_SECURITY,
    CRSP_PRICES,
    GENERIC_NAMES,
    KIND_OF_ROLE,
    NOT_SERIES,
    PRICE_ROLES,
    VAGUE_PRICES,
)
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import RawTable, look_up, match_columns, plain
from volcore.data.reading import listed
from volcore.errors import InputError

_LABEL_ROLES = ("time", "id", "issue", "ticker", "name", "segment", "contract")
_CODES = {  # the numbers that a label may be
    "id": re.compile(".*"),
    "issue": re.compile(".*"),
    "ticker": re.compile(r"\d+\D?"),
    "time": re.compile(r"\d{1,6}"),
    "contract": re.compile(r"\d+"),
}
_TICKER = re.compile("[A-Z]{1,4}")
_AFFIX_PADDING = " _.-(),'\"|:"

Names = dict[int, str]  # some of a table's columns, by position


@dataclass(frozen=True)
class Group:
    """The columns of one series or, in a long table, of all."""

    name: str  # empty where the header does not give it
    role: str  # of the value column; empty if its name is not known
    date: int
    fields: Mapping[
        str, int
    ]  # `value`, and any of `close` (raw), the bar, its extras and the actions


@dataclass(frozen=True)
class Layout:
    header: list[str]
    groups: list[Group]
    labels: dict[str, int]  # those of `_LABEL_ROLES` that are present
    is_wide: bool

    def title(self, at: int) -> str:
        return self.header[at] or f"column {at + 1}"


def find_layout(table: RawTable, settings: Settings) -> Layout:
    written = table.header(ALIASES)
    header = spelt_out(table, written)
    dates = _date_columns(table, header)
    labels = _label_columns(table, header, dates)
    numeric = _number_columns(table, header, {*dates, *labels.values()})
    actions = _action_columns(numeric)
    if not settings.column:
        numeric = {at: n for at, n in numeric.items() if _may_be_series(table, at, n)} or numeric
    is_long = bool({"id", "ticker", "name"} & set(labels))

    def group(name: str, role: str, fields: dict[str, int]) -> Group:
        date = max((at for at in dates if at < fields["value"]), default=dates[0])
        column = header[fields["value"]]
        names_series = fields.keys().isdisjoint(BAR_PRICES) and not _role(column)
        if not name and names_series and plain(column) not in GENERIC_NAMES:
            name = column
        return Group(name, role, date, fields)

    by_series = {"": numeric} if is_long else _split_by_series(table, header, numeric, dates[0])
    choices = {name: _choose_fields(table, names, settings) for name, names in by_series.items()}
    groups = [group(name, *choice) for name, choice in choices.items() if choice]
    if settings.column and not groups:
        shown = _shown(list(dict.fromkeys(numeric.values())))
        raise InputError(f"No column of numbers is named {settings.column!r}. There are {shown}.")
    if groups and (is_long or settings.column or not _are_series([*numeric.values()], settings)):
        if "" in by_series and not (is_long or settings.kind or settings.column):
            _refuse_rival_values(groups[0], numeric)
        if "" in by_series and groups[0].role == "close" and not settings.column:
            groups = [replace(groups[0], fields={**groups[0].fields, **actions})]
        return Layout(written, groups, labels, is_wide=False)

    parts = match_columns(list(numeric.values()), ALIASES).keys() & {*BAR_PRICES, "volume"}
    is_bar = 2 * len(parts) >= len(numeric) > 2
    if len(numeric) > 1 and (is_long or is_bar or not all(numeric.values())):
        raise _unclear([name or f"{at + 1}" for at, name in numeric.items()])
    if len(numeric) == 1 and plain(header[min(numeric)]) in GENERIC_NAMES:
        numeric = dict.fromkeys(numeric, "")
    groups = [group(name, "", {"value": at}) for at, name in numeric.items()]
    return Layout(written, groups, labels, is_wide=not is_long)


def _number_columns(table: RawTable, header: list[str], taken: set[int]) -> Names:
    numeric = {
        at: name
        for at, (name, content) in enumerate(zip(header, table.contents, strict=True))
        if at not in taken and (content == "number" or (content == "blank" and name))
    }
    if not numeric:
        shown = f" The columns are {_shown(header)}." if any(header) else ""
        raise InputError(f"No column beside the dates holds numbers.{shown}")
    named = {at: name for at, name in numeric.items() if name and not name.startswith("Unnamed: ")}
    return named or numeric  # beside named columns, an unnamed one counts the rows


def _action_columns(numeric: Names) -> dict[str, int]:
    positions = list(numeric)
    found = match_columns(list(numeric.values()), ACTIONS)
    return {role: positions[at] for role, at in found.items()}


def _may_be_series(table: RawTable, at: int, name: str) -> bool:
    """Not if it counts the rows, or has a name such as `Year` or `Change %`."""
    cells = [cell.removesuffix(".0") for cell in table.sample[at]]
    counts = ([str(start + row) for row in range(max(len(cells), 5))] for start in (0, 1))
    is_other = (look_up(name, NOT_SERIES) or look_up(name, ACTIONS)) and not _TICKER.fullmatch(name)
    return not is_other and cells not in counts


def _are_series(names: list[str], settings: Settings) -> bool:
    """Whether the few names with a role are series in a wide panel, such as NAV or LOW."""
    known = [name for name in names if _role(name)]
    if not 0 < 2 * len(known) < len(names):
        return False
    if all(map(_TICKER.fullmatch, known)):
        return True
    is_vague = all(plain(name) in VAGUE_PRICES for name in known)
    if is_vague and not settings.series:
        raise InputError(
            f"Cannot tell whether {known[0]!r} is the only series. If so, pass --column "
            f"{known[0]!r}; if not, choose with --series from {_shown(names)}."
        )
    return is_vague


def _date_columns(table: RawTable, header: list[str]) -> list[int]:
    """The dates, and any later columns of the same name that date their own neighbours."""
    ranked = []
    for at, name in enumerate(header):
        if not table.may_hold_dates(at):
            continue
        role, rank = look_up(name, ALIASES) or ("", 0)
        is_spelt = table.contents[at] == "date"
        is_named = any(_role(row[at]) in ("date", "time") for row in [header, *table.above])
        if is_spelt or is_named or not (name or at):
            ranked.append((not is_spelt, rank if role == "date" else len(ALIASES), at))
    if not ranked:
        raise InputError(
            "Found no dates. Put them in the index or in a column named Date; "
            "if they are unusual, pass --date-format."
        )
    best = min(ranked)[-1]
    name = header[best]
    return [at for *_, at in ranked if re.sub(r"\.\d+$", "", header[at]) == name] or [best]


def _label_columns(table: RawTable, header: list[str], dates: list[int]) -> dict[str, int]:
    """The columns that say which series a row belongs to, and its time of day."""
    usable = [
        name if at not in dates and content in ("text", "number") else ""
        for at, (name, content) in enumerate(zip(header, table.contents, strict=True))
    ]
    found = match_columns(usable, ALIASES)
    labels = {role: found[role] for role in _LABEL_ROLES if role in found}
    for role, at in list(labels.items()):
        is_code = role in _CODES and all(map(_CODES[role].fullmatch, table.sample[at]))
        if table.contents[at] == "number" and not is_code:  # a series called STOCK or TIME
            del labels[role]
    text = [at for at, content in enumerate(table.contents) if content == "text"]
    clocks = [at for at in text if re.fullmatch(r"\d\d?:\d\d.{0,12}", table.sample[at][0])]
    if clocks:
        labels.setdefault("time", clocks[0])
    if "ticker" in labels:
        labels.pop("name", None)
    elif "name" not in labels and "id" not in labels:
        others = [at for at in text if at not in labels.values() and not _role(header[at])]
        if "segment" in labels and "EQ" not in table.sample[labels["segment"]]:
            labels["ticker"] = labels.pop("segment")
        elif others or "contract" in labels:
            labels["maybe_ticker"] = others[0] if others else labels["contract"]
    return labels


def _split_by_series(
    table: RawTable, header: list[str], numeric: Names, date: int
) -> dict[str, Names]:
    """Each series' columns by field name, from a row of tickers or names like `AAPL.Close`."""
    values = [at for at, name in numeric.items() if _is_value(name)]
    names = {numeric[at] for at in values}
    if not names or len({look_up(name, ALIASES) for name in names}) < len(names):
        return _split_affixes(numeric) or {"": numeric}
    repeats = len(names) < len(values)
    for row in reversed(table.above):
        owners = list(accumulate(row, _merged_cell))
        is_labelled = _role(row[date]) == "ticker"
        is_security = BLOOMBERG_SECURITY.fullmatch(owners[values[0]])
        tells_apart = len({(owners[at], numeric[at]) for at in values}) == len(values)
        if row is not header and tells_apart and (repeats or is_labelled or is_security):
            by_series: dict[str, Names] = {}
            for at, name in numeric.items():
                by_series.setdefault(owners[at], {})[at] = name
            return by_series
    if repeats:
        raise InputError(
            f"Several columns are named {numeric[values[-1]]!r}, with no tickers above."
        )
    return {"": numeric}


def _split_affixes(numeric: Names) -> dict[str, Names]:
    by_series: dict[str, Names] = {}
    for at, name in numeric.items():
        cuts = [
            (name[: gap.start()], name[gap.end() :]) for gap in re.finditer(r"[\W_]+", name[:80])
        ]
        pairs = [
            (field.strip(_AFFIX_PADDING), owner.strip(_AFFIX_PADDING))
            for left, right in cuts
            for field, owner in ((left, name[len(left) :]), (right, name[: -len(right)]))
            if plain(field) in ALIASES and plain(owner)
        ]
        if pairs:
            field, owner = max(pairs, key=lambda pair: len(plain(pair[0])))
            by_series.setdefault(owner, {})[at] = field
    has_values = all(any(map(_is_value, names.values())) for names in by_series.values())
    covers_all = sum(map(len, by_series.values())) == len(numeric)
    has_bars = any(len(names) > 2 for names in by_series.values())
    return by_series if has_values and (covers_all or has_bars) else {}


def _choose_fields(
    table: RawTable, names: Names, settings: Settings
) -> tuple[str, dict[str, int]] | None:
    """The role of the column that holds the values, and the columns that go with it."""
    positions = list(names)
    found = {role: positions[at] for role, at in match_columns([*names.values()], ALIASES).items()}
    if "returns" in found and plain(names.get(found.get("close", -1), "")) in CRSP_PRICES:
        found.setdefault("total_return", found["returns"])
    unknown = [at for at, name in names.items() if not _role(name)]
    if settings.column:
        value = _named(names, settings.column)
        role = "" if value is None else _role(names[value])
    else:
        wanted = (settings.kind or "").removeprefix("log-")
        roles = [role for role in KIND_OF_ROLE if role in found]
        roles.sort(key=lambda r: (KIND_OF_ROLE[r] != wanted, table.contents[found[r]] == "blank"))
        role, value = (roles[0], found[roles[0]]) if roles else ("", None)
        if value is None and len(unknown) == 1 and set(found) == {"volume"}:
            value = unknown[0]
    if value is None:
        return None
    extras = ["volume", "realised_variance"]
    if role in ("close", "adjusted") or (not role and "close" not in found):
        extras += [*BAR_PRICES, "close"] if role == "adjusted" else BAR_PRICES
    elif role == "total_return" and {"close", "high", "low"} <= found.keys():
        extras += [*BAR_PRICES, "close"]
    fields = {field: found[field] for field in extras if found.get(field, value) != value}
    return role if role in KIND_OF_ROLE else "", {"value": value, **fields}


def _refuse_rival_values(group: Group, numeric: Names) -> None:
    """Beside `Return` or `IV`, a column such as `SPX` may be the prices or something else."""
    rivals = [name for name in numeric.values() if not _role(name)]
    if rivals and group.role not in PRICE_ROLES:
        raise _unclear([numeric[group.fields["value"]], *rivals])


def _unclear(choices: list[str]) -> InputError:
    return InputError(
        f"Cannot tell which column holds the values. Pass --column: {_shown(choices)}."
    )


def _named(names: Names, column: str) -> int | None:
    """The column of that name, exactly or loosely, or with that number."""
    for spelt in (str, plain):
        for at, name in names.items():
            if spelt(name) == spelt(column):
                return at
    return next((at for at in names if str(at + 1) == str(column)), None)


def _merged_cell(left: str, cell: str) -> str:
    return cell or left


def _role(name: str) -> str:
    return match[0] if (match := look_up(name, ALIASES)) else ""


def _is_value(name: str) -> bool:
    return _role(name) in KIND_OF_ROLE


def _shown(names: list[str]) -> str:
    return listed([repr(name) for name in names], shown=12)
