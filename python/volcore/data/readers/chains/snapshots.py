"""What one day's downloads leave unsaid. Each function completes a table's columns, by role."""

import re
from typing import Any

import numpy as np
import pandas as pd

from volcore._core import black
from volcore.data.readers.tables import RawTable
from volcore.errors import InputError

Values = dict[str, Any]

_DAY = np.timedelta64(86_400, "s")
_DERIBIT_EXPIRY = np.timedelta64(8, "h")  # in UTC
_CBOE_OPEN = pd.Timedelta(hours=9, minutes=30)
_CBOE_STAMP = re.compile(r"Date: (\w+ \d\d?),? (\d{4})\D+(\d\d?:\d\d ?[AP]M)")
_CBOE_LAST = re.compile(r"Last: *(\d[\d,]*\.?\d*)")
_SHUT_SHARE = 0.9  # of Yahoo's quotes that are 0, outside trading hours


def from_cboe_title(table: RawTable, rows: int) -> Values:
    """The lines above a quote table give the underlying's price and the time of the download.

    The quotes are those of the last session that had opened by then.
    """
    title = " | ".join(cell for row in table.above for cell in row)
    if not (stamp := _CBOE_STAMP.search(title)):
        return {}
    import exchange_calendars

    try:
        day = (pd.Timestamp(" ".join(stamp.groups())) - _CBOE_OPEN).normalize()
    except ValueError:
        raise InputError(f"{stamp[0]!r} is not a date.") from None
    calendar = exchange_calendars.get_calendar("XNYS", day - pd.Timedelta(days=14), day)
    values: Values = {"date": np.full(rows, calendar.last_session.to_datetime64(), "M8[s]")}
    if last := _CBOE_LAST.search(title):
        values["underlying"] = np.full(rows, float(last[1].replace(",", "")))
    return values


def from_last_trades(values: Values) -> Values:
    """Yahoo dates only each contract's last trade. The latest of those dates the snapshot."""
    traded = values["last_trade"].astype("datetime64[D]")
    date = values.get("date", np.full(len(traded), np.fmax.reduce(traded), "M8[s]"))
    found = {"date": date}
    if "close" in values:
        found["close"] = np.where(traded >= date.astype("datetime64[D]"), values["close"], np.nan)
    if {"bid", "ask"} <= values.keys() and np.mean(values["ask"] == 0) >= _SHUT_SHARE:
        found |= {role: np.full(len(date), np.nan) for role in ("bid", "ask")}
    return found


def from_deribit(values: Values, in_coins: np.ndarray) -> Values:
    """Premiums in dollars, and the hour. Its `underlying` is each expiry's own forward."""
    if "underlying" not in values:
        raise InputError("Deribit's premiums are in coins, and need the column underlying_price.")
    worth = np.where(in_coins, values["underlying"], 1)
    found: Values = {
        role: values[role] * worth for role in ("bid", "ask", "close", "mark") if role in values
    }
    found["overhang"] = np.zeros(len(worth))
    expires = values["expiry"].astype("datetime64[D]") + _DERIBIT_EXPIRY
    moment = values.get("date")
    is_timed = moment is not None and (moment != moment.astype("datetime64[D]")).any()
    if not is_timed and {"mark", "mark_iv"} <= values.keys():
        marked = _moment_of_marks(values | found, expires)
        if moment is None or (moment == marked.astype("datetime64[D]")).all():
            moment, is_timed = np.full(len(expires), marked), not np.isnat(marked)
    if is_timed and moment is not None:
        hour = moment - moment.astype("datetime64[D]")
        found |= {"date": moment, "overhang": (_DERIBIT_EXPIRY - hour) / _DAY}
    return found


def _moment_of_marks(values: Values, expires: np.ndarray) -> np.datetime64:
    """A mark and its implied volatility together give the time that the contract has left."""
    count = len(expires)
    total, faults = np.empty(count), np.empty(count, np.uint8)
    terms = [np.ascontiguousarray(values[role]) for role in ("mark", "underlying", "strike")]
    is_call = np.asarray(values["type"].map(lambda name: name[:1] in "cC"), bool)
    black.implied_volatility(*terms, np.ones(count), is_call, out=total, faults=faults)  # type: ignore[call-arg, misc]
    with np.errstate(divide="ignore", invalid="ignore"):
        days = 365 * (100 * total / values["mark_iv"]) ** 2
    known = np.isfinite(days) & ~np.isnat(expires)
    if not known.any():
        return np.datetime64("NaT", "s")
    moments = expires[known] - days[known] * _DAY
    return np.sort(moments)[len(moments) // 2].astype("datetime64[s]")
