"""Which column is read, what its values are taken for, and what is flagged."""

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import CLOSE, assert_holds, bars, lines, read
from simulate import dated, prices
from volcore import DataWarning, InputError, as_panel

pytestmark = pytest.mark.filterwarnings("error")

RETURNS = CLOSE.pct_change().dropna().rename("X")
LEVELS = CLOSE / 70


def test_the_adjusted_close_wins_and_the_bar_follows_it():
    factor = np.where(np.arange(len(CLOSE)) < 30, 0.97, 1)
    frame = bars().assign(**{"Adj Close": CLOSE * factor})
    panel = as_panel(frame)
    assert_holds(panel, CLOSE * factor)
    np.testing.assert_allclose(panel["high"].iloc[:, 0], frame["High"] * factor)
    assert_holds(as_panel(frame, column="close"))


def test_a_total_return_wins_over_a_raw_price_and_the_number_marks_the_series(tmp_path):
    rows = [
        f"{number},{date:%Y%m%d},{'OLD' if at < 9 else ticker},-{CLOSE[date]},{value},1,2,3"
        for number, ticker in ((10001, "A"), (10002, "B"))
        for at, (date, value) in enumerate(RETURNS.items())
    ]
    text = "\n".join(["PERMNO,date,TICKER,PRC,RET,A,B,C", *rows, "10002,20210524,,,-99,,,"])
    panel = read(tmp_path, text)
    assert (panel.kind, panel.names) == ("returns", ["A", "B"])
    assert_holds(panel, np.log1p(RETURNS), "B")
    assert_holds(read(tmp_path, text, kind="prices"), CLOSE[1:])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Date,NAV,HD,LOW,T,KO", ["NAV", "HD", "LOW", "T", "KO"]),
        ("Date,7203,6758,10001,20002,30003", ["7203", "6758", "10001", "20002", "30003"]),
        ("Date,BRK.B.Close,BRK.B.Volume,Close_KO,T_Close,X Price", ["BRK.B", "KO", "T", "X"]),
    ],
)
def test_series_names_in_one_header(tmp_path, header, names):
    panel = read(
        tmp_path, lines(header, lambda d, c: f"{d:%F},{c},{2 * c},{3 * c},{4 * c},{5 * c}")
    )
    assert panel.names == names
    assert_holds(panel)


def test_blocks_keep_their_own_dates(tmp_path):
    header = "SPX Index,,,UKX Index,\nDate,PX_LAST,,Date,PX_LAST"
    week = pd.Timedelta(days=7)
    panel = read(tmp_path, lines(header, lambda d, c: f"{d:%F},{c},,{d + week:%F},{c}"))
    assert_holds(panel, CLOSE, "SPX Index")
    assert_holds(panel, CLOSE.shift(freq=week), "UKX Index")


def test_block_deals_are_left_out(tmp_path):
    text = lines("Symbol,Series,Date,Close", "NA,EQ,{d:%F},{c}") + "NA,BL,2021-03-05,9\n"
    panel = read(tmp_path, text)
    assert_holds(panel)
    assert panel.reading.dropped == {"outside the ordinary share series": 1}


def test_a_second_table_is_left_out(tmp_path):
    first, second = (pd.DataFrame({"A": k * RETURNS, "B": -RETURNS}).to_csv() for k in (1, 2))
    with pytest.warns(DataWarning, match="second table"):
        panel = read(tmp_path, f"{first}\nEqually weighted\n{second}", kind="returns")
    assert_holds(panel, np.log1p(RETURNS))


def test_returns_in_any_units():
    for scale in (1, 100):
        assert_holds(as_panel(scale * RETURNS, kind="returns"), np.log1p(RETURNS))
        assert_holds(as_panel(scale * RETURNS, kind="log-returns"), RETURNS)
    assert_holds(as_panel(RETURNS.rename("Return")), np.log1p(RETURNS))
    assert_holds(as_panel(RETURNS, kind="returns", units="percent"), np.log1p(RETURNS / 100))


