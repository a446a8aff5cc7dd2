import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import volcore
from option_markets import simulated_chain, textbook_price
from simulate import dated, prices
from volcore.errors import InputError
from volcore.scoring.payoffs import holm
from volcore.trading.performance import drawdown, sharpe_ratio

SMALL = {"train": 60, "validation": 20, "test": 5, "dimension": 3}
SSE = "data/options/sse50etf_options_2015_2024.parquet"
EX_DIVIDEND = (
    "2016-11-29,2017-11-28,2018-12-03,2019-12-02,2020-11-30,2021-11-29,2022-12-01,2023-11-27"
)


@pytest.fixture(scope="module")
def chain():
    """With holes, so that some trades close late."""
    whole = simulated_chain(170, spread=0.01)
    return whole.sample(frac=0.85, random_state=0)


def test_always_buying_the_sse_straddle_gives_the_known_figures(shared):
    def figures(**settings):
        result = volcore.backtest(options=shared / SSE, strategies="always-buy", **settings)
        scores = result.scores.loc["always-buy"]
        return f"{scores['mean_net']:.3%} {scores['daily_sd']:.2%} {len(result.returns)}"

    assert figures() == "-0.117% 9.22% 2253"
    assert figures(skip_dates=EX_DIVIDEND).split()[::2] == ["-0.119%", "2245"]


def test_the_spx_files_spread_is_paid(shared):
    file = shared / "data/options/spx_options_2019_short.parquet"
    result = volcore.backtest(options=file, strategies="always-sell", round_trip=True)
    assert result.prices["median_spread"] == pytest.approx(0.0122, abs=5e-5)
    assert result.trades["cost"].median() == pytest.approx(0.0122, rel=0.15)


def test_every_strategy_runs_and_the_ledger_adds_up(chain):
    settings = {"strategies": ["all", "markov+simple"], "cost": 0.002, "hedge": True, **SMALL}
    result = volcore.backtest(options=chain, jobs=1, **settings)
    trades, scores = result.trades, result.scores
    assert len(scores) == 16
    assert (trades.groupby("strategy").size() == 170 - 83).all()
    assert_allclose(trades["net"], trades["gross"] + trades["hedge"] - trades["cost"], atol=1e-14)
    closed = trades.dropna()
    assert_allclose(closed["gross"], closed["position"] * (closed["exit"] / closed["entry"] - 1))
    assert_allclose(trades.groupby("strategy")["net"].sum()[scores.index], result.equity.iloc[-1])
    assert (scores["entries"] + scores["skipped"] == 170 - 83).all()
    assert (scores["closed"] > 20).all()
    assert result.to_json() == volcore.backtest(options=chain, jobs=3, **settings).to_json()


@pytest.mark.parametrize("settings", [{}, {"delay": 1}, {"delay": 3, "signal": "historical"}])
def test_no_choice_uses_what_is_not_yet_known(chain, settings):
    """One-day windows and a short validation, so that a single leaked payoff changes a choice."""
    settings = SMALL | {"test": 1, "validation": 6, "window": 5, "cost": 0.01} | settings

    def forecasts(quotes):
        names = ["simple", "markov+simple", "ar", "fractal"]
        return volcore.backtest(options=quotes, strategies=names, **settings).forecasts

    whole = forecasts(chain)
    trades = volcore.backtest(options=chain, strategies="simple", **settings).trades
    waiting = trades["date"].shift(-1)[trades["status"].str.contains("later quote")]
    assert len(waiting) > 5
    for last in waiting[3:9]:
        early = forecasts(chain[chain["date"] <= last])
        assert_allclose(early["forecast"], whole.loc[whole["origin"] <= last, "forecast"], 1e-9)


def test_later_rows_and_units_change_no_learners_calls(chain):
    def positions(quotes):
        trades = volcore.backtest(options=quotes, strategies="all", **SMALL).trades
        return trades.loc[trades["date"] <= "2001-06-13", "position"].to_numpy()

    early = chain[chain["date"] <= "2001-06-13"]
    in_cents = early.assign(
        **{name: 100 * early[name] for name in ("strike", "bid", "ask", "underlying")}
    )
    assert_array_equal(positions(in_cents), positions(chain))


