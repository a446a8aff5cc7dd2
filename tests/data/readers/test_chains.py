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


def quoted(**names):
    frame = chain_of(straddle_rows("2020-01-02", (2, 3), (4, 5), close=9.0))
    return frame.rename(columns=names)


def test_columns_can_be_named():
    assert list(read_chain(quoted(bid="bid_px", ask="ask_px")).quotes["ask"]) == [3, 5]
    frame = quoted(bid="b1", ask="a1", strike="K")
    for names in ("bid=b1, ask=A1,strike=K", {"bid": "b1", "ask": "a1", "strike": "K"}):
        quotes = read_chain(frame, names).quotes
        assert quotes[["strike", "bid", "ask"]].values.tolist() == [[100, 2, 3], [100, 4, 5]]


@pytest.mark.parametrize(
    "names", [("BidQuote", "AskQuote"), ("bid1", "ofr1"), ("buy_price", "sell_price"), ("bid", "x")]
)
def test_what_looks_like_a_quote_is_never_passed_over(names):
    frame = quoted(bid=names[0], ask=names[1])
    with pytest.raises(volcore.InputError, match=f"quotes in {names[0]}.*--columns bid=NAME"):
        read_chain(frame)
    assert read_chain(frame, "bid=,ask=").quotes["bid"].isna().all()


def test_sizes_are_no_quotes():
    assert list(read_chain(quoted(bid="bid_size", ask="AskIV")).quotes["close"]) == [9, 9]


@pytest.mark.parametrize(
    ("names", "message"),
    [("b1", "bid=b1"), ("b1=bid", "'b1' is no role"), ("bid=b9", "No column is named 'b9'")],
)
def test_a_bad_mapping_is_told_its_fault(names, message):
    with pytest.raises(volcore.InputError, match=message):
        read_chain(quoted(), names)


def test_an_nse_row_without_contracts_has_no_price(tmp_path):
    (file := tmp_path / "nse.csv").write_text(
        "Symbol,Date,Expiry,Option type,Strike Price,Close,Settle Price,No. of contracts,"
        "Underlying Value\n"
        "NIFTY,02-Jan-2020,30-Jan-2020,CE,12300,150.5,150.5,310,12282.2\n"
        "NIFTY,02-Jan-2020,30-Jan-2020,PE,12300,420.0,131.2,-,12282.2\n"
        "NIFTY,02-Jan-2020,30-Jan-2020,XX,-,12330,12330,900,12282.2\n"
    )
    chain = read_chain(file)
    assert_array_equal(chain.quotes["close"], [150.5, np.nan])
    assert not chain.reading.findings


def test_each_row_that_is_left_out_is_named(tmp_path):
    frame = simulated_chain(2).astype({"type": str})
    frame.loc[3, "strike"], frame.loc[[5, 8], "type"], frame.loc[9, "date"] = np.nan, "Kauf", pd.NaT
    frame.to_csv(file := tmp_path / "chain.csv", index=False)
    with pytest.warns(volcore.DataWarning, match="unusable option"):
        result = volcore.backtest(options=file, strategies="always-buy")
    assert result.prices["quotes"] == len(frame) - 4
    assert list(result.findings["detail"]) == [
        "row 11 of chain has no date",
        "row 5 of chain has no expiry or no strike",
        "row 7 of chain has the type 'Kauf', neither call nor put (also 10)",
    ]


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("symbol", ["SPX 190719C2900000", "SPXW 190719C2900000"]),
        ("symbol", ["SXY.GT", "SZP.GT"]),
        ("am_settlement", [1, 0]),
    ],
)
def test_optionmetrics_roots_are_told_apart(column, cells):
    terms = {"secid": 108105, "date": "2019-06-03", "exdate": "2019-07-19", "cp_flag": "C"}
    quotes = {"strike_price": 2900000, "best_bid": [12, 13], "best_offer": [14, 15], column: cells}
    roots = read_chain(pd.DataFrame(terms | quotes)).quotes["root"]
    assert sorted({*roots}) == list(roots)


@pytest.mark.parametrize(
    ("stamp", "day"),
    [
        ("March 8, 2024 at 4:15 PM EST", "2024-03-08"),
        ("March 9 2024, 8:09 PM EST", "2024-03-08"),
        ("April 1, 2024 at 7:00 AM EDT", "2024-03-28"),  # after Good Friday
    ],
)
def test_a_cboe_table_is_dated_by_its_last_session(tmp_path, stamp, day):
    (file := tmp_path / "quotedata.csv").write_text(
        f'\nSome Index,"Last: 5,100.5",Change: 1\n"Date: {stamp}",Bid: 0,Ask: 0\n'
        "Expiration Date,Calls,Last Sale,Bid,Ask,Volume,Strike,Puts,Last Sale,Bid,Ask,Volume\n"
        "Fri Apr 19 2024,SPXW240419C05100000,1,60,61,5,5100.00,SPXW240419P05100000,2,50,52,0\n"
    )
    chain = read_chain(file)
    assert chain.name == "SPX" and set(chain.quotes["date"]) == {pd.Timestamp(day)}
    assert_array_equal(
        chain.quotes[["bid", "ask", "close", "underlying"]],
        [[60, 61, 1, 5100.5], [50, 52, np.nan, 5100.5]],
    )


def test_an_undated_snapshot_needs_its_date():
    with pytest.raises(volcore.InputError, match="--date"):
        read_chain(quoted().drop(columns="date"))
    assert read_chain(quoted().drop(columns="date"), date="2020-01-03").quotes["date"][0].day == 3


def test_a_first_row_without_a_date_is_not_taken_for_a_title(tmp_path):
    simulated_chain(2).to_csv(file := tmp_path / "chain.csv", index=False)
    file.write_text(file.read_text().replace("2001-01-01,2001-01-19", "soon,later", 1))
    with pytest.warns(volcore.DataWarning, match="row 2 of chain has no date"):
        read_chain(file)


def test_roots_are_one_underlying_only_if_they_share_its_price():
    def frame(spots):
        symbols = {f"{root}200221C00100000": spot for root, spot in spots.items()}
        return chain_of(
            *(straddle_rows("2020-01-02", 2, 2, underlying=v, symbol=k) for k, v in symbols.items())
        )

    assert len(read_chain(frame({"SPQ": 1330, "SXY": 1330})).quotes) == 4
    with pytest.raises(volcore.InputError, match="covers HD, KO"):
        read_chain(frame({"KO": 55, "HD": 220}))
    assert set(read_chain(frame({"KO": 55, "HD": 220}), series="KO").quotes["underlying"]) == {55}