@pytest.mark.parametrize(
    "percent",
    [
        9 * RETURNS,  # a bond fund of 1.4% a year
        RETURNS / 2 + 0.018,  # a bill, which earns more than it moves
        (3 * RETURNS).round(2),
    ],
)
def test_the_percent_returns_of_a_calm_asset_ask_for_their_units(percent):
    with pytest.raises(InputError, match="--units percent or --units decimal"):
        as_panel(percent, kind="returns")
    assert as_panel(percent, kind="returns", units="percent").main.std().iloc[0] < 0.002


@pytest.mark.parametrize("name", ["iv30", "IV60", "iv30d", "KO_iv30", "hv20"])
def test_a_column_named_for_its_term_is_a_volatility(name):
    with pytest.warns(DataWarning, match="read as volatility"):
        assert_holds(as_panel(LEVELS.rename(name)), LEVELS / 100)


def test_a_percent_sign_gives_the_units(tmp_path):
    tiny = (RETURNS / 100).round(8)
    assert_holds(read(tmp_path, lines("Date,Return", "{d:%F},{c:.6%}", tiny)), np.log1p(tiny))


@pytest.mark.parametrize(
    ("data", "settings", "advice"),
    [
        (RETURNS, {}, "--kind returns"),
        (CLOSE, {"kind": "returns"}, "--kind prices"),
        (CLOSE, {"kind": "volatility"}, "not credible"),
        (LEVELS / 10, {"kind": "volatility"}, "--units"),
        (pd.DataFrame({"SPX": CLOSE, "Return": RETURNS}), {}, "--column"),
        (bars().set_axis(list("abcd"), axis=1), {}, "--column"),
        (CLOSE[::13], {}, "--periods-per-year"),
    ],
)
def test_what_the_data_cannot_settle_names_the_option(data, settings, advice):
    with pytest.raises(InputError, match=advice):
        as_panel(data, **settings)


@pytest.mark.parametrize("name", ["vdax.csv", "VIX_History.csv", "implied_vol.txt"])
def test_a_volatility_index_is_known_by_its_name(tmp_path, name):
    with pytest.warns(DataWarning, match="read as volatility"):
        assert_holds(read(tmp_path, LEVELS.to_csv(), name), LEVELS / 100)
    assert_holds(read(tmp_path, LEVELS.to_csv(), name, kind="prices"), LEVELS)


def test_a_volatility_index_does_not_pass_among_prices():
    frame = pd.DataFrame({"VIXY": LEVELS, "^VIX": LEVELS})
    with pytest.warns(DataWarning, match="left out"):
        panel = as_panel(frame)
    assert (panel.kind, panel.names, list(panel.rejected)) == ("prices", ["VIXY"], ["^VIX"])
    with pytest.warns(DataWarning, match="read as volatility"):
        assert as_panel(frame, column="^VIX").kind == "volatility"


@pytest.mark.parametrize("scale", [1, 252, 1e4])
def test_realised_variance_is_brought_to_one_period(scale):
    variance = 0.7 * RETURNS**2 + 1e-6
    history = as_panel(pd.DataFrame({"close": CLOSE, "rv5": scale * variance})).histories()[0]
    np.testing.assert_allclose(history.fields["realised_variance"], variance)


def test_realised_variance_alone_is_a_volatility_series():
    variance = RETURNS**2 + 1e-6
    assert_holds(as_panel(variance.rename("realized_variance")), np.sqrt(252 * variance))


@pytest.mark.parametrize(
    ("frequency", "periods"), [("B", 252), ("D", 365), ("W", 52), ("ME", 12), ("QE", 4)]
)
def test_periods_per_year(frequency, periods):
    close = CLOSE.set_axis(pd.date_range("2001-01-01", periods=len(CLOSE), freq=frequency))
    assert as_panel(close).periods_per_year == periods


def test_each_series_keeps_its_own_calendar():
    coin = CLOSE.set_axis(pd.date_range("2021-03-01", periods=len(CLOSE)))
    panel = as_panel(pd.DataFrame({"A": CLOSE, "B": CLOSE, "BTC": coin}))
    assert [history.periods_per_year for history in panel.histories()] == [252, 252, 365]


def test_no_row_is_invented():
    close = pd.Series([100, 101, 99], pd.to_datetime(["2024-03-27", "2024-03-28", "2024-04-01"]))
    np.testing.assert_allclose(as_panel(close).histories()[0].returns, np.log([1.01, 99 / 101]))


