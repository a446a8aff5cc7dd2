import numpy as np
import pytest

from volcore.scoring.losses import qlike
from volcore.scoring.significance import confidence_set, diebold_mariano, lags_for
from volcore.volatility import exponential_mean, rolling_mean


def equal_models(random, dates, horizon, models=4):
    """QLIKE of forecasts that err alike, and persistently, against overlapping outcomes."""
    outcome = rolling_mean(random.standard_normal(dates + horizon) ** 2, horizon)[horizon:]
    errors = exponential_mean(random.standard_normal((dates + 200, models)), 0.95)[200:]
    return qlike(outcome[:, None], np.exp(2 * errors))


@pytest.mark.parametrize(("dates", "horizon"), [(250, 1), (250, 21), (1500, 21)])
def test_equal_models_are_told_apart_at_the_nominal_rate(dates, horizon):
    random = np.random.default_rng(0)
    samples = [equal_models(random, dates, horizon) for _ in range(600)]
    pairs = [diebold_mariano(losses, 0, horizon)[1] for losses in samples]
    sets = [confidence_set(losses, horizon).min() for losses in samples[:200]]
    assert 0.025 < np.mean(np.less(pairs, 0.05)) < 0.08
    assert 0.05 < np.mean(np.less(sets, 0.1)) < 0.15


def test_diebold_mariano_is_statsmodels_hac_test_with_the_small_sample_terms():
    from scipy import stats
    from statsmodels.api import OLS

    losses, lags = equal_models(np.random.default_rng(1), 800, 21), lags_for(800, 21)
    difference = losses[:, 1] - losses[:, 0]
    fit = OLS(difference, np.ones(800)).fit(cov_type="HAC", cov_kwds={"maxlags": lags})
    share = (lags + 1) / 800
    t = fit.tvalues[0] * np.sqrt(1 - share + share**2 / 3)
    assert lags >= 20
    assert diebold_mariano(losses, 0, 21)[1] == pytest.approx(2 * stats.t.sf(abs(t), 1.5 / share))


def test_the_confidence_set_agrees_with_archs_bootstrap():
    from arch.bootstrap import MCS

    losses = np.random.default_rng(2).standard_normal((3000, 5)) + np.array(
        [0, 0.02, 0.04, 0.06, 0.3]
    )
    theirs = MCS(losses, 0.1, reps=1000, block_size=50, seed=0)
    theirs.compute()
    ours = confidence_set(losses, 1)
    assert ours == pytest.approx(theirs.pvalues["Pvalue"].sort_index().to_numpy(), abs=0.08)
    assert ours[-1] < 0.001


def test_with_two_models_the_tests_are_one():
    losses = equal_models(np.random.default_rng(3), 500, 5, models=2)
    assert confidence_set(losses, 5).min() == pytest.approx(
        diebold_mariano(losses, 0, 5)[1], abs=0.025
    )


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_scale_of_losses_does_not_matter(scale):
    losses = equal_models(np.random.default_rng(4), 500, 5)
    assert diebold_mariano(scale * losses, 0, 5) == pytest.approx(diebold_mariano(losses, 0, 5))
    assert confidence_set(scale * losses, 5) == pytest.approx(confidence_set(losses, 5), abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_identical_forecasts_tie():
    good, bad = (np.random.default_rng(5).standard_normal((400, 2)) + np.array([5, 6])).T
    losses = np.column_stack([good, good * (1 + 1e-15), bad, bad])
    assert diebold_mariano(losses, 0, 1)[:2].tolist() == [1, 1]
    assert confidence_set(losses, 1) == pytest.approx([1, 1, 0, 0])
    assert confidence_set(np.zeros((400, 2)), 1).tolist() == [1, 1]


def test_too_few_dates_give_no_test():
    losses = equal_models(np.random.default_rng(6), 100, 21)
    assert np.isnan([diebold_mariano(losses, 0, 21), confidence_set(losses, 21)]).all()
