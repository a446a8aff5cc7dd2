"""A frozen price says nothing about volatility, so models and estimators pass over a halt."""

import numpy as np

from volcore.arrays import Flags, Integers
from volcore.data.history import History, Mark


def marked(history: History, mark: Mark) -> Flags:
    return (history.marks & mark.value) > 0


def is_hidden(history: History) -> Flags:
    """The halted rows, once the series has moved. One that never has is a constant."""
    halted = marked(history, Mark.HALTED)
    if not halted.any():
        return halted
    return halted & np.maximum.accumulate(history.values != history.values[0])


def traded(history: History) -> History:
    if not history.marks.any():
        return history
    hidden = is_hidden(history)
    return history[~hidden] if hidden.any() else history  # type: ignore[index]


def traded_rows(history: History) -> Integers:
    """For each row, the latest row of `traded(history)`."""
    return np.cumsum(~is_hidden(history)) - 1
