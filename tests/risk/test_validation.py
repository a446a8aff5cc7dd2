import numpy as np
import pandas as pd
import pytest
from scipy import stats

from volcore.risk.breaches import tested_rows as rows_to_test
from volcore.risk.shortfall import acerbi_szekely, pooled_test
from volcore.risk.validation import backtests


def test_the_shortfall_test_has_acerbi_and_szekelys_threshold():
    """They give −0.70 as the 5% point of Z₂ on 250 days at 97.5%, for all but the fattest tails."""
    statistic, p_value = acerbi_szekely(np.array([1.7 * 6.25]), 250, 0.025)
    assert statistic == pytest.approx(-0.7) and p_value == pytest.approx(0.05, abs=0.015)


def graded(losses, level=0.975):
    """Series × day losses, against the figures of a standard normal."""
    var = stats.norm.ppf(level)
    table = pd.DataFrame({"series": np.arange(len(losses)).repeat(losses.shape[1])})
    table = table.assign(loss=losses.ravel(), var=var, es=stats.norm.pdf(var) / (1 - level))
    return backtests(rows_to_test(table.assign(level=level, horizon=1, status="ok")))


def test_a_sound_model_seldom_fails_and_a_low_one_does():
    losses = np.random.default_rng(0).standard_normal((600, 1000))
    sound, low, high = (graded(scale * losses) for scale in (1, 1.25, 0.7))
    assert 0.02 < (sound["es_p"] < 0.05).mean() < 0.07
    assert (sound["grade"] == "fail").mean() < 0.03
    assert (low["grade"] == "fail").mean() > 0.95
    assert (high["grade"] == "fail").mean() < 0.02
    assert high["objections"].str.contains("too few").all()


def test_only_the_shortfall_test_sees_losses_that_are_rare_enough_but_too_large():
    losses = np.random.default_rng(1).standard_normal((100, 1000))
    tests = graded(np.where(losses > stats.norm.ppf(0.975), 2 * losses, losses))
    assert (tests["es_p"] < 0.05).mean() > 0.9 and (tests["kupiec_p"] < 0.05).mean() < 0.1


def test_the_pooled_test_keeps_its_size_on_related_series_and_has_power():
    random, rejections = np.random.default_rng(0), []
    for _ in range(200):
        days = 0.6 * random.standard_normal((1010, 1)) + 0.8 * random.standard_normal((1010, 30))
        sums = (days.cumsum(axis=0)[10:] - days.cumsum(axis=0)[:-10]) / np.sqrt(10)
        shares = [(scale * sums > 2.326).mean(axis=1) for scale in (1, 1.4)]
        rejections.append([pooled_test(each, 10, 0.01) < 0.05 for each in shares])
    size, power = np.mean(rejections, axis=0)
    assert size <= 0.05 and power > 0.9
