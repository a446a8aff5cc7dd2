"""The library's small functions, beside the pandas, NumPy or SciPy that users would write."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import volcore

SHAPES = {"1,000 days": (1000, 1), "1,000 series × 5,000 days": (5000, 1000)}


def parkinson(bars):
    return np.sqrt(252 / np.log(16) * (np.log(bars["high"] / bars["low"]) ** 2).rolling(21).mean())


def black_call(volatility, forward):
    total = volatility * np.sqrt(0.25)
    d = np.log(forward / 100) / total + total / 2
    return forward * ndtr(d) - 100 * ndtr(d - total)


#: From the prices, their returns and their bars: volcore's call, then the peer's name and call.
FUNCTIONS = {
    "log_returns": (
        lambda prices, *_: volcore.log_returns(prices),
        "pandas",
        lambda prices, *_: np.log(prices).diff(),
    ),
    "rolling_volatility": (
        lambda _, returns, __: volcore.rolling_volatility(returns),
        "pandas",
        lambda _, returns, __: returns.rolling(21).std() * np.sqrt(252),
    ),
    "ewma_volatility": (
        lambda _, returns, __: volcore.ewma_volatility(returns),
        "pandas",
        lambda _, returns, __: np.sqrt(252 * (returns**2).ewm(alpha=0.06).mean()),
    ),
    "range_volatility": (
        lambda *data: volcore.range_volatility(data[2]),
        "pandas",
        lambda *data: parkinson(data[2]),
    ),
    "black_price": (
        lambda prices, *_: volcore.black_price(0.2, prices.to_numpy(), 100, 0.25),
        "NumPy and SciPy",
        lambda prices, *_: black_call(0.2, prices.to_numpy()),
    ),
}


@pytest.mark.parametrize("ours", [True, False], ids=["volcore", "peer"])
@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(measure, name, size, ours):
    moves = np.random.default_rng(0).normal(0, 0.01, SHAPES[size])
    prices = pd.DataFrame(100 * np.exp(moves.cumsum(0)), pd.bdate_range("2001", periods=len(moves)))
    bars = {"high": prices * (1.001 + np.abs(moves)), "low": prices * 0.995}
    data = prices, np.log(prices).diff(), bars
    own, peer, other = FUNCTIONS[name]
    call = own if ours else other
    result = measure(f"`{name}()`, {size}", "volcore" if ours else peer, lambda: call(*data))
    np.testing.assert_allclose(result, other(*data), atol=1e-9)
