import numpy as np

from volcore.arrays import Floats, Integers

MEMORY: int
RECENT: tuple[int, int]
SUMMARIES: int
ECHOES: tuple[int, int, int]

def describe(
    dates: Integers,
    returns: Floats,
    open: Floats,
    high: Floats,
    low: Floats,
    volume: Floats,
    origins: Integers,
    quarter_days: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Floats]: ...
