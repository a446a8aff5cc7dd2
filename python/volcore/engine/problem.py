"""The user's data and wishes, as a universe and a target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from volcore.data.history import History
from volcore.data.outputs import paths_among
from volcore.data.panel import Panel
from volcore.data.readers.events import read_events
from volcore.data.readers.implied import implied_for, read_implied
from volcore.data.readers.inputs import read_inputs
from volcore.data.reading import Finding, Reading
from volcore.data.universe import Universe
from volcore.engine.outside import OutsideColumns
from volcore.errors import InputError
from volcore.models.measures import daily_variance
from volcore.models.protocol import PanelModel
from volcore.models.target import Target

HORIZONS = (1, 5, 21)
TRAIN_DAYS = 2500
MAX_HORIZON = 1000
_MIN_TRAIN_DAYS = 100

ContestTarget = Literal["forward", "rolling"]


@dataclass(frozen=True)
class Problem:
    """`failures` has the reason for each series that cannot serve."""

    universe: Universe
    target: Target
    failures: Mapping[str, str]
    source: str
    reading: Reading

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

    @property
    def is_trailing(self) -> bool:
        """Whether an outcome is a window of returns, some of which its origin may have seen."""
        return self.target.kind == "rolling" and self.histories[0].kind == "returns"

    def settings(self) -> dict[str, Any]:
        aim = vars(self.target).copy()
        return {
            "source": self.source,
            **self.reading.options,
            "target": aim.pop("kind"),
            **aim,
            "period": self.period,
            "inputs": self.universe.inputs,
            "events": len(self.universe.events),
            "implied": [] if self.universe.implied is None else list(self.universe.implied.columns),
            "alone": self.universe.alone,
        }


@dataclass(frozen=True)
class Knowledge:
    """What the user gives beside the data. `compare` describes each."""

    inputs: Any = None
    events: Any = None
    implied: Any = None
    alone: bool = False


def aim_at(
    panel: Panel,
    kind: ContestTarget | None,
    horizons: int | Iterable[int],
    measure: str | None = None,
    window: int | None = None,
    level: float = 0.9,
) -> Target:
    """What is None follows from the data."""
    has_returns = panel.kind != "volatility"
    has_variance = has_returns or measure or "realised_variance" in panel.fields
    kind = kind or ("forward" if has_variance else "rolling")
    measure = measure or ("returns" if has_returns or kind == "rolling" else "realised")
    if kind not in ("forward", "rolling"):
        raise InputError(f"The target must be 'forward' or 'rolling', not {kind!r}.")
    window = Target.window if window is None else window
    return Target(kind, checked_horizons(horizons), window, level, measure)


def pose(panel: Panel, target: Target, known: Knowledge, within_inputs: bool = False) -> Problem:
    """With `within_inputs`, a series ends where an outside input does."""
    findings, outside = [], None
    if known.inputs is not None:
        outside = OutsideColumns(read_inputs(known.inputs), panel.names, panel.fields)
        findings += [*outside.findings, *outside.lapses(panel.main.index.to_numpy("M8[D]")[-1])]
        Reading(findings=findings).warn()
    histories, failures = [], dict(panel.rejected)
    for history in panel.histories():
        try:
            if outside:
                history = outside.joined_to(history)
            if outside and within_inputs:
                history = history[: history.rows_through(outside.last_covered(history))]
            if len(history) < target.window:
                raise InputError(f"It has {len(history)} days, and needs at least {target.window}.")
            if target.kind == "forward":
                daily_variance(history[:1], target.measure)
            histories.append(history)
        except InputError as error:
            failures[history.name] = str(error)
    require_any(histories, failures)

    universe = Universe(histories, outside.names if outside else (), alone=known.alone)
    if known.events is not None:
        universe = replace(universe, events=read_events(known.events, panel.names))
    if known.implied is not None:
        implied = read_implied(known.implied)
        universe = replace(universe, implied=implied_for(implied, panel.names))
        findings += implied.reading.findings
    files = paths_among(known.inputs, known.events, known.implied)
    return Problem(
        universe, target, failures, panel.source, extended(panel.reading, findings, files)
    )


def extended(reading: Reading, findings: Iterable[Finding], files: Iterable[Path] = ()) -> Reading:
    """A copy, with what a workflow has found and read since."""
    return replace(reading, findings=[*reading.findings, *findings], files=[*reading.files, *files])


def require_training_days(train_days: int | None) -> None:
    if train_days is not None and train_days < _MIN_TRAIN_DAYS:
        raise InputError(f"Training needs at least {_MIN_TRAIN_DAYS} days, not {train_days}.")


def require_a_reader(universe: Universe, models: Iterable[PanelModel]) -> None:
    is_given = universe.implied is not None or len(universe.events)
    if is_given and not any(model.reads_panel for model in models):
        raise InputError(
            "Only pretrained reads --events and --implied, and it is not in this run. "
            "GARCH and HAR take implied volatility as --inputs."
        )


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
