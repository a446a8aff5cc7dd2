"""What volcore raises and warns."""

MAX_DAYS = 100_000


def printable(text: str) -> str:
    """Users' text must not reach a terminal as control codes."""
    return text.translate({ord(c): repr(c)[1:-1] for c in set(text) if not c.isprintable()})


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the fix."""


class DataWarning(UserWarning):
    """The data can be used, but something in it looks wrong."""


def require_positive(name: str, value: float) -> None:
    if not 0 < value < float("inf"):
        raise InputError(f"{name} must be positive, not {value}.")


def require_days(name: str, count: int) -> None:
    """No span of days that a user sets is longer than four centuries of them."""
    if count > MAX_DAYS:
        raise InputError(f"{name} can be at most {MAX_DAYS:,}, not {count:,}.")
