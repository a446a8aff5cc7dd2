"""Implied volatility and realised variance, on returns whose true volatility they reveal."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bar_markets import closes
from volcore.data.universe import Universe
from volcore.models.pretrained import shipped
from volcore.models.target import Target
from volcore.scoring.losses import qlike

TARGET, FIRST = Target("forward", (5,)), 300


@pytest.fixture(scope="module")
def market():
    """A history, and tomorrow's volatility: it rises with falls, and with news of its own."""
    shocks, news = np.random.default_rng(0).normal(size=(2, 2000))
    logs = pd.Series(2.2 * (news - shocks) / 2**0.5).ewm(alpha=0.04, adjust=False).mean()
    coming = 0.01 * np.exp(logs - logs.mean()).clip(0.3, 4).to_numpy()
    history = closes(shocks * np.append(0.01, coming[:-1]))
    return history, pd.Series(1.2 * 252**0.5 * coming, pd.DatetimeIndex(history.dates))


def forecasts(history, implied=None):
    model = shipped().read_panel(Universe([history], implied=implied))
    return model.fit(history, TARGET).forecast(history, FIRST).value[:, 0]


def loss(history, values):
    return np.nanmean(qlike(TARGET.outcomes(history)[FIRST:, 0] ** 2, values**2))


@pytest.mark.parametrize("column", ["X", "the market"])
def test_implied_volatility_helps_under_any_name(market, column):
    history, implied = market
    helped = forecasts(history, implied.to_frame(column))
    assert loss(history, helped) < 0.95 * loss(history, forecasts(history))


def test_another_series_implied_volatility_is_not_used(market):
    history, implied = market
    table = pd.DataFrame({"Y": implied, "Z": implied})
    np.testing.assert_array_equal(forecasts(history, table), forecasts(history))


def test_stale_quotes_lapse_within_days_and_later_ones_change_nothing(market):
    history, implied = market
    whole, cut = (forecasts(history, quotes.to_frame("X")) for quotes in (implied, implied[:1000]))
    np.testing.assert_array_equal(cut[: 1000 - FIRST], whole[: 1000 - FIRST])
    np.testing.assert_array_equal(cut[1005 - FIRST :], forecasts(history)[1005 - FIRST :])


def test_a_market_on_another_calendar_enters_a_day_late(market):
    history, implied = market
    abroad = history[np.arange(len(history)) % 30 > 0]
    spiked = implied * np.where(implied.index == abroad.dates[FIRST + 50], 1.5, 1)
    calm, hit = (forecasts(abroad, quotes.to_frame("market")) for quotes in (implied, spiked))
    np.testing.assert_array_equal(calm[:51], hit[:51])
    assert hit[51] > calm[51]


def test_unrelated_quotes_do_little_harm(market):
    history, implied = market
    unrelated = pd.DataFrame({"market": implied.to_numpy()[::-1]}, implied.index)
    assert loss(history, forecasts(history, unrelated)) < 1.08 * loss(history, forecasts(history))


def test_realised_variance_helps(market):
    history, implied = market
    noise = np.random.default_rng(1).lognormal(0, 0.3, len(history))
    realised = 0.5 * noise * implied.shift().to_numpy() ** 2 / 252
    measured = replace(history, fields={"realised_variance": realised})
    assert loss(history, forecasts(measured)) < 0.97 * loss(history, forecasts(history))
