import numpy as np
import pytest

from simulate import clustered_returns
from volcore.data.history import History
from volcore.models.log_variance import BiasCorrection, log_labels, log_variance
from volcore.models.target import Target

TARGET = Target(horizons=(1, 5))


def history(returns):
    return History(
        "X", np.datetime64("2001-01-01") + np.arange(len(returns), dtype="m8[D]"), returns
    )


def test_zero_returns_stay_finite_and_units_only_shift_the_logs():
    returns = clustered_returns(300)
    returns[:5] = returns[100:140] = 0
    series, labels = log_variance(history(returns)), log_labels(history(returns), TARGET)
    assert np.isfinite(series).all() and np.isfinite(labels[:-5]).all()
    assert log_variance(history(100 * returns)) == pytest.approx(series + np.log(1e4))
    np.testing.assert_allclose(log_labels(history(100 * returns), TARGET), labels + np.log(1e4))


def test_the_correction_undoes_the_bias_of_averaging_logs():
    steady = history(np.random.default_rng(0).normal(0, 0.2 / np.sqrt(252), 20_000))
    predicted = np.tile(np.nanmean(log_labels(steady, TARGET), axis=0), (len(steady), 1))
    assert np.exp(predicted[0, 0] / 2) < 0.17
    correction = BiasCorrection.fit(predicted, TARGET.outcomes(steady), TARGET.horizons)
    assert correction.volatility(predicted)[0] == pytest.approx(0.2, rel=0.01)


def test_a_series_that_never_moves_has_no_volatility():
    flat = history(np.zeros(50))
    predicted = np.tile(log_variance(flat)[:, None], 2)
    correction = BiasCorrection.fit(predicted, TARGET.outcomes(flat), TARGET.horizons)
    assert not correction.volatility(predicted).any()
