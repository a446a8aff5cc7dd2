"""What volcore raises and warns."""


def printable(text: str) -> str:
    """Users' text must not reach a terminal as control codes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the fix."""


class DataWarning(UserWarning):
    """The data can be used, but something in it looks wrong."""
