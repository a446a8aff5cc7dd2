"""What volcore raises and warns."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the fix."""


class DataWarning(UserWarning):
    """The data can be used, but something in it looks wrong."""
