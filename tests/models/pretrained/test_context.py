"""The compiled GARCH bank, seasons, peers' summaries and gauges against plain numpy."""

import numpy as np
import pandas as pd
import pytest

from bar_markets import closes
from simulate import clustered_returns
from volcore._core import context
from volcore.models.pretrained.horizons import HORIZONS

REACTIONS = np.tile([0.02, 0.04, 0.06, 0.07, 0.10, 0.11, 0.16, 0.15], 2)
PERSISTENCES = np.tile([0.995, 0.99, 0.995, 0.98, 0.99, 0.96, 0.98, 0.88], 2)
ASYMMETRIES = np.repeat([0, 0.85], 8)


def slow_bank(returns):
    """Each of the next 252 days' variance, by iterating every filter a day at a time."""
    variances, losses, long_run, count = np.ones(16), np.zeros(16), 0.0, 0.0
    batch = []
    for row, change in enumerate(returns):
        square = change**2
        if row >= 20:
            shock = min(square / long_run, 50 * (1 + variances[4]))
            batch.append(np.log(variances) / 2 + 3 * np.log1p(shock / 3 / variances))
            if row % 8 == 7:
                losses, batch = 0.992 * losses + sum(batch), []
            reactions = REACTIONS * (1 - np.sign(change) * ASYMMETRIES)
            variances = (
                1 - PERSISTENCES + (PERSISTENCES - REACTIONS) * variances + reactions * shock
            )
            square = shock * long_run
        count = 0.999 * count + 1
        long_run += (square - long_run) / count
    weights, days = np.exp(0.3 * (losses.min() - losses)), []
    for _ in range(252):
        days.append(long_run * np.average(variances, weights=weights))
        variances = 1 + PERSISTENCES * (variances - 1)
    return np.array(days)


def test_the_garch_bank_matches_its_slow_twin():
    returns, origins = clustered_returns(900), np.array([100, 899])
    returns[500] = -0.5
    _, found = context.describe_garch(returns, origins, np.full(2, 0.02), HORIZONS)
    for origin, runs in zip(origins, found, strict=True):
        days = np.split(slow_bank(returns[: origin + 1]), HORIZONS[:-1])
        np.testing.assert_allclose(runs * 0.02**2, list(map(np.mean, days)), rtol=2e-3)


def test_the_record_of_errors_spreads_where_volatility_wanders():
    rng = np.random.default_rng(0)
    steady = rng.normal(0, 0.01, 1500)
    restless = steady * np.repeat(rng.lognormal(0, 0.6, 100), 15)
    spreads = [
        context.describe_garch(returns, np.array([1499]), np.ones(1), HORIZONS)[0][0, [-3, -1]]
        for returns in (steady, restless)
    ]
    assert (spreads[1] > spreads[0] + 1).all()


@pytest.mark.parametrize(
    ("column", "is_stirred"),
    [
        (1, lambda days: days.day_of_week == 2),
        (2, lambda days: (days.day_of_week == 4) & (days.day <= 7)),
        (6, lambda days: days.month == 10),
    ],
    ids=["Wednesdays", "first Fridays", "Octobers"],
)
def test_a_planted_season_is_found_on_its_eve(column, is_stirred):
    days = pd.bdate_range("2015-01-01", periods=1600)
    moves = np.abs(np.random.default_rng(0).normal(size=1600)) * np.where(is_stirred(days), 3, 1)
    origins = np.arange(1300, 1599)
    numbers = days.to_numpy("datetime64[D]").view(np.int64)
    effects = context.describe_season(numbers, moves, origins)[:, column]
    is_eve = is_stirred(days)[origins + 1] & ~is_stirred(days)[origins]
    assert effects[is_eve].min() > np.median(effects) + 1.5


def test_the_peers_recent_moves_are_exponential_means_that_fade_when_they_stop():
    rng = np.random.default_rng(0)
    market, moves = rng.normal(size=400), rng.lognormal(size=400)
    columns = np.column_stack([np.full(400, 9), market, moves, np.zeros(400), np.ones(400)])
    columns[380:] = 0
    origins = np.array([200, 379, 382, 399])
    found = context.describe_peers(columns.astype(np.float32), 0.01 * market, origins)
    spans = (1, 2.5, 6, 15, 40, 120)
    means = np.array([pd.Series(moves).ewm(alpha=1 / span).mean()[origins[:2]] for span in spans])
    np.testing.assert_allclose(found[:2, 4:10], 2.5 * np.log(0.2 + means.T), atol=1e-5)
    np.testing.assert_allclose(found[:2, 1], 1, atol=0.1)  # it is the market itself
    np.testing.assert_allclose(found[2], 0.8**3 * found[1], atol=1e-6)
    assert not found[3].any()


def test_a_gauge_is_scaled_to_the_returns_and_loses_trust_with_age():
    returns = closes(clustered_returns(600)).returns
    sizes = pd.Series(np.random.default_rng(0).lognormal(-3, 0.2, 600))
    gauge = np.where(np.arange(600) < 590, sizes**2, np.nan)
    origins, levels = np.array([589, 591, 596]), np.full(3, 0.01)
    found = context.describe_gauge(gauge, returns, origins, levels)
    np.testing.assert_allclose(found[:, 0], [1, 0.49, 0], atol=1e-6)

    def mean(values, span):
        return pd.Series(values).ewm(alpha=1 / span).mean()[589]

    scale = 1.3 * mean(np.abs(returns), 300) / mean(sizes, 300)
    expected = [np.log(scale * mean(sizes, span) / 0.01) for span in (1, 2, 5, 20, 60)]
    np.testing.assert_allclose(found[0, 1:6], expected, atol=1e-5)


def test_origins_out_of_order_are_refused():
    with pytest.raises(ValueError, match="ascending"):
        context.describe_garch(np.ones(9), np.array([5, 2]), np.ones(2), HORIZONS)