def test_selection_uses_the_net_payoff():
    chain = simulated_chain(300, signal=-0.5)
    free, dear = (
        volcore.backtest(
            options=chain, strategies="simple", cost=cost, **SMALL | {"validation": 100}
        )
        for cost in (0, 0.3)
    )
    assert (free.windows["simple"] == "reverse").mean() > 0.5
    assert dear.windows["simple"].str.startswith("always").all()


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
def test_the_break_even_cost_leaves_nothing(chain):
    def scores(cost):
        result = volcore.backtest(options=falling, strategies="always-sell", cost=cost)
        return result.scores.loc["always-sell"]

    decay = np.exp(-0.02 * (chain["date"] - chain["date"].min()).dt.days)
    falling = chain.assign(bid=chain["bid"] * decay, ask=chain["ask"] * decay)
    break_even = scores(0.001)["break_even_cost"]
    assert break_even > 0.001
    assert scores(break_even)["mean_net"] == pytest.approx(0, abs=1e-12)


def test_a_planted_signal_is_a_profit_only_if_it_lasts_another_day():
    windows = {"train": 200, "validation": 60, "dimension": 2}
    bouncing = volcore.backtest(options=simulated_chain(900, signal=-0.8), **windows)
    assert bouncing.scores.loc["nprvm", "p_corrected"] < 0.01
    assert bouncing.verdict.startswith("No profit that survives a later fill")
    chain = simulated_chain(900, signal=0.8)
    lasting = volcore.backtest(options=chain, strategies="nprvm", hedge=True, **windows)
    assert lasting.verdict.startswith("Significant profit before costs")


def false_alarms(markets):
    """How many markets without a signal get a corrected p under 5% for some default strategy."""
    results = (
        volcore.backtest(options=simulated_chain(685, seed), **SMALL) for seed in range(markets)
    )
    return sum(result.scores["p_corrected"].min() < 0.05 for result in results)


def test_markets_without_a_signal_show_no_profit():
    assert false_alarms(10) <= 1


def test_modelled_prices_are_labelled_and_judge_timing_alone(cli, tmp_path):
    text = cli(
        "backtest", "--market", "sp500", "--strategies", "always-sell", "--out", tmp_path
    ).stdout
    assert "modelled prices" in text.splitlines()[0]
    assert "no verdict on profit" in " ".join(text.split())
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["prices"]["modelled"]
    (scores,) = summary["strategies"]
    assert scores["mean_gross"] > 0.005 > 0.001 > abs(scores["mean_net"])
    for table in ("trades", "equity", "blocks"):
        assert "modelled" in (tmp_path / f"{table}.csv").read_text().splitlines()[1]


def test_a_modelled_trade_loses_its_weekdays_mean_in_the_training_span():
    closes = prices(100)
    implied = dated(0.2 + 0.02 * np.random.default_rng(5).random(100))
    trades = volcore.backtest(closes, implied=implied, strategies="always-buy", **SMALL).trades
    spot, volatility = closes.to_numpy(), implied.to_numpy()
    left, legs = (
        (30 - np.diff(closes.index.to_numpy()) / np.timedelta64(1, "D")) / 365,
        [[True], [False]],
    )
    entry = textbook_price(volatility[:-1], spot[:-1], spot[:-1], 30 / 365, legs).sum(axis=0)
    long = textbook_price(volatility[1:], spot[1:], spot[:-1], left, legs).sum(axis=0) / entry - 1
    assert_allclose(trades["net"][:5], long[83:88] - long[3:63].reshape(-1, 5).mean(axis=0))
    assert_allclose(trades["net"][5:10], long[88:93] - long[8:68].reshape(-1, 5).mean(axis=0))


def test_historical_volatility_is_never_a_price(cli):
    assert "never used as a price" in cli("backtest", "--market", "ftse", status=2).stderr
    closes = prices(300)
    trailing = volcore.rolling_volatility(volcore.log_returns(closes), 21).dropna()
    with pytest.raises(volcore.InputError, match="own 21-day historical"):
        volcore.backtest(closes, implied=trailing, **SMALL)


def test_a_users_forecasts_trade_beside_the_others(chain, tmp_path):
    first = volcore.backtest(options=chain, strategies="ar,markov", **SMALL)
    first.save(tmp_path)
    names = ["ar", "markov", "own-ar+simple"]
    again = volcore.backtest(
        options=chain, strategies=names, forecasts=tmp_path / "forecasts.csv", **SMALL
    )
    assert_array_equal(again.returns[["own-ar", "own-markov"]], first.returns)


def test_a_users_model_named_date_leaves_the_tables_readable(chain, tmp_path):
    table = pd.DataFrame({"origin": chain["date"].unique(), "forecast": -1.0, "model": "date"})
    volcore.backtest(options=chain, strategies=[], forecasts=table).save(tmp_path, format="parquet")
    assert list(pd.read_parquet(tmp_path / "equity.parquet")) == ["date", "own-date"]


