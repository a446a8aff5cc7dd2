"""What someone must look at today, the gravest kind first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Floats
from volcore.data.history import History
from volcore.data.readers.tables import naming, open_table
from volcore.data.reading import Finding
from volcore.engine.statuses import CHECK, row_statuses
from volcore.engine.table import Block
from volcore.errors import InputError
from volcore.risk.breaches import is_breach
from volcore.wording import span

KINDS = ("left out", "breach", "revised", "stale", "doubtful", "repaired", "fallback", "jump")
KEPT_RETURNS = "kept_returns"  # the table by which the next night sees a revision
_KEPT_DAYS = 250
_REVISED = 0.001  # a smaller change in a return may be the rounding of adjusted prices
_JUMP = 1.5
_RECENT = np.timedelta64(4, "D")  # a misprint is mended only once the next rows undo it


class Notice(NamedTuple):
    kind: str
    series: str
    date: np.datetime64
    detail: str


def exception_table(notices: Iterable[Notice], values: pd.Series) -> pd.DataFrame:
    """Within a kind, the book itself comes first, and then the largest position."""
    table = pd.DataFrame(list(notices), columns=list(Notice._fields))
    table = table.astype({"kind": str, "series": str, "date": "datetime64[s]", "detail": str})
    table.insert(3, "value", table["series"].map(values).astype(float))
    order = np.lexsort([-table["value"].abs().fillna(np.inf), table["kind"].map(KINDS.index)])
    return table.iloc[order].reset_index(drop=True)


def left_out(reasons: Mapping[str, str], tonight: np.datetime64) -> Iterator[Notice]:
    for name, reason in reasons.items():
        yield Notice("left out", name, tonight, f"It is not in the totals. {reason}")


def breaches(name: str, dates: Dates, losses: Floats, limits: Floats) -> Iterator[Notice]:
    """`limits` holds the value at risk of the night before each date."""
    for row in np.flatnonzero(is_breach(losses, limits) & (limits > 0)):
        detail = f"It lost {losses[row] / limits[row]:.2f} times the VaR of the night before."
        yield Notice("breach", name, dates[row], detail)


def position_breaches(
    block: Block, value: float, limits: Floats, since: np.datetime64
) -> Iterator[Notice]:
    """After `since`, from each origin's 1-day VaR of a position of 1. Unscored days count too."""
    history = block.history
    rows = np.arange(max(history.rows_through(since), block.first + 1), len(history))
    losses = -np.sign(value) * np.expm1(history.moves[rows])
    return breaches(history.name, history.dates[rows], losses, limits[rows - 1 - block.first])


def of_series(
    block: Block, tonight: np.datetime64, doubts: Sequence[Finding], failure: str | None
) -> Iterator[Notice]:
    """`doubts` are the findings on this series, and `failure` is why its last fit failed."""
    name, last = block.history.name, block.history.dates[-1]
    if days := int(np.busday_count(last + 1, tonight + 1)):
        detail = f"It has had no price for {span(days, 'weekday')}, and keeps its last forecast."
        yield Notice("stale", name, last, detail)
    if row_statuses(block.history)[-1] == CHECK:
        dated = [(doubt.date, doubt.detail) for doubt in doubts if doubt.date is not None]
        date, detail = max(dated, default=(last, "its price is halted or in doubt"))
        yield Notice("doubtful", name, date, f"{detail[0].upper()}{detail[1:]}.")
    for doubt in doubts:
        if doubt.action != "doubted" and doubt.date is not None and doubt.date >= last - _RECENT:
            yield Notice(
                "repaired", name, doubt.date, f"{doubt.kind.capitalize()}: {doubt.detail}."
            )
    if failure:
        yield Notice("fallback", name, last, f"Its recent volatility stands in. {failure}")
    elif last == tonight and len(block.status) > 1:
        before, now = block.forecast.value[-2:, 0]
        if max(before, now) > _JUMP * min(before, now):
            yield Notice("jump", name, last, f"Its volatility went from {before:.1%} to {now:.1%}.")


def kept_returns(histories: Sequence[History]) -> pd.DataFrame:
    kept = [history[-_KEPT_DAYS:] for history in histories]
    names = pd.Categorical([history.name for history in kept]).repeat(list(map(len, kept)))
    dates = np.concatenate([history.dates for history in kept], dtype="datetime64[s]")
    returns = np.concatenate([history.returns for history in kept])
    return pd.DataFrame({"series": names, "date": dates, "return": returns})


def read_kept_returns(folder: str | Path) -> pd.DataFrame:
    files = sorted(Path(folder).expanduser().glob(f"{KEPT_RETURNS}.*"))
    if not files:
        raise InputError(f"{folder} is no earlier run's folder: it has no table {KEPT_RETURNS}.")
    with naming(file := files[0]):
        table = open_table(file)
        if table.above != [["series", "date", "return"]]:
            raise InputError("It is not as `volcore risk` wrote it.")
        columns = table.read(labels=[0], dates=[1], numbers=[2])
    return pd.DataFrame({"series": columns[0], "date": columns[1], "return": columns[2]})


def revisions(earlier: pd.DataFrame, histories: Sequence[History]) -> Iterator[Notice]:
    """Returns are compared, and not prices, since each dividend rescales all adjusted prices."""
    groups = dict(iter(earlier.groupby("series", observed=True)))
    for history in histories:
        if history.name not in groups:
            continue
        rows = groups[history.name]
        dates, before = rows["date"].to_numpy("datetime64[D]"), rows["return"].to_numpy()
        at = np.searchsorted(history.dates, dates).clip(max=len(history) - 1)
        now = np.where(history.dates[at] == dates, history.returns[at], np.nan)
        changes = np.nan_to_num(np.abs(now - before), nan=1) * (dates >= history.dates[0])
        if count := int(np.sum(changes > _REVISED)):
            worst = changes.argmax()
            is_now = "gone" if np.isnan(now[worst]) else f"{np.expm1(now[worst]):+.2%}"
            detail = f"That day's return was {np.expm1(before[worst]):+.2%}, and is now {is_now}."
            more = f" {count} days have changed." if count > 1 else ""
            yield Notice("revised", history.name, dates[worst], detail + more)
