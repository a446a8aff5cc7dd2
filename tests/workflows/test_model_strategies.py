"""Forecasts of variance as strategies: the models' own, and a user's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import volcore
from option_markets import chain_of, jumpy_chain, simulated_chain, straddle_rows


@pytest.fixture(scope="module")
def chain():
    return jumpy_chain(330, premium=0.1, spread=0.01)


@pytest.fixture(scope="module")
def result(chain):
    return volcore.backtest(options=chain, strategies="gjr-t,ewma,pretrained")


def test_a_models_forecast_is_the_one_of_that_day_on_the_options_basis(chain, result):
    row = result.signals.query("strategy == 'pretrained'").iloc[100]
    closes = chain.groupby("date")["underlying"].first()[: row["date"]]
    expiry = result.trades.set_index("date")["expiry"][row["date"]].iloc[0]
    sessions = len(pd.bdate_range(row["date"], expiry)) - 1
    variance = volcore.forecast(closes, sessions)["forecast"].item() ** 2 * sessions / 252
    assert row["sessions"] == sessions
    assert row["forecast"] ** 2 * (expiry - row["date"]).days / 365 == pytest.approx(variance, 1e-4)


def test_a_model_stays_out_within_its_threshold(result):
    both = result.signals.merge(result.trades, on=["strategy", "date"], suffixes=("", "_traded"))
    edge = np.log(both["forecast"] / both["implied"])
    assert (both["position_traded"] == np.sign(edge) * (edge.abs() >= both["threshold"])).all()
    assert set(both["status"][both["position"] == 0]) == {"skipped: flat zone"}
    assert set(both["position"]) == {-1, 0, 1} and both["threshold"].nunique() > 2
    assert (result.returns["ewma"] == 0).sum() > 10


def test_the_threshold_is_the_best_so_far(chain, result):
    levels = (0.025, 0.05, 0.1, 0.2, 0.4)
    equity = {
        level: volcore.backtest(options=chain, strategies="ewma", threshold=level).equity["ewma"]
        for level in levels
    }
    chosen = result.signals.query("strategy == 'ewma'").set_index("date")["threshold"]
    assert list(chosen[1:]) == list(pd.DataFrame(equity).round(9).idxmax(axis=1))


def test_later_days_change_no_signal(chain, result):
    early = volcore.backtest(
        options=chain[chain["date"] < "2005-12-10"], strategies="gjr-t,ewma,pretrained"
    )
    whole = result.signals[result.signals["date"] < "2005-12-10"].reset_index(drop=True)
    pd.testing.assert_frame_equal(early.signals, whole)


def test_a_prefix_picks_the_model_where_a_name_is_taken(chain):
    names = ["nprvm", "model-nprvm", "model-ewma+har", "har+simple", "model-ewma"]
    mine = pd.DataFrame({"origin": chain["date"].unique(), "forecast": -1, "model": "ewma"})
    result = volcore.backtest(
        options=chain, strategies=names, forecasts=mine, train=150, validation=20
    )
    assert list(result.scores.index) == [*names, "ewma"]
    assert set(result.signals["strategy"]) == {"model-nprvm", "model-ewma+har", "har", "model-ewma"}
    assert set(result.windows["har+simple"]) <= {"har", "simple"}


def test_a_model_without_enough_prices_says_so():
    with pytest.raises(volcore.InputError, match=r"gjr-t makes no call.*longer price file"):
        volcore.backtest(options=simulated_chain(50), strategies="gjr-t")


def test_a_users_forecast_is_compared_by_total_variance():
    """From a Friday, 10 days hold 6 sessions: 20% implied is as much as 21.5% forecast."""
    days, years = ["2020-01-10", "2020-01-13"], 10 / 365
    price = volcore.black_price(0.2, 100, 100, years)
    chain = chain_of(*(straddle_rows(day, price, price, expiry="2020-01-20") for day in days))
    even = 0.2 * np.sqrt(years / (6 / 252))
    calls = {"model": ["under", "over"], "forecast": [even - 1e-4, even + 1e-4], "origin": days[0]}
    calls = pd.DataFrame(calls).assign(target="forward", horizon=5)
    trades = volcore.backtest(options=chain, strategies=[], forecasts=calls).trades
    assert list(trades["position"][trades["date"] == days[0]]) == [-1, 1]


def test_an_exchanges_calendar_knows_its_holidays():
    chain = simulated_chain(130, start="2019-08-01")
    ruled, listed = (
        volcore.backtest(options=chain, strategies="ewma", calendar=name).signals.set_index("date")
        for name in (None, "xshg")
    )
    assert (ruled["sessions"]["2020-01-22"], listed["sessions"]["2020-01-22"]) == (22, 16)


@pytest.mark.parametrize("names", [["close"], ["XYZ", "other"]])
def test_the_forecasts_of_compare_can_be_traded(chain, tmp_path, names):
    closes = chain.groupby("date")["underlying"].first()
    prices = pd.DataFrame({name: closes ** (at + 1) for at, name in enumerate(names)})
    volcore.compare(prices, models=["ewma", "no-change"], horizons=(5, 21)).save(tmp_path)
    theirs = volcore.backtest(
        options=chain.assign(symbol="xyz"), strategies=[], forecasts=tmp_path / "forecasts.csv"
    )
    ours = volcore.backtest(options=chain, strategies="ewma", threshold=0).returns["ewma"]
    assert_allclose(theirs.returns["ewma"], ours[theirs.returns.index])


def test_the_made_up_market_says_so_everywhere(cli, tmp_path):
    for command in (["screen"], ["backtest", "--strategies", "copy", "--hold", "expiry"]):
        text = cli(*command, "--market", "simulated", "--out", tmp_path).stdout
        assert "made-up" in text.splitlines()[0] and "are made up" in " ".join(text.split())
        for file in tmp_path.iterdir():
            words = file.read_text(encoding="utf-8").lower().replace("-", " ")
            assert "made up" in words or file.name == "findings.csv"
