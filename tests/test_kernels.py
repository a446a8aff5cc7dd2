import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sparse_oracle
import volcore
from simulate import dated


@pytest.mark.parametrize("seed", range(12))
def test_kernel_matches_the_formula(seed):
    rng = np.random.default_rng(seed)
    columns, offset = rng.integers(1, 14), rng.choice([0, 1e6])
    x, y = (rng.normal(offset, 1, (rng.integers(1, 60), columns)) for _ in range(2))
    width = rng.uniform(0.3, 5)
    assert_allclose(volcore.gaussian_kernel(x, y, width), sparse_oracle.kernel(x, y, width), 1e-12)
    own = volcore.gaussian_kernel(np.asfortranarray(x), width=width)
    assert_allclose(own, sparse_oracle.kernel(x, x, width), 1e-12)
    assert_array_equal(own, own.T)
    assert_array_equal(own.diagonal(), 1)


def test_a_large_kernel_matches_too():
    x = np.random.default_rng(0).normal(size=(1100, 2))
    assert_allclose(volcore.gaussian_kernel(x), sparse_oracle.kernel(x, x, 1), 1e-12)


def test_far_entries_are_exactly_zero():
    assert_array_equal(volcore.gaussian_kernel([0.0, 10.0, 1e200]), np.eye(3))


def test_kernel_keeps_labels():
    x = pd.DataFrame([[0.0, 1.0], [2.0, 3.0]], index=["a", "b"])
    assert volcore.gaussian_kernel(x, width=2).loc["a", "b"] == pytest.approx(np.exp(-1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0], [np.nan]],), "Row 1"),
        (([[1.0]], [[1.0, 2.0]]), "1 columns, but y has 2"),
        (([[1.0]], None, 0), "width must be"),
        ((np.zeros(100_000),), "limit of 15,000"),
    ],
)
def test_bad_kernel_input_is_named(arguments, message):
    with pytest.raises(volcore.InputError, match=message):
        volcore.gaussian_kernel(*arguments)


def test_delay_vectors_end_at_their_own_row():
    assert_array_equal(volcore.delay_embed(np.arange(6), 3, 2), [[0, 2, 4], [1, 3, 5]])
    assert_array_equal(volcore.delay_embed(np.arange(6.0)[::2], 1), [[0], [2], [4]])
    series = dated(np.arange(6.0))
    frame = volcore.delay_embed(series, 3, 2)
    assert list(frame.columns) == ["lag_4", "lag_2", "lag_0"]
    assert frame["lag_0"].equals(series[4:])


def test_too_short_for_one_delay_vector():
    with pytest.raises(volcore.InputError, match="needs 10 values"):
        volcore.delay_embed(np.arange(9))
