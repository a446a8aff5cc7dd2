"""Small chains whose every row can be worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import volcore
from option_markets import chain_of, simulated_chain, straddle_rows as rows

D1, D2, D3, D4 = "2020-01-06", "2020-01-07", "2020-01-08", "2020-01-09"


def run(*straddles, strategy="always-sell", **settings):
    return volcore.backtest(options=chain_of(*straddles), strategies=strategy, **settings)


def test_the_straddle_is_next_months_nearest_with_both_legs():
    day = [
        rows(D1, 1, 1, expiry="2020-01-17"),
        rows(D1, 5, 5, expiry="2020-03-20"),
        rows(D1, 3, 3)[:1],
        rows(D1, 2, 4, strike=102.2),
        rows(D1, 4, 2, strike=97.8),
    ]
    trade = run(*day, rows(D2, 5, 2.5, strike=97.8), rows(D2, 3, 3)).trades.iloc[0]
    assert (trade["expiry"], trade["strike"]) == (pd.Timestamp("2020-02-21"), 97.8)
    assert (trade["entry"], trade["exit"], trade["gross"]) == (6, 7.5, -0.25)


def test_the_picks_match_a_plain_search_on_a_chain_with_holes():
    chain = simulated_chain(120, spread=0.02).sample(frac=0.55, random_state=0)
    pairs = chain.pivot(
        index=["date", "expiry", "strike", "underlying"], columns="type", values="bid"
    )
    pairs = (pairs.dropna().sum(axis=1) / 0.99).rename("mid").reset_index()
    trades = volcore.backtest(options=chain, strategies="always-buy").trades
    assert {"ok", "estimated: closed at a later quote"} < set(trades["status"])
    for trade in trades.itertuples():
        day = pairs[(pairs["date"] == trade.date) & (pairs["expiry"].dt.month != trade.date.month)]
        best = day.loc[(day["strike"] - day["underlying"]).abs().idxmin()]
        assert (trade.expiry, trade.strike) == (best["expiry"], best["strike"])
        same = pairs[(pairs["expiry"] == trade.expiry) & (pairs["strike"] == trade.strike)]
        for later in same[(same["date"] > trade.date) & (trade.position != 0)][:1].itertuples():
            assert (trade.exit_date, trade.exit) == (later.date, pytest.approx(later.mid))


def test_an_adjusted_root_is_another_contract():
    odd = [rows(day, 9, 9, strike=k, root="XYZ1") for day in (D1, D2) for k in (100, 105)]
    plain = [rows(D1, 1, 5, strike=105, root="XYZ"), rows(D2, 1, 6, strike=105, root="XYZ")]
    assert run(*odd, *plain).trades.loc[0, ["entry", "exit"]].tolist() == [6, 7]
    with pytest.raises(volcore.InputError, match="two different quotes"):
        run(rows(D1, 3, 3), rows(D1, 4, 3), rows(D2, 3, 3))


def test_costs_fall_on_what_is_traded():
    days = [rows(D1, (1.9, 2.1), (1.9, 2.1)), rows(D2, (2.3, 2.7), (2.4, 2.6))]
    days += [rows(D3, (3.5, 4.5), 2, underlying=105), rows(D3, 2, 2, strike=105, underlying=105)]
    held = run(*days, cost=0.01).trades
    # Sell 1/4, buy back 1/4 − 1/5 of the same contract, then close 1/5 of it.
    assert_allclose(held["cost"][:2], [(0.2 + 0.04) / 4 + (0.3 + 0.05) / 20, (0.5 + 0.06) / 5])
    daily = run(*days, cost=0.01, round_trip=True).trades
    assert_allclose(daily["cost"][:2], [(0.24 + 0.35) / 4, (0.35 + 0.56) / 5])
    assert_allclose(daily["net"][:2], [-0.25 - 0.59 / 4, -0.2 - 0.91 / 5])


def test_a_reversal_pays_to_close_and_to_open():
    calls = pd.DataFrame({"origin": [D1, D2], "forecast": [1, -1]})
    result = run(
        *(rows(day, 2, 2) for day in (D1, D2, D3)), strategy=[], forecasts=calls, cost=0.01
    )
    assert list(result.trades["position"]) == [1, -1, 0]
    assert_allclose(result.trades["cost"], [0.02, 0.02, 0])
    assert result.trades["status"].iloc[-1] == "skipped: no forecast"


def test_a_missing_exit_quote_does_not_erase_a_loss():
    far = {"strike": 110, "underlying": 110}
    result = run(
        rows(D1, 2, 2),
        rows(D2, 3, 3, **far),
        rows(D3, 11, 1, underlying=110),
        rows(D3, 3, 3, **far),
    )
    trade = result.trades.iloc[0]
    assert (trade["exit_date"], trade["net"]) == (pd.Timestamp(D3), -2)
    assert trade["status"] == "estimated: closed at a later quote"
    counts = result.scores.loc["always-sell", ["entries", "closed", "estimated", "open"]]
    assert counts.tolist() == [2, 0, 1, 1]
    assert result.trades["status"][1] == "skipped: a trade is still open"
    assert list(result.ledger["status"]) == ["modelled", "ok"]
    assert list(result.equity.index) == list(pd.to_datetime([D2, D3]))
    assert result.equity["always-sell"].tolist() == pytest.approx([-1.53, -2], abs=0.02)


def test_a_saturday_expiry_is_settled_on_its_friday():
    march = {"expiry": "2012-03-17"}
    trade = run(
        rows("2012-01-31", 2, 2, expiry="2012-02-18"),
        rows("2012-02-16", 3, 3, underlying=104, **march),
        rows("2012-02-17", 3, 3, underlying=106, **march),
        rows("2012-02-21", 21, 1, underlying=120, **march),
        cost=0.01,
    ).trades.iloc[0]
    assert (trade["exit_date"], trade["exit"]) == (pd.Timestamp("2012-02-17"), 6)
    assert (trade["status"], trade["cost"]) == ("estimated: settled at expiry", 0.01)


def test_a_contract_on_its_last_day_is_not_opened():
    days = [rows(day, 3, 3, expiry="2020-03-21") for day in ("2020-01-31", "2020-02-03")]
    trades = run(rows("2020-01-31", 0.1, 0.1, expiry="2020-02-01"), *days).trades
    assert trades["expiry"][0] == pd.Timestamp("2020-03-21")


def test_a_zero_bid_can_be_bought_back_but_not_sold():
    second = [rows(D2, (5.9, 6.1), (0, 0.05)), rows(D2, 2, 2, strike=103)]
    trades = run(rows(D1, 2, 2), *second).trades
    assert trades["net"][0] == pytest.approx((4 - 6.1 - 0.05) / 4)
    assert trades["strike"][1] == 103


@pytest.mark.parametrize("quote", [(0, 0), (2.2, 2.0)])
def test_an_empty_or_crossed_quote_is_rejected_and_counted(quote):
    result = run(rows(D1, 2, 2), rows(D2, quote, 2, close=1.0), rows(D3, 3, 2))
    assert result.prices["rejected"] == 1
    assert list(result.trades["status"]) == [
        "estimated: closed at a later quote",
        "skipped: no straddle is quoted",
        "open",
    ]
    assert list(result.trades["position"]) == [-1, 0, -1]


def test_a_close_among_quotes_pays_the_last_spread_and_is_marked():
    trade = run(
        rows(D1, (1.9, 2.1), (1.9, 2.1)), rows(D2, np.nan, np.nan, close=3.0, strike=100)
    ).trades
    assert trade["status"][0] == "estimated: no bid and ask"
    assert trade["cost"][0] == pytest.approx(0.05 + 0.3 * (1 / 4 - 1 / 6))


def test_an_adjusted_underlying_against_raw_strikes_is_refused():
    days = [rows(day, 9, 9, strike=k, underlying=125) for day in (D1, D2) for k in (480, 500, 520)]
    with pytest.raises(
        volcore.InputError, match="underlying is 125, but the nearest strike is 480"
    ):
        run(*days)


def test_prices_adjusted_for_dividends_are_refused():
    chain = simulated_chain(40)
    adjusted = 0.9 * chain.groupby("date")["underlying"].first().rename("close")
    with pytest.raises(volcore.InputError, match="adjusted for splits or dividends"):
        volcore.backtest(adjusted, options=chain.drop(columns="underlying"), strategies="copy")


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
def test_a_repaired_payout_leaves_the_spot_as_it_traded():
    chain = simulated_chain(120)
    prices = chain.groupby("date")["underlying"].first().to_frame("Close")
    chain = chain.drop(columns="underlying")
    stated = prices.assign(pre_close=prices["Close"].shift())
    stated.iloc[80, 1] *= 0.9
    assert volcore.as_panel(stated).main.iloc[0, 0] == pytest.approx(90)
    plain, repaired = (
        volcore.backtest(frame, options=chain, strategies="always-buy", hedge=True).trades
        for frame in (prices, stated)
    )
    pd.testing.assert_frame_equal(plain, repaired)


def test_the_traded_close_is_taken_over_the_adjusted_one(cli, tmp_path):
    chain = simulated_chain(40)
    close = chain.groupby("date")["underlying"].first()
    prices = pd.DataFrame({"Close": close, "Adj Close": 0.98 * close})
    strikes = volcore.backtest(options=chain, strategies="copy").trades["strike"]
    chain = chain.drop(columns="underlying")
    assert_allclose(
        volcore.backtest(prices, options=chain, strategies="copy").trades["strike"], strikes
    )
    files = tmp_path / "chain.csv", tmp_path / "prices.csv"
    chain.to_csv(files[0], index=False)
    prices.to_csv(files[1])
    cli("backtest", files[1], "--options", files[0], "--strategies", "copy", "--out", tmp_path)
    assert_allclose(pd.read_csv(tmp_path / "trades.csv")["strike"], strikes)


def test_a_hole_in_the_data_is_marked():
    days = [D1, D2, D3, "2020-01-29", "2020-01-30"]
    straddles = [rows(day, 2, 2, underlying=np.nan if day == D2 else 100) for day in days]
    assert list(run(*straddles, hedge=True).trades["status"][:4]) == [
        "ok",
        "skipped: no straddle is quoted",
        "estimated: closed at a later quote",
        "ok",
    ]


def test_a_split_must_be_skipped_but_a_crash_is_a_loss():
    before = [rows(day, 2, 2) for day in (D1, D2)]
    after = [rows(day, 1, 1, strike=50, underlying=50) for day in (D3, D4)]
    with pytest.raises(volcore.InputError, match=f"--skip-dates {D3}"):
        run(*before, *after)
    result = run(*before, *after, skip_dates=[D3], cost=0.01)
    assert list(result.trades["status"]) == ["ok", "skipped: contracts were adjusted", "ok", "open"]
    assert_allclose(result.trades["net"][:2], [-0.02, 0])
    assert len(result.returns) == 2
    crash = run(*before, *after, rows(D3, 0.1, 50.1, underlying=50))
    assert crash.trades["net"][1] == pytest.approx(1 - 50.2 / 4)


def test_the_hedge_sells_the_delta():
    chain = simulated_chain(300)
    chain = chain[chain["strike"].rank(method="dense") % 4 == 0]  # coarse strikes leave a delta
    trades = volcore.backtest(options=chain, strategies="always-buy", hedge=True).trades.dropna()
    assert_allclose(trades["net"], trades["gross"] + trades["hedge"])
    assert np.polyfit(trades["hedge"], trades["gross"], 1)[0] == pytest.approx(-1, abs=0.15)
    assert trades["net"].std() < 0.75 * trades["gross"].std()


def test_a_delay_trades_yesterdays_signal_at_todays_prices():
    chain = simulated_chain(40)
    now, late = (volcore.backtest(options=chain, strategies="copy", delay=d).trades for d in (0, 1))
    assert list(late["position"]) == list(now["position"][:-1])
    assert late[["date", "entry"]].equals(now[["date", "entry"]][1:].reset_index(drop=True))