def test_intraday_bars_become_days_with_realised_variance(tmp_path):
    times = [day + pd.Timedelta(hours=hour) for day in CLOSE.index[:15] for hour in (9, 11, 13, 15)]
    hourly = bars(CLOSE.set_axis(pd.DatetimeIndex(times, name="Date")))
    apart = hourly.assign(Time=hourly.index.strftime("%I:%M %p")).set_axis(hourly.index.normalize())
    for frame in (hourly, apart):
        panel = read(tmp_path, frame[::-1].to_csv())
        assert_holds(panel, pd.Series(CLOSE[3::4].to_numpy(), CLOSE.index[:15]))
        day = hourly[4:8]
        moves = np.diff(np.log([day["Open"].iloc[0], *day["Close"]]))
        assert panel["realised_variance"].iloc[1, 0] == pytest.approx((moves**2).sum())
        assert panel["high"].iloc[1, 0] == day["High"].max()


@pytest.mark.parametrize(
    ("close", "message"),
    [
        (dated([100, 100, 51, 51]), "2001-01-03: ÷1.961, like a 2-for-1 split"),
        (CLOSE.where(CLOSE.index < "2021-04", CLOSE * 10), "2021-04-01: ×.*too large to trust"),
        (CLOSE.mask(CLOSE.index.month == 4).ffill(), "22 rows through 2021-04-30 did not move"),
        (CLOSE[CLOSE.index.month != 4], "2021-05-03: 1 row spanned 24 periods since 2021-03-31"),
    ],
)
def test_warnings(close, message):
    with pytest.warns(DataWarning, match=message):
        assert_holds(as_panel(close), close)


def test_filled_weekends_are_dropped():
    with pytest.warns(DataWarning, match="on weekends only repeated"):
        panel = as_panel(CLOSE.asfreq("D").ffill())
    assert_holds(panel)
    assert panel.periods_per_year == 252


def test_an_impossible_bar_keeps_only_its_close():
    frame = bars()
    frame.loc["2021-03-09", ["Open", "High"]] = CLOSE["2021-03-09"] - 1
    with pytest.warns(DataWarning, match="2021-03-09: 1 row had a close above the high"):
        panel = as_panel(frame)
    assert_holds(panel)
    assert list(panel["low"].index[panel["low"].isna().any(axis=1)]) == [pd.Timestamp("2021-03-09")]


def test_choosing_series_and_dates():
    frame = pd.DataFrame({name: prices(600, seed) for seed, name in enumerate("ABC")})
    panel = as_panel(frame, series=["c", "A"], start="2001-03", end="2001")
    assert panel.names == ["C", "A"]
    assert_holds(panel, frame.loc["2001-03":"2001", "C"])


LONG = pd.concat({"A": CLOSE, "B": 2 * CLOSE}, names=["ticker"])


@pytest.mark.parametrize(
    "data",
    [
        CLOSE[::-1],
        CLOSE.tz_localize("Europe/Berlin"),
        CLOSE.to_period("D"),
        CLOSE.set_axis(CLOSE.index.date),
        CLOSE.set_axis(CLOSE.index.strftime("%d/%m/%Y")),
        CLOSE.astype(object),
        CLOSE.astype("Float64"),
        CLOSE.reset_index(),
        LONG,
        LONG.unstack(0),
        LONG.reset_index().astype({"ticker": "category"}),
        LONG.rename({"A": 1.0, "B": 2.0}).rename_axis(["permno", "date"]).reset_index(),
        pd.concat({"A": bars(), "B": 2 * bars()}, axis=1),
        pd.concat({"A": bars(), "B": 2 * bars()}, axis=1).swaplevel(axis=1).reset_index(),
    ],
)
def test_pandas_shapes(data):
    before = data.copy()
    assert_holds(as_panel(data))
    assert data.equals(before)


def test_a_panel_passes_through():
    panel = volcore.load_market("ftse")
    assert as_panel(panel) is panel


def test_one_ticker_in_two_spellings_is_pointed_out():
    table = CLOSE.rename("close").rename_axis("date").reset_index()
    table["ticker"] = np.where(table.index < len(table) // 2, "KO", "ko")
    with pytest.warns(DataWarning, match="KO and ko"):
        assert as_panel(table).names == ["KO", "ko"]
