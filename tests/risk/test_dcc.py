import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import volcore
from volcore.risk.covariance.dcc import DynamicCorrelation


def correlation(q):
    return q / np.sqrt(np.outer(np.diag(q), np.diag(q)))


def simulated(days, series, a=0.04, b=0.93):
    random = np.random.default_rng(series)
    q = target = 0.4 + 0.6 * np.eye(series)
    shocks = np.empty((days, series))
    for day in range(days):
        shocks[day] = z = np.linalg.cholesky(correlation(q)) @ random.standard_normal(series)
        q = (1 - a - b) * target + a * np.outer(z, z) + b * q
    return shocks


def plain_filter(shocks, target, a, b, groups):
    """The log likelihood of some groups of series, and the next day's correlation."""
    q, total = target, 0
    for z in shocks:
        for group in groups:
            total += multivariate_normal.logpdf(z[group], cov=correlation(q)[group, group])
        q = (1 - a - b) * target + a * np.outer(z, z) + b * q
    return total, correlation(q)


@pytest.mark.parametrize(("series", "composite"), [(2, False), (7, False), (19, False), (4, True)])
def test_it_is_a_maximum_of_the_plain_likelihood(series, composite):
    shocks = simulated(301, series)
    fit = DynamicCorrelation.fit(shocks, composite)
    groups = [slice(i, i + 2) for i in range(series - 1)] if composite else [slice(None)]
    best, tomorrow = plain_filter(shocks, fit.target, fit.a, fit.b, groups)
    assert fit.converged and fit.loglikelihood == pytest.approx(best, abs=1e-6)
    assert fit.after(shocks) == pytest.approx(tomorrow)
    for a, b in [(1.1 * fit.a, fit.b), (0.9 * fit.a, fit.b), (fit.a, 0.99 * fit.b)]:
        assert plain_filter(shocks, fit.target, a, b, groups)[0] < best


@pytest.mark.parametrize("composite", [False, True])
def test_planted_dynamics_are_recovered(composite):
    returns = pd.DataFrame(0.01 * simulated(4000, 8)).add_prefix("S")
    fit = volcore.fit_dcc(returns, "garch", "normal", composite=composite)
    assert fit.dynamics.a == pytest.approx(0.04, abs=0.006)
    assert fit.dynamics.b == pytest.approx(0.93, abs=0.012)
    far = fit.forecast(1000)
    assert list(far) == list(returns)
    assert far.to_numpy() == pytest.approx(252 * returns.cov().to_numpy(), abs=0.001)


def test_two_copies_of_one_series_fit_and_too_few_days_are_refused():
    shocks = simulated(300, 3)
    assert np.isfinite(volcore.fit_dcc(shocks[:, [0, 0, 1]]).forecast().to_numpy()).all()
    with pytest.raises(volcore.InputError, match="more days than series"):
        volcore.fit_dcc(shocks.T)
