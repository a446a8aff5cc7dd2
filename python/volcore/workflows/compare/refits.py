"""The days between a model's fits."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

from volcore.errors import InputError, require_days
from volcore.models import registry

#: For all models, by model, or both as text: "21,har=5".
RefitEvery = int | str | Mapping[str, int] | None

_OTHERS = ""


def refit_days(asked: RefitEvery, names: Collection[str]) -> dict[str, int]:
    """By model. One with outside inputs follows its plain twin, unless it is named itself."""
    given = _by_name(asked)
    for name in given.keys() - {_OTHERS, *names}:
        raise InputError(
            f"A refit interval is given for {name!r}, which is none of the models: "
            f"{', '.join(names)}."
        )
    twins = {registry.with_inputs(name): days for name, days in given.items()}
    return {
        name: given.get(name) or twins.get(name) or given.get(_OTHERS) or registry.refit_days(name)
        for name in names
    }


def as_text(asked: RefitEvery) -> str | None:
    """As `--refit-every` takes it."""
    parts = [f"{name}={days}".removeprefix("=") for name, days in _by_name(asked).items()]
    return ",".join(parts) or None


def _by_name(asked: RefitEvery) -> dict[str, int]:
    pairs: list[tuple[str, Any]]
    if isinstance(asked, str):
        parts = [part.rpartition("=") for part in asked.split(",")]
        pairs = [(name.strip(), _number(days)) for name, _, days in parts]
    elif isinstance(asked, Mapping):
        pairs = [(str(name), days) for name, days in asked.items()]
    else:
        pairs = [] if asked is None else [(_OTHERS, asked)]
    given: dict[str, int] = {}
    for name, days in pairs:
        if not (isinstance(days, Integral) and int(days) >= 1):
            raise InputError(
                f"Models can be refitted every 1 or more days, not {days!r}. "
                "Give a number, or one for each model, as in 63,har=5."
            )
        require_days("A refit interval", int(days))
        if given.setdefault(name, int(days)) != days:
            raise InputError(f"Two refit intervals are given for {name or 'all models'}.")
    return given


def _number(text: str) -> int | str:
    try:
        return int(text)
    except ValueError:
        return text
