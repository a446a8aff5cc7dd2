import numpy as np

from volcore.arrays import Floats, Integers

GARCH: int
SEASON: int
PEERS: int
GAUGE: int
GAUGE_SPANS: int

def describe_garch(
    returns: Floats, origins: Integers, levels: Floats, horizons: Integers
) -> tuple[np.ndarray, np.ndarray]: ...
def describe_season(dates: Integers, moves: Floats, origins: Integers) -> np.ndarray: ...
def describe_peers(columns: np.ndarray, returns: Floats, origins: Integers) -> np.ndarray: ...
def describe_gauge(
    gauge: Floats, returns: Floats, origins: Integers, levels: Floats
) -> np.ndarray: ...
