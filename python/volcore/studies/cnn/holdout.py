"""Which series of a panel to test on, and so to keep from a pooled model's training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from volcore.data.history import History
from volcore.engine.schedule import Schedule
from volcore.errors import InputError

PAPER_STOCKS = ("FIS", "BBT", "REGN", "TMO", "ETR", "A", "DE", "KMB", "BAC", "IP")
_ONE_IN = 5


@dataclass(frozen=True)
class Holdout:
    """`unfit` gives the reason for each series that was asked for and cannot be tested."""

    tested: Sequence[History]
    others: Sequence[History]
    unfit: Mapping[str, str]


def hold_out(
    histories: Sequence[History], schedule: Schedule, names: Sequence[str] | None = None
) -> Holdout:
    """`names`; or else the CNN study's ten stocks; or else one series in five, up to ten."""
    by_name = {history.name: history for history in histories}
    reasons = {name: _unfit(history, schedule) for name, history in by_name.items()}
    if names is None:
        fit = [by_name[name] for name in sorted(by_name) if not reasons[name]]
        names = _usual(fit, len(histories), schedule) if fit else list(by_name)
    if unknown := [name for name in names if name not in by_name]:
        some = ", ".join(list(by_name)[:10]) + (", …" if len(by_name) > 10 else "")
        raise InputError(f"Cannot hold out {', '.join(unknown)}: the data has {some}.")
    if not names:
        raise InputError("Name at least one series to hold out.")
    tested = [by_name[name] for name in dict.fromkeys(names) if not reasons[name]]
    if not tested:
        raise InputError(f"No series can be tested. {names[0]}: {reasons[names[0]]}")
    return Holdout(
        tested,
        [history for history in histories if history.name not in names],
        {name: reasons[name] for name in names if reasons[name]},
    )


def _unfit(history: History, schedule: Schedule) -> str:
    split = schedule.cutoffs[0]
    if (before := history.rows_through(split)) < schedule.min_days:
        return f"It has {before} days up to the split on {split}, and needs {schedule.min_days}."
    if len(history) - before < 2:
        return f"It ends on {history.dates[-1]}, which leaves no test after the split on {split}."
    return ""


def _usual(fit: Sequence[History], total: int, schedule: Schedule) -> Sequence[str]:
    """Evenly through the alphabet, passing over series that end early in the test span."""
    test_days = {h.name: len(h) - h.rows_through(schedule.cutoffs[0]) for h in fit}
    if test_days.keys() >= set(PAPER_STOCKS) and total > len(PAPER_STOCKS):
        return PAPER_STOCKS
    most = max(test_days.values())
    lasting = [name for name, days in test_days.items() if 2 * days >= most]
    count = min(max(total // _ONE_IN, 1), len(PAPER_STOCKS), len(lasting))
    return [lasting[(2 * i + 1) * len(lasting) // (2 * count)] for i in range(count)]
