"""Quotes that cannot be right, and quotes that only look odd."""

import numpy as np
import pandas as pd
import pytest

import volcore
from option_markets import chain_of, jumpy_chain, simulated_chain, straddle_rows as rows


def spoilt(chain, factor, legs, columns):
    """The tenth day's straddle, at its exit, with some of its quotes multiplied."""
    trade = volcore.backtest(options=chain, strategies="always-buy").trades.iloc[10]
    where = (
        chain[["date", "expiry", "strike"]] == list(trade[["exit_date", "expiry", "strike"]])
    ).all(axis=1)
    chain = chain.copy()
    chain.loc[where & chain["type"].isin(legs), columns] *= factor
    return chain, trade["exit_date"]


@pytest.mark.parametrize(
    ("factor", "legs", "columns"),
    [
        (24, ["call"], ["bid", "ask"]),
        (24, ["call"], ["ask"]),
        (24, ["call", "put"], ["bid", "ask"]),
        (2.5, ["put"], ["bid", "ask"]),
        (0.04, ["call"], ["bid", "ask"]),
        (0.1, ["call", "put"], ["bid", "ask"]),
    ],
)
def test_a_misquote_is_neither_traded_nor_marked(factor, legs, columns):
    clean = simulated_chain(30, spread=0.02)
    chain, day = spoilt(clean, factor, legs, columns)
    with pytest.warns(volcore.DataWarning, match="misquote"):
        result = volcore.backtest(options=chain, strategies="always-buy")
    assert result.findings[["kind", "date"]].values.tolist() == [["misquote", day]]
    assert result.trades["status"][10] == "estimated: closed at a later quote"
    assert result.returns.abs().max().item() < 0.2
    raw = volcore.backtest(options=chain, strategies="always-buy", reading={"raw": True})
    mids = (
        chain[chain["date"] == day].groupby(["expiry", "strike"])[["bid", "ask"]].sum().mean(axis=1)
    )
    trade = raw.trades.iloc[10]
    assert raw.findings.empty and trade["exit"] == pytest.approx(
        mids[trade["expiry"], trade["strike"]]
    )


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
@pytest.mark.parametrize("legs", [(48, 2), (2, 48), (48, 48), (2, 101)])
def test_a_lone_strike_is_checked_against_the_spot_and_the_day_before(legs):
    chain = chain_of(rows("2020-01-06", 2, 2), rows("2020-01-07", *legs), rows("2020-01-08", 2, 2))
    result = volcore.backtest(options=chain, strategies="always-buy")
    assert list(result.findings["kind"]) == ["misquote"] and result.trades["net"][0] == 0


def test_jumps_carry_and_wide_markets_are_no_misquotes():
    chain = jumpy_chain(500, dividends=0.1, spread=0.3, rate=0.1)
    assert volcore.backtest(options=chain, strategies="always-sell", hold="expiry").findings.empty


def test_stale_neighbours_do_not_outvote_a_pair_that_has_the_spot_on_its_side():
    legs = {100: (3, 3), 102: (2.2, 10), 104: (1.5, 11.5), 106: (1, 13)}
    days = [rows(d, *prices, k) for d in ("2020-01-06", "2020-01-07") for k, prices in legs.items()]
    result = volcore.backtest(options=chain_of(*days), strategies="always-buy")
    assert result.findings.empty and result.trades["strike"][0] == 100


def test_the_root_only_breaks_ties():
    """Before 2010 each band of strikes had its own root."""
    bands = {"SPQ": (1075, 256, 1), "SXY": (1330, 30, 30), "SZP": (1330, 31, 31)}
    days = [
        rows(day, call, put, strike, underlying=1330, root=root)
        for day in ("2020-01-06", "2020-01-07")
        for root, (strike, call, put) in bands.items()
    ]
    trade = volcore.backtest(options=chain_of(*days), strategies="always-buy").trades.iloc[0]
    assert (trade["strike"], trade["entry"]) == (1330, 60)


def test_no_call_is_made_and_no_change_is_stored_without_a_quote():
    chain = simulated_chain(150)
    days = chain["date"].unique()
    chain.loc[chain["date"].isin([days[100], *days[-13:]]), ["bid", "ask"]] = np.nan
    result = volcore.backtest(
        options=chain, strategies="study", train=60, validation=20, dimension=3
    )
    assert result.tomorrow["position"] is None and not result.scores["next_position"].any()
    assert f"nothing has been quoted after {days[-14]:%Y-%m-%d}" in result.summary()
    table = result.forecasts.query("model == 'nprvm'").set_index("origin")
    assert list(table.index[table["status"] == "stale"]) == [days[100], *days[-13:]]
    assert list(table.index[table["actual"].isna()]) == [days[99], days[100], *days[-14:]]
    assert pd.isna(table["forecast"].iloc[-1])
