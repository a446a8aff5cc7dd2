"""Black's formula for European options on a forward, undiscounted.

Arguments broadcast. Any pandas ones must have the same labels, which the result then keeps.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volcore._core import black
from volcore.arrays import Floats
from volcore.errors import InputError

DAYS_PER_YEAR = 365

_PANDAS = pd.Series, pd.DataFrame
_REASONS = (  # in the order of the core's PriceFault
    "",
    "a term is missing or not positive",
    "the price is not above the intrinsic value",
    "the price is not below the most that the option can pay",
)


@dataclass(frozen=True)
class ImpliedVolatility:
    """`value` is NaN where a price has no implied volatility, and `reasons` says why."""

    value: Any
    faults: NDArray[np.uint8]

    @property
    def reasons(self) -> Any:
        return _labelled(np.array(_REASONS, dtype=object)[self.faults], self.value)


def black_price(volatility: Any, forward: Any, strike: Any, years: Any, is_call: Any = True) -> Any:
    arguments = _Arguments(volatility, forward, strike, years, is_call=is_call)
    prices = np.empty(arguments.size)
    black.price(*arguments.columns, out=prices)  # type: ignore[misc]
    return arguments.shaped(prices)


def black_delta(volatility: Any, forward: Any, strike: Any, years: Any, is_call: Any = True) -> Any:
    """The change in price per unit of the forward."""
    from scipy.special import ndtr

    arguments = _Arguments(volatility, forward, strike, years, is_call=is_call)
    volatility, forward, strike, years, is_call = arguments.columns
    with np.errstate(invalid="ignore", divide="ignore"):
        total = np.where(volatility >= 0, volatility, np.nan) * np.sqrt(years)
        distance = (np.log(forward) - np.log(strike)) / total + total / 2
    side = np.where(is_call, 1, -1)
    return arguments.shaped(side * ndtr(side * distance))


def implied_volatility(
    price: Any, forward: Any, strike: Any, years: Any, is_call: Any = True
) -> ImpliedVolatility:
    """The volatility at which `black_price` gives `price`. One bad quote affects no other."""
    arguments = _Arguments(price, forward, strike, years, is_call=is_call)
    value, faults = np.empty(arguments.size), np.empty(arguments.size, np.uint8)
    black.implied_volatility(*arguments.columns, out=value, faults=faults)  # type: ignore[misc]
    return ImpliedVolatility(arguments.shaped(value), faults.reshape(arguments.shape))


def straddle_price(volatility: Floats, forward: Floats, strike: Floats, years: Floats) -> Floats:
    return 2 * black_price(volatility, forward, strike, years) - (forward - strike)


def implied_by_pair(
    call: Floats, put: Floats, strike: Floats, years: Floats, growth: Floats | float
) -> tuple[Floats, Floats]:
    """The forward at which both legs have one implied volatility, and that volatility.

    `growth` is what 1 grows to by expiry.
    """
    forward = strike + growth * (call - put)
    cheaper = growth * np.minimum(call, put)
    return forward, implied_volatility(cheaper, forward, strike, years, call <= put).value


class _Arguments:
    """A formula's arguments as flat columns of one length, and the way back to their shape."""

    def __init__(self, *numbers: Any, is_call: Any) -> None:
        if np.asarray(is_call).dtype != bool:
            raise InputError("is_call must be True or False, or an array of them.")
        frames = [each for each in (*numbers, is_call) if isinstance(each, _PANDAS)]
        if any(not _same_labels(frames[0], other) for other in frames[1:]):
            raise InputError("The pandas arguments have different labels. Align them first.")
        try:
            arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in numbers), is_call)
        except (TypeError, ValueError) as error:
            raise InputError(f"Expected numbers in arrays of one shape: {error}") from error
        self.shape, self.size = arrays[0].shape, arrays[0].size
        self.columns: list[Any] = [array.ravel() for array in arrays]
        self._labels = frames[0] if frames else None

    def shaped(self, values: Floats) -> Any:
        return _labelled(values.reshape(self.shape), self._labels)


def _same_labels(first: Any, second: Any) -> bool:
    pairs = zip(first.axes, second.axes, strict=False)
    return first.ndim == second.ndim and all(one.equals(other) for one, other in pairs)


def _labelled(values: Any, like: Any) -> Any:
    fits = isinstance(like, _PANDAS) and like.shape == values.shape
    return type(like)(values, *like.axes) if fits else values
