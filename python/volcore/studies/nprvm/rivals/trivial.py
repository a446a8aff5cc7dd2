"""The NPRVM study's four trivial calls on the direction of volatility, from its daily changes."""

import numpy as np

from volcore.arrays import Floats


def signs(changes: Floats) -> Floats:
    """+1 for a rise, −1 otherwise, and NaN where the change is unknown."""
    return np.sign(changes) - (changes == 0)


TRIVIAL_RULES = {
    "always-sell": lambda changes: np.full(len(changes), -1.0),
    "always-buy": lambda changes: np.ones(len(changes)),
    "copy": signs,
    "reverse": lambda changes: -signs(changes),
}
