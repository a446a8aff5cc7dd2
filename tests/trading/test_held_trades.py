"""Trades that are held, hedged, sized and charged, against a plain walk through the chain."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import trade_oracle
import volcore
from option_markets import chain_of, jumpy_chain, simulated_chain, straddle_rows as rows

COSTS = {"cost": 0.002, "commission": 0.65, "spread": 0.5, "hedge_cost": 0.0003, "hedge": True}


@pytest.mark.parametrize(
    "settings",
    [
        {"days": 30, "hold": "expiry"},
        {"days": 10, "hold": "expiry", "hedge": True},
        {"days": 45, "hold": 5, "rate": 0.05, **COSTS},
        {"days": 7, "hold": 8, "size": "vega", "stake": 500.0, **COSTS},
        {"days": 30, "hold": 1, "rate": 0.03, "stake": 1e4, **COSTS},
    ],
)
def test_trades_and_ledger_match_the_oracle(settings):
    chain = jumpy_chain(130, 1, 0.1, 0.04, 0.02, settings.get("rate", 0), strikes=12)
    dates = chain["date"].unique()
    sides = pd.Series(np.random.default_rng(0).choice([-1, -1, 0, 1], len(dates)), dates)
    calls = pd.DataFrame({"origin": dates, "forecast": sides.where(sides != 0).to_numpy()})
    result = volcore.backtest(
        options=chain, strategies=[], forecasts=calls, round_trip=True, **settings
    )
    trades, ledger = trade_oracle.walk(chain, sides, **settings)

    closed = result.trades.dropna(subset="exit").reset_index(drop=True)
    assert len(closed) >= 4 and set(closed["status"]) == {"ok"}
    pd.testing.assert_frame_equal(closed[trades.columns], trades, check_dtype=False)
    own, scale = (
        result.ledger.reindex(columns=ledger.columns, fill_value=0),
        settings.get("stake", 1),
    )
    amounts = ["option", "hedge", "interest", "cost", "spot"]
    assert list(own["date"]) == list(ledger["date"])
    assert_allclose(own[amounts], ledger[amounts], rtol=1e-6, atol=1e-6 * scale)
    is_live = ledger["implied"].notna() & (
        ledger["delta"].abs() < 0.99 * result.ledger["units"].abs()
    )
    assert_allclose(own[["implied", "delta"]][is_live], ledger[["implied", "delta"]][is_live], 1e-6)
    total = (ledger["option"] + ledger["hedge"] + ledger["interest"] - ledger["cost"]).cumsum()
    assert_allclose(result.equity.loc[ledger["date"], "supplied"], total, atol=1e-5 * scale)
    assert_allclose(result.ledger["equity"], total, atol=1e-5 * scale)
    assert result.trades["net"].sum() == pytest.approx(total.iloc[-1], abs=1e-5 * scale)


@pytest.mark.parametrize("seed", range(6))
def test_on_any_terms_one_stake_is_at_risk_and_later_days_change_nothing(seed):
    rng = np.random.default_rng(seed)
    chain = simulated_chain(130, seed, spread=0.02).sample(frac=0.75, random_state=seed)
    settings = {"days": [None, 9, 40][seed % 3], "hold": [1, 4, "expiry"][seed // 2]}
    settings |= {"delay": int(rng.integers(3)), "strategies": "copy,simple", **COSTS}
    settings |= {"train": 10, "validation": 30, "dimension": 1}
    whole = volcore.backtest(options=chain, **settings)
    assert not whole.ledger.duplicated(["strategy", "date"]).any()
    assert_allclose(whole.trades.groupby("strategy")["net"].sum(), whole.equity.iloc[-1])
    last = rng.choice(whole.returns.index[30:])
    early = volcore.backtest(options=chain[chain["date"] <= last], **settings)
    assert_allclose(early.returns, whole.returns[:last], atol=1e-12)


@pytest.mark.parametrize("market", ["listed", "modelled"])
def test_validation_sees_the_payoffs_that_the_ledger_books(market):
    from volcore.data.readers.traded import read_traded
    from volcore.trading.ledger import Book, Orders
    from volcore.trading.market import priced_market
    from volcore.trading.plan import Plan
    from volcore.trading.terms import Terms

    sources = None, simulated_chain(200, spread=0.02).sample(frac=0.9, random_state=0), None
    if market == "modelled":
        sources = volcore.load_market("sp500", start="2018"), None, "vix"
    straddles = priced_market(read_traded(*sources, None), "implied", 21, (), Plan(hold=3)).priced
    book, origins = Book(straddles, Terms(**COSTS), 50, 100), np.arange(len(straddles))[-100:]
    positions = np.random.default_rng(0).choice([-1.0, 1.0], 100) * (np.arange(100) < 85)
    booked = book.daily(Orders(positions, np.full(100, origins[-1]))).sum()
    assert book.known_net(positions[:-1], origins[:-1]).sum() == pytest.approx(booked)


def test_a_hedge_that_is_kept_pays_only_for_its_change():
    days = [rows(day, 6, 2, underlying=104) for day in pd.bdate_range("2020-01-06", periods=4)]
    settings = {"strategies": "always-buy", "hedge": True, "hedge_cost": 0.01}
    kept, reopened = (
        volcore.backtest(options=chain_of(*days), round_trip=trip, **settings).trades["cost"][1]
        for trip in (False, True)
    )
    assert reopened > 0.05 and kept == pytest.approx(0, abs=1e-3)


def test_the_hedge_invents_nothing_in_a_dividend_season():
    """The spot falls by what it pays, and a hedge in it would seem to gain or lose that."""
    chain = jumpy_chain(260, 2, dividends=0.2)
    settings = {"strategies": "always-buy", "hedge": True, "strike": "spot"}
    ledger = volcore.backtest(options=chain, **settings).ledger
    forwards = chain.groupby(["date", "expiry"])["forward"].first()
    before, after = (
        forwards[zip(ledger[day], ledger["expiry"], strict=True)] for day in ("opened", "date")
    )
    assert_allclose(ledger["forward"], after)
    deltas = -ledger["hedge"] / (after.to_numpy() - before.to_numpy()) / ledger["units"]
    assert deltas.abs().max() < 1 and deltas[ledger["date"].dt.month == 4].mean() < -0.7


def test_the_hedge_gains_nothing_from_the_bounce_of_last_trades():
    clean = jumpy_chain(1000).rename(columns={"bid": "close"}).drop(columns="ask")
    errors = np.random.default_rng(0).normal(0, 0.1, len(clean))
    bouncing = clean.assign(close=clean["close"] + errors)
    near = (clean["strike"] / clean["underlying"] - 1).abs() < 0.07
    steady, bounced = (
        volcore.backtest(options=chain[near], strategies="always-buy", hedge=True).ledger
        for chain in (clean, bouncing)
    )
    error = bounced["forward"] - steady["forward"]
    gain = (bounced["delta"] - steady["delta"]) * error  # what the delta's error has of the price's
    assert error.std() > 0.1 and abs(gain.mean()) < 3 * gain.sem()


def test_the_strike_follows_the_forward_once_the_studys_rule_is_left():
    days = [
        rows(d, *legs, strike=k)
        for d in ("2020-01-06", "2020-01-07")
        for k, legs in {95: (3, 3), 100: (1, 6)}.items()
    ]

    def strike(**settings):
        return volcore.backtest(
            options=chain_of(*days), strategies="copy,always-buy", **settings
        ).trades["strike"][0]

    days += [rows("2020-01-08", 3, 3, strike=95)]
    assert [
        strike(),
        strike(strike="forward"),
        strike(days=30),
        strike(days=30, strike="spot"),
    ] == [100, 95, 95, 100]


def test_a_file_of_weeklies_is_traded():
    days = pd.bdate_range("2020-01-06", "2020-01-14")
    chain = chain_of(*(rows(d, 2, 2, expiry=e) for d in days for e in ("2020-01-17", "2020-01-24")))
    latest = volcore.backtest(options=chain, strategies="always-sell").trades
    nearest = volcore.backtest(options=chain, strategies="always-sell", days=5).trades
    assert set(latest["expiry"].dt.day) == {24} and set(nearest["expiry"].dt.day) == {17}


@pytest.mark.parametrize("hold", [1, "expiry"])
def test_a_good_friday_expiry_settles_on_its_thursday(hold):
    may = {"expiry": "2019-05-17"}
    chain = chain_of(
        rows("2019-04-17", 1, 1, expiry="2019-04-19"),
        rows("2019-04-18", 4, 1, underlying=103, **may),
        rows("2019-04-22", 11, 1, underlying=110, **may),
    )
    result = volcore.backtest(options=chain, strategies="always-buy", days=2, hold=hold)
    trade = result.trades.iloc[0]
    assert (trade["exit_date"], trade["exit"]) == (pd.Timestamp("2019-04-18"), 3)
    assert result.returns["always-buy"]["2019-04-18"] == 0.5


def test_nothing_is_opened_on_the_eve_of_a_holiday_expiry():
    days = [rows("2019-04-18", 1, 1, expiry=expiry) for expiry in ("2019-04-19", "2019-05-17")]
    chain = chain_of(*days, rows("2019-04-22", 1, 1, expiry="2019-05-17"))
    assert (
        volcore.backtest(options=chain, strategies="always-buy", days=1).trades["expiry"][0].month
        == 5
    )


def test_each_spread_level_is_the_run_at_that_level():
    chain = simulated_chain(60, spread=0.04)
    runs = {
        s: volcore.backtest(options=chain, strategies="copy", spread=s).scores for s in (0, 0.5, 1)
    }
    for share, level in {0: "mid", 0.5: "half", 1: "full"}.items():
        for figure, own in {"mean": "mean_net", "sharpe": "sharpe"}.items():
            assert runs[1][f"{figure}_at_{level}"].item() == pytest.approx(runs[share][own].item())
    assert runs[0]["mean_cost"].item() == 0 < runs[0.5]["mean_cost"].item()


def test_a_capital_gives_money(cli):
    chain = simulated_chain(60, spread=0.04)
    plain, rich = (
        volcore.backtest(options=chain, strategies="copy", capital=c) for c in (None, 5e5)
    )
    assert_allclose(rich.equity, 5e5 + 5e4 * plain.equity)
    assert_allclose(rich.returns, plain.returns / 10)
    assert_allclose(rich.scores["sharpe_lower"], plain.scores["sharpe_lower"])
    ruined = volcore.backtest(options=chain, strategies="copy", capital=100, stake=1e4)
    assert "all of which was lost by copy" in ruined.summary()


def test_a_modelled_straddle_is_held_to_its_intrinsic_value():
    prices = volcore.load_market("sp500", start="2017")
    settings = {"train": 30, "validation": 10, "days": 14, "hold": "expiry"}
    trades = volcore.backtest(prices, strategies="always-buy", **settings).trades.dropna()
    closes = prices["close"].iloc[:, 0]
    assert len(trades) > 30 and (trades["expiry"] - trades["exit_date"]).dt.days.between(0, 3).all()
    assert_allclose(trades["exit"], abs(closes[trades["exit_date"]].to_numpy() - trades["strike"]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hold": "forever"}, "'expiry' or a whole number"),
        ({"days": 0}, "at least 1"),
        ({"strike": "delta"}, "spot or the forward"),
        ({"rate": 4}, "such as 0.04"),
        ({"spread": 50}, "from 0 to 1"),
        ({"commission": -1}, "money for a contract"),
        ({"hedge_cost": 0.001}, "needs --hedge"),
        ({"size": "kelly"}, "premium or vega"),
        ({"capital": 0}, "must be positive"),
        ({"threshold": 10}, "such as 0.1"),
        ({"calendar": "MOON"}, "Unknown calendar"),
        ({"symbols": 1}, "from 2 to 16"),
    ],
)
def test_bad_terms_are_refused(settings, message):
    with pytest.raises(volcore.InputError, match=message):
        volcore.backtest(options=simulated_chain(5), strategies="copy", **settings)
