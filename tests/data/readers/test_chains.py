import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import volcore
from option_markets import chain_of, simulated_chain, straddle_rows
from volcore.data.readers.chains import read_chain

# What each vendor calls the date, expiry, strike, side, bid, ask and underlying.
VENDORS = {
    "cboe_datashop_eod_calcs_vix": "quote_date expiration strike option_type bid_eod ask_eod "
    "underlying_bid_eod",
    "cboe_delayed_quotes_flattened_spx": "quotedate expiration strike type bid ask underlying_last",
    "historicaloptiondata_l3_equity": "DataDate Expiration Strike Type Bid Ask UnderlyingPrice",
    "nse_udiff_bhavcopy_nifty": "TradDt XpryDt StrkPric OptnTp none none UndrlygPric",
    "optionsdx_wide_unbracketed_equity": "QUOTE_DATE EXPIRE_DATE STRIKE side BID ASK "
    "UNDERLYING_LAST",
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_vendors_files_load_with_their_strikes_dates_and_quotes(shared, vendor):
    file = shared / "option-files" / f"{vendor}.csv"
    raw = pd.read_csv(file, skipinitialspace=True).assign(none=np.nan)
    if "C_BID" in raw:
        raw = pd.concat(raw.assign(side=s, BID=raw[f"{s}_BID"], ASK=raw[f"{s}_ASK"]) for s in "CP")
    date, expiry, strike, side, bid, ask, underlying = (raw[c] for c in VENDORS[vendor].split())
    quotes = read_chain(file).quotes
    assert_array_equal(quotes["date"], pd.to_datetime(date))
    assert_array_equal(quotes["expiry"], pd.to_datetime(expiry))
    assert_array_equal(quotes["type"] == "call", side.str.upper().str.startswith("C"))
    assert_array_equal(
        quotes[["strike", "bid", "ask", "underlying"]].T, [strike, bid, ask, underlying]
    )
    if "ClsPric" in raw:
        assert_array_equal(quotes["close"], raw["ClsPric"].where(raw["TtlTradgVol"] > 0))


@pytest.mark.parametrize("strike", [2900000, 2900])
def test_optionmetrics_strikes_and_dates(tmp_path, strike):
    file = tmp_path / "om.csv"
    file.write_text(
        "secid,date,symbol,exdate,cp_flag,strike_price,best_bid,best_offer,volume,ticker\n"
        f"108105,20190603,SPX 190719C2900000,20190719,C,{strike},12.1,12.6,5,SPX\n"
        f"108105,20190603,SPXW 190719P2900000,20190719,P,{strike},160.5,163,0,SPX\n"
    )
    chain = read_chain(file)
    assert chain.name == "SPX"
    assert chain.quotes.iloc[1, :7].tolist() == [
        *pd.to_datetime(["2019-06-03", "2019-07-19"]),
        *(2900, "put", "SPXW", 160.5, 163),
    ]


def test_a_bracketed_wide_layout(tmp_path):
    file = tmp_path / "wide.txt"
    file.write_text(
        "[QUOTE_DATE], [UNDERLYING_LAST], [EXPIRE_DATE], [C_BID], [C_ASK], [STRIKE], "
        "[P_BID], [P_ASK]\n"
        "2016-01-04, 105.35, 2016-02-19, 5.10, 5.25, 105.0, 4.90, 5.00\n"
        "2016-01-04, 105.35, 2016-02-19, , , 110.0, 7.90, 8.00\n"
    )
    quotes = read_chain(file).quotes
    assert list(quotes["type"]) == ["call", "call", "put", "put"]
    assert_array_equal(quotes["ask"], [5.25, np.nan, 5, 8])


def test_the_latest_snapshot_of_a_day_stands():
    frame = chain_of(
        straddle_rows("2020-01-02 16:00", 3, 3), straddle_rows("2020-01-02 10:00", 2, 2)
    )
    quotes = read_chain(frame).quotes
    assert list(quotes["bid"]) == [3, 3]
    assert set(quotes["date"]) == {pd.Timestamp("2020-01-02")}


def test_one_of_several_underlyings_must_be_picked():
    frame = chain_of(
        *(straddle_rows("2020-01-02", p, p, symbol=s) for s, p in [("A", 2), ("B", 3)])
    )
    assert list(read_chain(frame, series="b").quotes["bid"]) == [3, 3]
    with pytest.raises(volcore.InputError, match="covers A, B"):
        read_chain(frame)
    with pytest.raises(volcore.InputError, match="on C, only on A, B"):
        read_chain(frame, series="C")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="strike"), "needs a column for strike"),
        (lambda frame: frame.drop(columns="type"), "needs a column for type"),
        (lambda frame: frame.drop(columns="ask"), "needs a column for bid and ask"),
        (lambda frame: frame.assign(strike=np.nan), "has no expiry or no strike"),
        (lambda frame: frame.assign(bid=["2.5", "cheap"]), "'cheap' in the column bid"),
        (lambda frame: frame.assign(type="future"), "no calls or puts"),
        (lambda frame: frame[:0], "no calls or puts"),
    ],
)
def test_a_bad_chain_is_told_its_fault(change, message):
    with pytest.raises(volcore.InputError, match=message):
        read_chain(change(chain_of(straddle_rows("2020-01-02", 2, 2))))


def test_files_after_options_are_told_apart_by_their_columns(cli, tmp_path):
    chain = simulated_chain(30, spread=0.02)
    chain.groupby("date")["underlying"].first().rename("close").to_csv(tmp_path / "prices.csv")
    bare, early = chain.drop(columns="underlying"), chain["date"] < "2001-01-20"
    bare[early].to_csv(tmp_path / "a.csv", index=False)
    bare[~early][::-1].to_parquet(tmp_path / "b.parquet")
    files = [tmp_path / name for name in ("a.csv", "b.parquet", "prices.csv")]
    cli("backtest", "--options", *files, "--strategies", "always-buy", "--out", tmp_path / "out")
    whole = volcore.backtest(options=chain, strategies="always-buy").trades
    assert pd.read_csv(tmp_path / "out/trades.csv")["net"].sum() == pytest.approx(
        whole["net"].sum()
    )
    assert "no price for the underlying" in cli("backtest", "--options", files[0], status=2).stderr