def test_a_users_model_that_hides_a_registered_one_is_pointed_out(chain):
    table = pd.DataFrame({"origin": chain["date"].unique(), "forecast": -1.0, "model": "ewma"})
    hidden = volcore.backtest(options=chain, strategies="ewma", forecasts=table)
    assert "ask for model-ewma" in " ".join(hidden.summary().split())
    both = volcore.backtest(options=chain, strategies="model-ewma", forecasts=table)
    assert list(both.scores.index) == ["model-ewma", "ewma"]
    assert "ask for" not in both.summary()


def test_a_forward_forecast_buys_when_it_is_above_implied():
    chain = simulated_chain(30)
    days = chain["date"].unique()
    table = pd.DataFrame({"origin": days, "forecast": [0.9, 0.01] * 15, "horizon": 21})
    result = volcore.backtest(
        options=chain, strategies=[], forecasts=table.assign(target="forward")
    )
    assert list(result.trades["position"]) == [1, -1] * 15
    levels = table.assign(horizon=1, forecast=np.linspace(0.1, 0.3, 30))
    with pytest.raises(volcore.InputError, match="as levels are"):
        volcore.backtest(options=chain, forecasts=levels)


@pytest.mark.parametrize(
    ("target", "low", "high", "message"),
    [
        ("forward", 10, 30, "annualised decimals"),
        ("direction", 0.1, 0.9, "a probability"),
        ("rolling", 0.05, 0.1, "--signal historical"),
    ],
)
def test_forecasts_that_would_always_take_one_side_are_refused(chain, target, low, high, message):
    days = chain["date"].unique()
    table = pd.DataFrame({"origin": days, "forecast": np.linspace(low, high, len(days))})
    with pytest.raises(volcore.InputError, match=message):
        volcore.backtest(options=chain, forecasts=table.assign(target=target), **SMALL)


def test_own_models_are_scored_on_their_own_span_and_cut_no_other():
    chain = simulated_chain(170)
    table = pd.DataFrame({"origin": chain["date"].unique(), "forecast": -1})
    both = pd.concat([table[:40].assign(model="early"), table[-50:].assign(model="late")])
    result = volcore.backtest(options=chain, strategies="always-sell", forecasts=both)
    assert result.scores["days"].to_dict() == {"always-sell": 169, "early": 40, "late": 49}
    assert result.scores["mean_net"]["early"] == result.returns["always-sell"][:40].mean()
    with pytest.raises(volcore.InputError, match="early makes no call on the test days"):
        volcore.backtest(options=chain, strategies="simple", forecasts=both, **SMALL)


def test_a_price_file_of_another_security_is_refused(chain):
    spot = chain.groupby("date")["underlying"].first()
    with pytest.raises(volcore.InputError, match="another security"):
        volcore.backtest(1.1 * spot, options=chain.drop(columns="underlying"), **SMALL)


@pytest.mark.parametrize("columns", [["close"], ["AAA", "BBB"]])
def test_series_picks_from_the_chain_and_from_any_price_file(cli, chain, tmp_path, columns):
    quotes = chain.drop(columns="underlying")
    pd.concat([quotes.assign(ticker=name) for name in ("AAA", "BBB")]).to_csv(tmp_path / "c.csv")
    spot = chain.groupby("date")["underlying"].first()
    scales = {"close": 1, "AAA": 3, "BBB": 1}
    pd.DataFrame({name: scales[name] * spot for name in columns}).to_csv(tmp_path / "p.csv")
    options = ["--options", tmp_path / "c.csv", "--series", "BBB", "--strategies", "always-buy"]
    assert "Straddles on BBB" in cli("backtest", tmp_path / "p.csv", *options).stdout
    options[3] = "bbb"
    assert "Straddles on bbb" in cli("backtest", tmp_path / "p.csv", *options).stdout


def test_fit_nprvm_reports_money_when_it_has_prices(cli, chain, tmp_path):
    chain.to_csv(tmp_path / "chain.csv", index=False)
    options = ["--options", tmp_path / "chain.csv", "--train", 60, "--validation", 20, "--delay", 1]
    study = json.loads(cli("fit-nprvm", *options, "--json").stdout)
    assert study["payoff_unit"] == "fraction of the stake"
    assert (study["settings"]["delay"], study["settings"]["embedding_delay"]) == (1, 1)
    traded = json.loads(cli("backtest", *options[1:], "--strategies", "study", "--json").stdout)
    assert study | {"run": None} == traded | {"run": None}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategies": "oracle+simple"}, "Unknown strategy 'oracle'"),
        ({"strategies": "known-returns"}, "--signal historical"),
        ({"cost": 1.2}, "fraction of the premium"),
        ({"skip_dates": ["soon"]}, "'soon' is not a date"),
        ({"implied": "vix.csv"}, "not both"),
        ({}, "has 170 days, and the protocol needs 637.*Fixed rules need neither"),
    ],
)
def test_bad_settings_are_refused(chain, settings, message):
    with pytest.raises(volcore.InputError, match=message):
        volcore.backtest(options=chain, **settings)


