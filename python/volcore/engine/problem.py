"""The user's data and wishes, as a universe and a target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.readers.frames import Data, as_panel
from volcore.data.readers.inputs import read_inputs
from volcore.data.reading import warn
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.target import Target

HORIZONS = (1, 5, 21)
TRAIN_DAYS = 2500
MAX_HORIZON = 1000
_MIN_TRAIN_DAYS = 100
_RECENT, _GRACE_DAYS = 20, 7

ContestTarget = Literal["forward", "rolling"]


@dataclass(frozen=True)
class Problem:
    """`failures` has the reason for each series that cannot serve."""

    universe: Universe
    target: Target
    failures: Mapping[str, str]
    source: str

    @property
    def histories(self) -> Sequence[History]:
        return self.universe.histories

    def failing(self, failures: Mapping[str, str]) -> "Problem":
        return replace(self, failures={**self.failures, **failures})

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
            "inputs": self.universe.inputs,
        }


def pose(
    data: Data,
    kind: ContestTarget | None,
    horizons: int | Iterable[int],
    inputs: Any,
    train_days: int | None,
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
) -> Problem:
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
    per_series = outside is not None and set(outside.columns) <= set(panel.names)
    names = () if outside is None else _input_names(outside, per_series, panel.fields)

    histories, failures = [], dict(panel.rejected)
    for history in panel.histories():
        try:
            if outside is not None:
                own = outside.reindex(columns=[history.name]) if per_series else outside
                history = _with_inputs(history, own.set_axis(list(names), axis=1))
            if len(history) < target.window:
                raise InputError(f"It has {len(history)} days, and needs at least {target.window}.")
            if kind == "forward":
                daily_variance(history[:1], target.measure)
            histories.append(history)
        except InputError as error:
            failures[history.name] = str(error)
    require_any(histories, failures)
    return Problem(Universe(histories, names), target, failures, panel.source)


def require_any(results: Sequence[object], failures: Mapping[str, str]) -> None:
    """With no result at all, the first failure is the whole job's."""
    if not results:
        name, reason = next(iter(failures.items()))
        if len(failures) > 1:
            name += f" (the first of {len(failures)} series, which all fail)"
        raise InputError(f"{name}: {reason}")


def checked_horizons(horizons: int | Iterable[int]) -> tuple[int, ...]:
    days = list(horizons) if isinstance(horizons, Iterable) else [horizons]
    for day in days:
        if not isinstance(day, Integral) or day > MAX_HORIZON:
            raise InputError(f"Horizons must be whole numbers up to {MAX_HORIZON:,}, not {day}.")
    return tuple(sorted(set(map(int, days))))


def _input_names(inputs: pd.DataFrame, per_series: bool, taken: Iterable[str]) -> tuple[str, ...]:
    if per_series:
        return ("input",)
    return tuple(inputs.rename(columns={name: f"input {name}" for name in taken}).columns)


def _with_inputs(history: History, inputs: pd.DataFrame) -> History:
    """Each day takes an input's latest value.

    The history ends where an input does, if its next value is over a week late.
    """
    fields, rows = dict(history.fields), len(history)
    for name in inputs.columns:
        column = inputs[name].dropna()
        dates = column.index.to_numpy().astype("datetime64[D]")
        if (
            not (rows and len(dates))
            or dates[0] > history.dates[-1]
            or dates[-1] < history.dates[0]
        ):
            raise InputError(f"The input {name!r} has no value on its dates.")
        fields[name] = np.append(np.nan, column)[np.searchsorted(dates, history.dates, "right")]
        longest_step = np.diff(dates[-_RECENT:]).astype(int).max(initial=1)
        if (history.dates[-1] - dates[-1]).astype(int) > longest_step + _GRACE_DAYS:
            rows = min(rows, history.rows_through(dates[-1]))
            warn(f"The input {name!r} ends on {dates[-1]}, so later days are left out.")
    return replace(history, fields=fields)[:rows]
