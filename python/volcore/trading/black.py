"""Black's formula for European options on a forward, undiscounted. Arguments broadcast."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volcore._core import black
from volcore.arrays import Floats
from volcore.errors import InputError

DAYS_PER_YEAR = 365

_REASONS = (  # in the order of the core's PriceFault
    "",
    "a term is missing or not positive",
    "the price is not above the intrinsic value",
    "the price is not below the most that the option can pay",
)


@dataclass(frozen=True)
class ImpliedVolatility:
    """`value` is NaN where a price has no implied volatility, and `reasons` says why."""

    value: Floats
    faults: NDArray[np.uint8]

    @property
    def reasons(self) -> NDArray[np.object_]:
        return np.array(_REASONS, dtype=object)[self.faults]


def black_price(
    volatility: ArrayLike,
    forward: ArrayLike,
    strike: ArrayLike,
    years: ArrayLike,
    is_call: ArrayLike = True,
) -> Floats:
    shape, columns = _flattened(volatility, forward, strike, years, is_call=is_call)
    prices = np.empty(shape)
    black.price(*columns, out=prices.reshape(-1))  # type: ignore[misc]
    return prices


def black_delta(
    volatility: ArrayLike,
    forward: ArrayLike,
    strike: ArrayLike,
    years: ArrayLike,
    is_call: ArrayLike = True,
) -> Floats:
    """The change in price per unit of the forward."""
    from scipy.special import ndtr

    shape, (volatility, forward, strike, years, is_call) = _flattened(
        volatility, forward, strike, years, is_call=is_call
    )
    side, total = np.where(is_call, 1, -1), volatility * np.sqrt(years)
    return (side * ndtr(side * (np.log(forward / strike) / total + total / 2))).reshape(shape)


def implied_volatility(
    price: ArrayLike,
    forward: ArrayLike,
    strike: ArrayLike,
    years: ArrayLike,
    is_call: ArrayLike = True,
) -> ImpliedVolatility:
    """The volatility at which `black_price` gives `price`. One bad quote affects no other."""
    shape, columns = _flattened(price, forward, strike, years, is_call=is_call)
    value, faults = np.empty(shape), np.empty(shape, np.uint8)
    black.implied_volatility(*columns, out=value.reshape(-1), faults=faults.reshape(-1))  # type: ignore[misc]
    return ImpliedVolatility(value, faults)


def parity_forward(call: Floats, put: Floats, strike: Floats) -> Floats:
    """The forward at which a call and a put of one strike have the same implied volatility."""
    return strike + call - put


def _flattened(*numbers: ArrayLike, is_call: ArrayLike) -> tuple[tuple[int, ...], list[Any]]:
    if np.asarray(is_call).dtype != bool:
        raise InputError("is_call must be True or False, or an array of them.")
    try:
        arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in numbers), is_call)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected numbers in arrays of one shape: {error}") from error
    return arrays[0].shape, [array.ravel() for array in arrays]
