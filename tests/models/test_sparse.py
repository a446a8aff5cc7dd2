import _thread
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import sparse_oracle
import volcore
from volcore import NPRVM, RVM
from volcore._core import sparse

both = pytest.mark.parametrize("estimator", [NPRVM, RVM])
GRID = np.linspace(-10, 10, 1000)[:, None]


def sinc(x):
    return np.sinc(x[:, 0] / np.pi)


def noisy_sinc(seed, points=100):
    x = np.linspace(-10, 10, points)[:, None]
    return x, sinc(x) + np.random.default_rng(seed).normal(0, 0.1, points)


def standardised_problem(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rng.integers(20, 120), rng.integers(1, 5)))
    y = np.sin(2 * x[:, 0]) + rng.normal(0, 0.3, len(x))
    return x, (y - y.mean()) / y.std()


@parametrize_with_checks([NPRVM(), NPRVM(gamma=1.0), RVM()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("cut", "gamma"), [(1e4, None), (0.5, None), (100, 2.0)])
@pytest.mark.parametrize("seed", range(8))
def test_em_matches_the_oracle(seed, cut, gamma):
    x, y = standardised_problem(seed)
    K = sparse_oracle.kernel(x, x, 1.2)
    kept, weights, noise, covariance = sparse_oracle.em(K, y, cut, gamma)
    model = NPRVM(1.2, cut, gamma).fit(x, y)
    assert_array_equal(model.relevance_, kept)
    assert_allclose(model.dual_coef_, weights, rtol=1e-6)
    doubt = np.einsum("ij,jk,ik->i", K[:, kept], covariance, K[:, kept])
    if len(kept):
        expected = np.sqrt(noise + doubt + np.exp(-K.sum(axis=1)))
        assert_allclose(model.predict(x, return_std=True)[1], expected, rtol=5e-3)


def test_em_matches_the_oracle_on_a_matrix_walked_in_bands():
    x, y = noisy_sinc(0, points=1100)
    y = (y - y.mean()) / y.std()
    kept, weights, *_ = sparse_oracle.em(sparse_oracle.kernel(x, x, 1.0), y, 100)
    model = NPRVM(1.0, 100).fit(x, y)
    assert_array_equal(model.relevance_, kept)
    assert_allclose(model.dual_coef_, weights, rtol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_rvm_ends_at_a_maximum_of_the_evidence(seed):
    x, y = standardised_problem(seed)
    K = sparse_oracle.kernel(x, x, 1.2)
    fit = sparse.fit_rvm(x, y, 1.2, 1e-6, 100_000)
    kept, alphas, noise = np.array(fit.kept), fit.precisions, fit.noise_variance
    design = K[:, kept]
    posterior_mean = np.linalg.solve(design.T @ design + noise * np.diag(alphas), design.T @ y)
    assert_allclose(fit.weights, posterior_mean, rtol=1e-6)

    rivals = [(kept, alphas, noise * factor) for factor in (0.9, 1.1)]
    for bump in np.eye(len(kept)):
        rivals += [(kept, alphas * factor**bump, noise) for factor in (0.7, 1.4, 1e12)]
    for new in np.setdiff1d(np.arange(len(y)), kept):
        rivals += [(np.append(kept, new), np.append(alphas, a), noise) for a in (1, 30, 1000)]
    best_rival = max(sparse_oracle.log_evidence(K, y, *rival) for rival in rivals)
    assert best_rival < sparse_oracle.log_evidence(K, y, kept, alphas, noise) + 1e-4


@both
@pytest.mark.parametrize("width", [np.sqrt(8), None])
def test_noisy_sinc(estimator, width):
    models = [estimator(width).fit(*noisy_sinc(seed)) for seed in range(50)]
    errors = [np.sqrt(np.mean((model.predict(GRID) - sinc(GRID)) ** 2)) for model in models]
    assert np.mean(errors) <= 0.037
    assert np.mean([len(model.relevance_) for model in models]) <= 8


@both
def test_a_planted_solution_is_recovered(estimator):
    rng = np.random.default_rng(0)
    x = rng.uniform(-4, 4, (200, 3))
    planted = [3, 50, 170]
    signal = sparse_oracle.kernel(x, x[planted], 1.0)
    weights = np.cross(signal.mean(axis=0), [1, -1, 0.5])  # so that the targets' mean is zero
    weights /= np.abs(weights).min()
    model = estimator(1.0).fit(x, signal @ weights + rng.normal(0, 1e-3, 200))
    large = np.abs(model.dual_coef_) > 0.05
    assert list(model.relevance_[large]) == planted
    assert_allclose(model.dual_coef_[large], weights, atol=0.02)


@both
def test_units_change_nothing(estimator):
    x, y = standardised_problem(2)
    units = np.logspace(-6, 6, x.shape[1])
    model, rescaled = estimator().fit(x, y), estimator().fit(x * units + units, 1e-7 * y + 1)
    assert_array_equal(rescaled.relevance_, model.relevance_)
    mean, std = rescaled.predict(x * units + units, return_std=True)
    assert_allclose([(mean - 1) * 1e7, std * 1e7], model.predict(x, return_std=True), atol=1e-5)


@both
def test_intervals_cover_and_widen_where_there_is_no_data(estimator):
    model = estimator().fit(*noisy_sinc(0, points=400))
    mean, std = model.predict(GRID, return_std=True)
    fresh = sinc(GRID) + np.random.default_rng(1).normal(0, 0.1, len(GRID))
    assert 0.92 < np.mean(np.abs(fresh - mean) < 1.96 * std) < 0.98
    assert model.predict([[40.0]], return_std=True)[1][0] > 3 * std.mean()


@both
def test_a_constant_comes_back(estimator):
    model = estimator().fit(np.arange(30.0)[:, None], np.full(30, 0.1))
    assert_array_equal(model.predict([[3.0], [99.0]], return_std=True), [[0.1, 0.1], [0, 0]])


@both
def test_noiseless_and_repeated_points_are_fitted(estimator):
    x = np.repeat(np.linspace(-10, 10, 60), 3)[:, None]
    assert_allclose(estimator().fit(x, sinc(x)).predict(GRID), sinc(GRID), atol=0.02)


@both
def test_labels_are_kept_and_a_model_pickles(estimator):
    x, y = noisy_sinc(0)
    frame = pd.DataFrame(x, pd.bdate_range("2020-01-01", periods=len(x)), ["x"])
    model = estimator().fit(frame, y)
    assert model.predict(frame).index.equals(frame.index)
    assert pickle.loads(pickle.dumps(model)).predict(frame).equals(model.predict(frame))


@both
def test_stopping_early_is_reported(estimator):
    with pytest.warns(ConvergenceWarning):
        estimator(max_iter=2).fit(*noisy_sinc(0))


@both
def test_a_fit_too_large_for_memory_is_refused(estimator):
    with pytest.raises(volcore.InputError, match="limit is 15,000 points"):
        estimator().fit(np.zeros((200_000, 1)), np.zeros(200_000))


def test_ctrl_c_stops_a_fit_that_would_not_end(request):
    # A shell's background job ignores Ctrl-C, and this test would then never end.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    x, y = noisy_sinc(0)
    threading.Timer(0.05, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        sparse.fit_nprvm(x, y, 2.0, 1e4, None, tolerance=0.0, max_iterations=2**31 - 1)
