"""What volcore raises and warns."""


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
