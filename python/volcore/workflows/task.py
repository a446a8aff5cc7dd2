"""What `compare` and `forecast` share: the user's data and wishes as histories and a target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from volcore.data.frames import as_panel
from volcore.data.history import History
from volcore.data.outside import read_inputs
from volcore.data.reading import warn
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.target import Target

HORIZONS = (1, 5, 21)
TRAIN_DAYS = 2500
MAX_HORIZON = 1000
_MIN_TRAIN_DAYS = 100
_RECENT, _DAY, _GRACE = 20, np.timedelta64(1, "D"), np.timedelta64(7, "D")

ContestTarget = Literal["forward", "rolling"]


@dataclass(frozen=True)
class Task:
    """`inputs` names the outside inputs among the histories' fields."""

    histories: list[History]
    target: Target
    inputs: tuple[str, ...]
    failures: Mapping[str, str]
    source: str

    @property
    def period(self) -> str:
        """The unit of the horizons."""
        periods = {h.period for h in self.histories if h.name not in self.failures}
        return periods.pop() if len(periods) == 1 else "row"

    def describe_target(self) -> str:
        if self.target.kind == "forward":
            measure = self.target.measure
            measured = "squared returns" if measure == "returns" else f"{measure} variance"
            return f"annualised volatility over the next {self.period}s, from {measured}"
        if self.histories[0].kind == "volatility":
            return f"the volatility series' own value, {self.period}s ahead"
        return f"annualised {self.target.window}-{self.period} trailing volatility"

    def settings(self) -> dict[str, Any]:
        aim = vars(self.target).copy()
        return {
            "source": self.source,
            "target": aim.pop("kind"),
            **aim,
            "period": self.period,
            "inputs": self.inputs,
        }


def set_task(
    data: Any,
    kind: ContestTarget | None,
    horizons: int | Iterable[int],
    inputs: Any,
    train_days: int | None,
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
) -> Task:
    """A series that cannot serve goes to `failures`."""
    if train_days is not None and train_days < _MIN_TRAIN_DAYS:
        raise InputError(f"Training needs at least {_MIN_TRAIN_DAYS} days, not {train_days}.")
    panel = as_panel(data)
    has_returns = panel.kind != "volatility"
    has_variance = has_returns or measure or "realised_variance" in panel.fields
    kind = kind or ("forward" if has_variance else "rolling")
    measure = measure or ("returns" if has_returns or kind == "rolling" else "realised")
    if kind not in ("forward", "rolling"):
        raise InputError(f"The target must be 'forward' or 'rolling', not {kind!r}.")
    window = Target.window if window is None else window
    target = Target(kind, checked_horizons(horizons), window, level, measure)
    outside = None if inputs is None else read_inputs(inputs)
    per_series = outside is not None and outside.columns.isin(panel.names).all()
    names = () if outside is None else ("input",) if per_series else tuple(outside.columns)
    names = tuple(f"input {name}" if name in panel.fields else name for name in names)

    histories, failures = [], dict(panel.rejected)
    for history in panel.histories():
        try:
            if outside is not None:
                own = outside.reindex(columns=[history.name]) if per_series else outside
                history = _with_inputs(history, own.set_axis(names, axis=1))
            if len(history) < target.window:
                raise InputError(f"It has {len(history)} days, and needs at least {target.window}.")
            if kind == "forward":
                daily_variance(history[:1], target.measure)
            histories.append(history)
        except InputError as error:
            failures[history.name] = str(error)
    require_any(histories, failures)
    return Task(histories, target, names, failures, panel.source)


def require_any(results: Sequence[object], failures: Mapping[str, str]) -> None:
    """With no result at all, the first failure is the whole job's."""
    if not results:
        name, reason = next(iter(failures.items()))
        others = f" (the first of {len(failures)} series, which all fail)" * (len(failures) > 1)
        raise InputError(f"{name}{others}: {reason}")


def checked_horizons(horizons: int | Iterable[int]) -> tuple[int, ...]:
    days = list(horizons) if isinstance(horizons, Iterable) else [horizons]
    for bad in (day for day in days if not isinstance(day, Integral) or day > MAX_HORIZON):
        raise InputError(f"Horizons must be whole numbers up to {MAX_HORIZON:,}, not {bad}.")
    return tuple(sorted(set(map(int, days))))


def _with_inputs(history: History, inputs: pd.DataFrame) -> History:
    """Each day takes an input's latest value.

    The history ends where an input does, if its next value is over a week late.
    """
    fields, rows = dict(history.fields), len(history)
    for name, column in inputs.items():
        column = column.dropna()
        dates = column.index.to_numpy().astype("datetime64[D]")
        if (
            not (rows and len(dates))
            or dates[0] > history.dates[-1]
            or dates[-1] < history.dates[0]
        ):
            raise InputError(f"The input {name!r} has no value on its dates.")
        fields[name] = np.append(np.nan, column)[np.searchsorted(dates, history.dates, "right")]
        if history.dates[-1] > dates[-1] + np.diff(dates[-_RECENT:]).max(initial=_DAY) + _GRACE:
            rows = min(rows, history.rows_through(dates[-1]))
            warn(f"The input {name!r} ends on {dates[-1]}, so later days are left out.")
    return replace(history, fields=fields)[:rows]