def test_the_measures():
    assert drawdown(np.array([-0.1, 0.5, -0.3, 0.1, -0.4, 2])) == pytest.approx(0.6)
    assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])
    skewed = 1.1 - np.random.default_rng(0).exponential(size=(1000, 500))
    _, lower, upper = np.transpose([sharpe_ratio(daily, 4) for daily in skewed])
    assert ((lower < 0.2) & (upper > 0.2)).mean() == pytest.approx(0.95, abs=0.02)


def test_the_default_set_loads_no_heavy_library():
    script = (
        "import sys, volcore; volcore.backtest(volcore.load_market('sp500'), train=30).summary(); "
        "print(*{'torch', 'sklearn', 'statsmodels', 'matplotlib', 'scipy.stats'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(("share", "position"), [(0.3, -1), (3, 1)])
def test_pretrained_trades_forecast_against_implied_variance(share, position):
    """The underlying moves by `share` of the 20% that its options imply."""
    moves = np.random.default_rng(0).normal(0, share * 0.2 / np.sqrt(252), 400)
    closes = dated(100 * np.exp(moves.cumsum()), "X", "2021-01-01")
    implied = volcore.as_panel(
        closes * 0 + np.linspace(0.19, 0.21, 400), kind="volatility", units="decimal"
    )
    result = volcore.backtest(closes, implied=implied, strategies="pretrained", **SMALL)
    assert set(result.trades["position"]) == {position}


def test_pretrained_neither_trades_nor_is_scored_in_sample():
    chain = simulated_chain(500, start="1999-03-01")
    result = volcore.backtest(options=chain, threshold=0, **SMALL)
    trades = result.trades[result.trades["strategy"] == "pretrained"].set_index("date")
    early, late = trades[:"1999-12-30"], trades["1999-12-31":].dropna()
    assert set(early["status"]) == {"skipped: in-sample"} and not early["position"].any()
    scores = result.scores
    assert scores["days"]["pretrained"] == len(late) == scores["days"]["nprvm"] - len(early)
    assert scores["mean_net"]["pretrained"] == pytest.approx(late["net"].mean())
    assert scores["mean_gross"]["pretrained"] == pytest.approx(late["gross"].mean())

    chain = chain[chain["date"] <= "2000-06-01"]
    cut = volcore.backtest(options=chain, strategies="pretrained", threshold=0)
    assert cut.trades["position"].tolist() == late["position"][:"2000-06-01"].tolist()


def test_pretrained_leaves_the_default_set_or_is_refused_on_earlier_data():
    chain = simulated_chain(500, start="1997-03-03")
    assert "pretrained is left out" in volcore.backtest(options=chain, **SMALL).summary()
    with pytest.raises(InputError, match="trained on data to 1999-12-31"):
        volcore.backtest(options=chain, strategies="pretrained")


def test_the_library_takes_what_the_command_takes(chain, tmp_path):
    """The price file's adjusted close is far from the strikes, so its traded one must be used."""
    closes = chain.groupby("date")["underlying"].first()
    pd.DataFrame({"Close": closes, "Adj Close": closes / 2}).to_csv(tmp_path / "prices.csv")
    chain.drop(columns="underlying").to_csv(tmp_path / "chain.csv", index=False)
    beside = volcore.backtest(
        tmp_path / "prices.csv", options=tmp_path / "chain.csv", strategies="copy"
    )
    whole = volcore.backtest(options=chain, strategies="copy")
    np.testing.assert_allclose(beside.returns, whole.returns, atol=1e-12)

    sp500 = volcore.load_market("sp500")
    named, default = (volcore.backtest(sp500, implied=i, strategies="copy") for i in ("vix", None))
    assert named.trades.equals(default.trades)


def test_fit_nprvm_trades_only_where_the_job_needs_straddles():
    sp500 = volcore.load_market("sp500", start="2017")
    plain = volcore.fit_nprvm(sp500, **SMALL)
    spelt_out = volcore.fit_nprvm(sp500, signal="historical", cost=0.0, hedge=False, **SMALL)
    assert spelt_out.payoffs.equals(plain.payoffs)
    for keywords in ({"implied": "vix"}, {"cost": 0.001}):
        assert isinstance(volcore.fit_nprvm(sp500, **keywords, **SMALL), volcore.Backtest)
    with pytest.raises(TypeError, match="trian"):
        volcore.fit_nprvm(sp500, trian=60)
