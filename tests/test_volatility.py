import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import volcore
from simulate import prices
from volcore.volatility import rolling_mean

LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
}


def two_pass(values, window, statistic):
    result = np.full(values.shape, np.nan)
    if window <= len(values):
        result[window - 1 :] = statistic(sliding_window_view(values, window, axis=0))
    return result


def std(values, window):
    return volcore.rolling_volatility(values, window, periods_per_year=1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(12))
def test_matches_two_pass_sums_through_outliers_and_gaps(seed, layout):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.choice([0, 1e3]), 1, (rng.integers(1, 200), rng.integers(1, 20)))
    values[rng.random(values.shape) < 0.01] = np.nan
    values[rng.random(values.shape) < 0.01] = 1e9
    window = int(rng.integers(2, 40))
    laid_out = LAYOUTS[layout](values)
    expected = two_pass(values, window, lambda w: w.std(axis=-1, ddof=1))
    assert_allclose(std(laid_out, window), expected, rtol=1e-11)
    means = two_pass(values, window, lambda w: w.mean(axis=-1))
    assert_allclose(rolling_mean(laid_out, window), means, rtol=1e-11, atol=1e-13)


def test_an_outlier_is_forgotten():
    assert std([1e9, 0.01, 0.02, 0.03, 0.04], 3)[-1] == pytest.approx(0.01, abs=1e-12)


def test_has_no_absolute_cut_off():
    assert_array_equal(std([5.0, 0.1, 0.1, 0.1, 0.1], 3)[-2:], 0)
    assert std([1e-9, 2e-9, 3e-9], 3)[-1] == pytest.approx(1e-9, rel=1e-12)


def test_later_rows_change_no_bit():
    values = np.random.default_rng(0).normal(size=(100, 9))
    for rows in (21, 40, 42, 77):
        assert_array_equal(std(values[:rows], 21), std(values, 21)[:rows])


def test_pandas_keeps_its_labels_and_is_put_in_order():
    returns = volcore.log_returns(prices(60, name="A"))
    expected = returns.rolling(21).std() * np.sqrt(252)
    pd.testing.assert_series_equal(volcore.rolling_volatility(returns), expected)
    newest_first = volcore.rolling_volatility(returns[::-1].to_frame())
    pd.testing.assert_frame_equal(newest_first, expected.to_frame(), check_freq=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1.0, 2.0], 1), "at least 2"),
        (([1.0, 2.0], 2, 0), "Periods per year"),
        ((["a", "b"], 2), "numbers only"),
        ((np.zeros((2, 2, 2)), 2), "3 dimensions"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(volcore.InputError, match=message):
        volcore.rolling_volatility(*arguments)
