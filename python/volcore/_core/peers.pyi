from collections.abc import Sequence

import numpy as np

from volcore.arrays import Floats, Integers

COLUMNS: int
RETURN: int
MOVE: int

def digest(
    series: Sequence[tuple[Integers, Floats]],
) -> tuple[int, int, np.ndarray, np.ndarray, np.ndarray]: ...
def view(
    dates: Integers,
    first_day: int,
    days: int,
    sums: np.ndarray,
    calendars: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]: ...
