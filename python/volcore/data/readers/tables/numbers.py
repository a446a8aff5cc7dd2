"""Numbers as people write them: either decimal mark, grouped digits, currencies and suffixes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from volcore.arrays import Flags, Floats
from volcore.errors import InputError

_BLANK_WORDS = (
    ". .. - -- --- – — ? NA N/A N.A. N/D ND n.v. k.A. NaN <NA> None null NULL nil missing "
    "#N/A #NA #NV #VALUE! #REF! #DIV/0! #NUM! #NAME? #WERT! \\N"
)
BLANKS = frozenset(
    {"", " ", "#N/A N/A", *_BLANK_WORDS.split(), *_BLANK_WORDS.lower().split()}
    | set(_BLANK_WORDS.upper().split())
)
_SCALES = {"": 1, "%": 1, "k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "B": 1e9, "万": 1e4, "亿": 1e8}

# These patterns are in the syntax that Python and Arrow share.
_CURRENCY = (
    r"(?:[A-Z]{0,3}[$¢-¥₠-₿]|USD|EUR|GB[PXp]|CHF|JPY|CNY|CAD|AUD|SEK|NOK|DKK|PLN|INR"
    r"|Rs\.?|[Kk]r\.?|zł|Kč|Ft|TL|p|元|円)?"
)
_NUMBER = (
    rf"^(?P<sign>[-+(−–]?) ?{_CURRENCY} ?(?P<inner_sign>[-−]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?P<exponent>(?:[eE][-+]?\d{1,3})?)"
    rf" ?(?P<suffix>[{''.join(_SCALES)}]?) ?{_CURRENCY}\)?$"
)
_WITH_POINT = r"^(\d*|[1-9]\d{0,2}([,'’ ]\d{2,3})*[,'’ ]\d{3})(\.\d*)?$"
_WITH_COMMA = r"^(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d*)?$"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_ANY = re.compile(_NUMBER.replace(" ", "\\s"))
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Numbers:
    """Each array is column × row."""

    values: Floats  # NaN where blank or unreadable
    unreadable: Flags
    percent: Flags  # written with a % sign; the value is left as written
    note: str  # how a mark was read, unless it is a plain decimal point


def is_number(cell: str) -> bool:
    return _ANY.match(cell) is not None


def are_plain(cells: Sequence[str], separator: str) -> bool:
    """Whether a file that starts with these cells suits a parser that knows only `1234.5`."""
    numbers = [cell for cell in cells if is_number(cell)]
    shows_point = any("." in cell and not _EITHER_WAY.fullmatch(cell) for cell in numbers)
    return (shows_point or separator == ",") and all(map(_PLAIN.fullmatch, numbers))


def parse_numbers(
    columns: Sequence[pa.ChunkedArray], context: Sequence[str], decimal: str | None, separator: str
) -> Numbers:
    """Read text columns of one length.

    Unless `decimal` gives it, a column's decimal mark is settled by its own cells, then by the
    other columns and the `context` of further cells from the file.
    """
    shape = len(columns), len(columns[0])
    chunks = [chunk for column in columns for chunk in column.chunks]
    text = pa.chunked_array([*chunks, pa.array(context, pa.string())])
    distinct = pc.unique(text)
    codes = pc.index_in(text, distinct).to_numpy()
    cells, others = codes[: shape[0] * shape[1]].reshape(shape), codes[shape[0] * shape[1] :]

    distinct = pc.utf8_trim_whitespace(pc.utf8_normalize(distinct.fill_null(""), "NFKC"))
    parts = pc.extract_regex(distinct, _NUMBER)
    sign, inner_sign, digits, exponent, suffix = parts.flatten()
    scale = pa.array(_SCALES.values()).take(pc.index_in(suffix, pa.array(_SCALES)))
    negative = _matches(sign, "[-(−–]") | _matches(inner_sign, ".")
    factor = np.where(negative, -1, 1) * scale.to_numpy(zero_copy_only=False)
    by_point = factor * _value(digits, exponent, _WITH_POINT, ".")
    by_comma = factor * _value(digits, exponent, _WITH_COMMA, ",")
    scientific = _matches(exponent, ".")  # never grouped, so its one mark is the decimal mark
    either = np.where(np.isnan(by_point), by_comma, by_point)
    by_point[scientific] = by_comma[scientific] = either[scientific]

    if decimal:
        uses_comma = np.full(len(columns), decimal == ",")
    else:
        vote = np.isnan(by_point).astype(np.int8) - np.isnan(by_comma)
        own = vote[cells].sum(axis=1)
        whole_file = own.sum() + vote[others].sum()
        if whole_file == 0:
            doubtful = (np.abs(by_point - by_comma) > 0)[cells] & (own == 0)[:, None]
            unmarked = (by_point == by_comma)[cells]
            whole_file = _customary_mark(distinct, cells, doubtful, unmarked, separator)
        uses_comma = np.where(own == 0, whole_file, own) > 0
    values = np.where(uses_comma[:, None], by_comma[cells], by_point[cells])
    blank = pc.is_in(distinct, pa.array(list(BLANKS))).to_numpy(zero_copy_only=False)
    note = ""
    if (marked := np.flatnonzero((by_point != by_comma)[cells] & ~np.isnan(values))).size:
        example, value = distinct[cells.flat[marked[0]]].as_py(), values.flat[marked[0]]
        if "," in example or separator == ";" or uses_comma.any():
            note = f"Numbers such as {example!r} were read as {value:.12g}."
    return Numbers(values, np.isnan(values) & ~blank[cells], _matches(suffix, "%")[cells], note)


def _customary_mark(
    distinct: pa.Array, cells: np.ndarray, doubtful: Flags, unmarked: Flags, separator: str
) -> int:
    """1 for a comma, −1 for a point, in a file whose every mark has three digits after it.

    Where all of a column's numbers have the mark, it is a fixed format, and a wrong reading could
    change the scale alone. Beside whole numbers it could change the returns.
    """
    if not doubtful.any():
        return -1
    example = distinct[cells[doubtful][0]].as_py()
    is_fixed = not (doubtful.any(axis=1) & unmarked.any(axis=1)).any()
    if "." in example and (is_fixed or separator == ","):
        return -1
    if is_fixed and separator == ";":
        return 1
    raise InputError(
        f"Nothing shows whether the mark in {example!r} is for decimals or for thousands. "
        "Pass --decimal point or --decimal comma."
    )


def _value(digits: pa.Array, exponent: pa.Array, pattern: str, mark: str) -> Floats:
    bare = pc.replace_substring_regex(digits, rf"[^\d{mark}]", "")
    text = pc.binary_join_element_wise(pc.replace_substring(bare, ",", "."), exponent, "")
    valid = pc.if_else(pc.match_substring_regex(digits, pattern), text, None)
    values = valid.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def _matches(text: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)
