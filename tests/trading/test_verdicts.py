"""Markets in which the truth is known, and records that once got a false verdict."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import volcore
from option_markets import jumpy_chain, simulated_chain
from simulate import dated
from volcore.scoring.payoffs import block_means, block_test
from volcore.trading.performance import sharpe_ratio

SSE = "data/options/sse50etf_options_2015_2024.parquet"
TRADES = {"daily": {}, "held and hedged": {"days": 30, "hold": "expiry", "hedge": True}}


def calibration(markets, premium, trade, days=750):
    """For always selling: the share of markets called a profit, the share of intervals that hold
    the Sharpe ratio of all their days together, and the intervals' width over the ideal one's.
    """
    results = [
        volcore.backtest(
            options=jumpy_chain(days, seed, premium, dividends=0.04),
            strategies="always-sell",
            **TRADES[trade],
        )
        for seed in range(markets)
    ]
    scores, pooled = (
        pd.concat([getattr(r, name) for r in results]) for name in ("scores", "returns")
    )
    truth = (np.sqrt(252) * pooled.mean() / pooled.std()).item() if premium else 0
    lower, upper = scores["sharpe_lower"], scores["sharpe_upper"]
    profits = np.mean([result.verdict.startswith("Significant profit") for result in results])
    held = ((lower < truth) & (truth < upper)).mean()
    return profits, held, (upper - lower).mean() / (2 * 1.96 * scores["sharpe"].std())


@pytest.mark.parametrize("trade", TRADES)
def test_a_fair_market_with_jumps_and_dividends_shows_no_profit(trade):
    profits, held, width = calibration(25, 0, trade)
    assert profits <= 0.08 and held >= 0.88 and 0.8 < width < 1.7


@pytest.mark.parametrize("trade", TRADES)
def test_a_planted_premium_is_found(trade):
    profits, held, _ = calibration(10, 0.6, trade)
    assert profits >= 0.8 and held >= 0.8


def test_the_last_days_count_in_the_test_and_the_plot():
    daily = np.append(np.random.default_rng(0).normal(0.01, 0.01, 175), -2)
    assert block_test(daily[:160], 40).p_value < 0.01 < 0.5 < block_test(daily, 40).p_value
    assert block_means(daily, 40) @ [40, 40, 40, 56] == pytest.approx(daily.sum())


def test_a_loss_on_the_sse_chain_is_no_profit(shared):
    reading = {"start": "2019-05-01", "end": "2020-02-03"}
    result = volcore.backtest(options=shared / SSE, strategies="always-sell", reading=reading)
    assert result.equity.iloc[-1].item() < 0 and result.verdict.startswith("No profit")
    assert result.blocks.iloc[-1].item() < 0
    reading["end"] = "2020-01-23"  # nor was it one on the eve of the loss
    result = volcore.backtest(options=shared / SSE, strategies="always-sell", reading=reading)
    assert result.verdict.startswith("No profit")


def test_rare_large_losses_are_allowed_for():
    """A fair bet that wins a little on most days, and loses 0.7 twice a year."""
    rng = np.random.default_rng(0)
    records = rng.normal(0.7 / 125, 0.03, (1000, 400)) - 0.7 * (rng.random((1000, 400)) < 1 / 125)
    plain, wary = (
        np.mean([block_test(d, 40, loss).p_value < 0.05 for d in records]) for loss in (None, 0.7)
    )
    assert wary < 0.05 and plain > 0.08


def coin_flips(long, count=2000):
    """The share of coin-flipping strategies whose interval excludes 0, given the long returns."""
    sides = np.random.default_rng(0).choice([-1, 1], (count, len(long)))
    _, lower, upper = np.transpose(
        [sharpe_ratio(side * long, 252, 0.7 * side.mean()) for side in sides]
    )
    return np.mean((lower > 0) | (upper < 0))


def test_coin_flips_rarely_exclude_zero():
    long = np.random.default_rng(1).standard_t(4, 500) ** 2 / 50 - 0.04
    assert 0.025 < coin_flips(long) < 0.065


@pytest.mark.parametrize("years", [("2015", "2024"), ("2019", "2020")])
def test_coin_flips_on_the_sse_chain_rarely_exclude_zero(shared, years):
    long = volcore.backtest(options=shared / SSE, strategies="always-buy").returns["always-buy"]
    assert 0.025 < coin_flips(long[years[0] : years[1]].to_numpy()) < 0.065


def test_a_profit_from_the_bounce_of_last_trades_is_none():
    chain = simulated_chain(600)
    bounce = np.random.default_rng(0).choice([0.96, 1.04], len(chain))
    chain = chain.assign(close=chain["bid"] * bounce).drop(columns=["bid", "ask"])
    now, later = (volcore.backtest(options=chain, strategies="reverse", delay=d) for d in (0, 1))
    assert now.scores["p_corrected"].item() < 0.001
    assert now.verdict.startswith("No profit that survives a later fill")
    assert_allclose(
        now.scores[["sharpe_next_day", "p_next_day"]], later.scores[["sharpe", "p_corrected"]]
    )
    assert f"{later.scores['sharpe'].item():+.2f}" in now.summary()


def weekend_seller(prices, implied):
    days = implied.index
    calls = pd.DataFrame({"origin": days, "forecast": np.where(days.day_of_week == 4, -1, 1)})
    implied = volcore.as_panel(implied, kind="volatility")
    return volcore.backtest(prices, implied=implied, strategies=[], forecasts=calls)


def test_the_weekend_is_no_skill_on_modelled_prices():
    """The price moves on sessions alone, while a modelled straddle ages three days by Monday."""
    rng = np.random.default_rng(0)
    prices = dated(100 * np.exp(rng.normal(0, 0.2 / np.sqrt(252), 3000).cumsum()))
    result = weekend_seller(prices, dated(0.2 + rng.normal(0, 0.001, 3000)))
    assert (
        result.scores["mean_gross"].item() > 0.008 > 0.001 > abs(result.scores["mean_net"].item())
    )
    assert result.verdict.startswith("No timing skill")


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
def test_the_weekend_is_no_skill_on_the_vix(shared):
    prices = volcore.read_prices(shared / "data/indices/spx.csv")
    vix = volcore.read_prices(shared / "data/indices/vix.csv", kind="volatility").main.iloc[:, 0]
    assert weekend_seller(prices, vix).verdict.startswith("No timing skill")
