import numpy as np
from numpy.typing import NDArray

from volcore.arrays import Flags, Floats

def price(
    volatility: Floats, forward: Floats, strike: Floats, years: Floats, is_call: Flags, out: Floats
) -> None: ...
def implied_volatility(
    price: Floats,
    forward: Floats,
    strike: Floats,
    years: Floats,
    is_call: Flags,
    out: Floats,
    faults: NDArray[np.uint8],
) -> None: ...
