import json
import sys
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import volcore
from option_markets import jumpy_chain, textbook_price
from simulate import dated
from volcore.report.expiries import term_structures
from volcore.report.figures import draw, to_png

TODAY, DAYS = pd.Timestamp("2024-03-08"), (7, 21, 49, 182)
COLUMNS = "series date expiry sessions forward strike implied forecast lower upper ratio"


def closes(name="XYZ", seed=0, volatility=0.2, after=0):
    """They stand at 100 today, and go on for `after` days."""
    steps = np.random.default_rng(seed).normal(0, volatility / np.sqrt(252), 700 + after).cumsum()
    start = TODAY - pd.offsets.BDay(699)
    return dated(100 * np.exp(steps - steps[699]), name, start)


def snapshot(name="XYZ", volatility=0.25, days=DAYS, rate=0.0, carry=0.0, skew=0.0, variance=None):
    """`variance` gives the total to each expiry, in place of a flat `volatility`."""
    life, strike, is_call = (
        a.ravel() for a in np.meshgrid(days, np.arange(70, 131, 2.5), [True, False])
    )
    years = life / 365
    forward = 100 * np.exp(carry * years)
    level = volatility if variance is None else np.sqrt(variance(life) / years)
    smile = level + skew * np.log(strike / forward)
    price = np.exp(-rate * years) * textbook_price(smile, forward, strike, years, is_call)
    terms = {"date": TODAY, "expiry": TODAY + pd.to_timedelta(life, "D"), "strike": strike}
    quotes = {"type": np.where(is_call, "call", "put"), "bid": 0.99 * price, "ask": 1.01 * price}
    return pd.DataFrame(terms | quotes | {"underlying": 100.0, "ticker": name})


def test_a_planted_forward_and_volatility_are_found_under_interest_and_skew():
    chain = snapshot(rate=0.05, carry=-0.06, skew=-0.3)
    found = volcore.screen(closes(), options=chain).expiries
    assert list(found.columns[:11]) == COLUMNS.split()
    assert_allclose(found["forward"], 100 * np.exp(-0.06 * np.array(DAYS) / 365), rtol=1e-5)
    assert_allclose(found["implied"][1:], 0.25, atol=5e-5)
    assert found["implied"][0] == pytest.approx(0.25, rel=1e-3)  # too few strikes show its rate
    assert list(found["strike"]) == [100, 100, 100, 97.5]
    assert list(found["early_exercise"]) == [False, False, False, True]
    assert volcore.screen(options=chain, rate=0).expiries["implied"].iloc[-1] < 0.246


def test_the_forecast_is_todays_to_each_expiry_on_the_markets_basis():
    found = volcore.screen(
        closes("another name", after=30), options=snapshot(days=(3, *DAYS, 728))
    ).expiries
    assert list(found["sessions"]) == [1, 5, 15, 35, 130, 520] and set(found["series"]) == {"XYZ"}
    own = pd.concat([volcore.forecast(closes(), days) for days in (found["sessions"][:5], 520)])
    scale = np.sqrt(found["sessions"] / 252 * 365 / np.array([3, *DAYS, 728]))
    for name in ("forecast", "lower", "upper"):
        assert_allclose(found[name], own[name].to_numpy() * scale, rtol=1e-6)
    assert_allclose(found["ratio"], 0.25 / found["forecast"])


def test_weekly_prices_run_on_calendar_time():
    found = volcore.screen(weekly := closes()[4::5], options=snapshot(days=[3])).expiries
    assert found["forecast"].item() == pytest.approx(volcore.forecast(weekly, 1)["forecast"].item())


def test_sessions_leave_out_the_holidays_of_the_past_or_of_an_exchange():
    prices = closes()
    easter_free = prices.drop(pd.to_datetime(["2022-04-15", "2023-04-07"]))
    counts = [
        volcore.screen(data, options=snapshot(days=[28]), calendar=name).expiries["sessions"].item()
        for data, name in [(prices, None), (easter_free, None), (prices, "XNYS")]
    ]
    assert counts == [20, 19, 19]


def test_many_underlyings_are_ranked_and_one_failure_loses_no_other(cli, tmp_path):
    volatilities = {"AAA": 0.2, "BRK.B": 0.6, "CCC": 0.1, "NOPRICE": 0.2, "OLD": 0.9, "ONELEG": 0.2}
    chain = pd.concat([snapshot(*each) for each in volatilities.items()])
    chain.loc[chain["ticker"] == "OLD", "date"] -= pd.Timedelta(days=18)
    chain[(chain["ticker"] != "ONELEG") | (chain["type"] == "put")].to_csv(tmp_path / "c.csv")
    names = ["AAA", "BRK-B", "CCC", "OLD", "ONELEG", "UNLISTED"]
    pd.concat([closes(name, seed) for seed, name in enumerate(names)], axis=1).to_csv(
        tmp_path / "p.csv"
    )
    files = [tmp_path / "p.csv", "--options", tmp_path / "c.csv", "--out", tmp_path / "out"]
    found = json.loads(cli("screen", *files, "--json", status=3).stdout)
    assert set(found["failures"]) == {"NOPRICE", "ONELEG"}
    assert found["verdict"].startswith("Dearest: BRK.B") and "Cheapest: CCC" in found["verdict"]
    table = pd.read_csv(tmp_path / "out/expiries.csv").groupby("series").first()
    assert table["status"].to_dict() == dict.fromkeys(list(volatilities)[:4], "ok") | {
        "OLD": "stale"
    }
    assert list(table.index[table["forecast"].isna()]) == ["NOPRICE"]
    assert (tmp_path / "out/report.html").read_text(encoding="utf-8").count("<img") == 1


def test_files_that_name_no_underlying_go_by_their_own_names_if_the_prices_do(tmp_path):
    for name, volatility in {"AAA": 0.2, "BBB": 0.4}.items():
        snapshot(name, volatility).drop(columns="ticker").to_csv(tmp_path / f"{name}.csv")
    found = volcore.screen(pd.concat([closes("AAA"), closes("BBB", 1)], axis=1), options=tmp_path)
    assert found.expiries.groupby("series")["implied"].mean().round(3).to_dict() == {
        "AAA": 0.2,
        "BBB": 0.4,
    }
    both = pd.concat([closes("AAA"), closes("BBB", 1)], axis=1)
    one = volcore.screen(both, options=tmp_path, reading={"series": "bbb"})
    assert set(one.expiries["series"]) == {"BBB"}
    with pytest.raises(volcore.InputError, match="two different quotes"):
        volcore.screen(closes(), options=tmp_path)


def test_earlier_days_say_how_unusual_the_ratio_is():
    usual, dear = (jumpy_chain(200, premium=premium) for premium in (0.2, 1.5))
    days = usual["date"].unique()
    chain = pd.concat([usual[usual["date"] < days[-1]], dear[dear["date"] == days[-1]]])
    result = volcore.screen(options=chain)
    assert (result.expiries["percentile"] == 100).all() and "unusually dear" in result.verdict

    prices = usual.groupby("date")["underlying"].first()
    short = usual[usual["date"] >= days[-31]]
    today = volcore.screen(prices, options=short).expiries.iloc[-1]
    ratios = []
    for day in days[-31:-1]:
        rows = volcore.screen(prices, options=short[short["date"] == day]).expiries
        distance = np.log(rows["sessions"] / today["sessions"]).abs()
        ratios += list(rows["ratio"][[distance.idxmin()]][distance.round(6) <= np.log(2.0001)])
    assert today["earlier_days"] == len(ratios) >= 20
    assert today["usual_ratio"] == pytest.approx(np.median(ratios), rel=1e-5)
    assert today["percentile"] == pytest.approx(100 * np.mean(np.array(ratios) < today["ratio"]))


def test_an_earlier_date_uses_nothing_later():
    chain = jumpy_chain(150)
    asked = volcore.screen(options=chain, date="2005-06-15", model="gjr-t")
    cut = volcore.screen(options=chain[chain["date"] <= "2005-06-15"], model="gjr-t")
    pd.testing.assert_frame_equal(asked.expiries, cut.expiries)


@pytest.mark.parametrize(
    ("days", "timing", "expiry", "source"),
    [
        (10, "", 21, "earlier expiry"),
        (7, "after close", 21, "earlier expiry"),
        (7, "before open", 7, "later expiry"),
    ],
)
def test_the_move_implied_for_an_event_stands_beside_the_expected_one(days, timing, expiry, source):
    chain = snapshot(variance=lambda life: 0.2**2 * life * 5 / 7 / 252 + 0.06**2 * (life >= expiry))
    prices = closes()
    reports = prices.index[50::63]
    prices *= np.exp((0.05 * prices.index.isin(reports) * np.resize([1, -1], 700)).cumsum())
    events = pd.DataFrame({"date": [*reports, TODAY + pd.Timedelta(days=days)], "series": "XYZ"})
    events["timing"] = ["before open"] * len(reports) + [timing]
    (move,) = volcore.screen(prices.rename("GSPC"), options=chain, events=events).moves.itertuples()
    assert ((move.expiry - TODAY).days, move.ordinary_from) == (expiry, source)
    assert move.implied_move == pytest.approx(0.06, rel=1e-4) and 0.03 < move.expected_move < 0.07


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
@pytest.mark.parametrize(
    ("spoil", "status", "kind"),
    [
        (lambda p, c: (p[:-13], c), "stale", "stale prices"),
        (lambda p, c: (1.1 * p[:-1], c), "check", "unseen move"),
        (lambda p, c: (p, c.assign(ask=2 * c["ask"])), "check", "wide spread"),
        (lambda p, c: (p, c[c["strike"] > 108]), "check", "far strike"),
        (lambda p, c: (p, c.assign(ask=c["ask"].mask(c["strike"] == 100, 50))), "ok", "misquote"),
    ],
)
def test_doubts_are_marked(spoil, status, kind):
    prices, chain = spoil(closes(), snapshot(days=[21]))
    result = volcore.screen(prices, options=chain)
    assert result.expiries["status"].item() == status and kind in set(result.findings["kind"])
    assert status != "ok" or result.expiries["implied"].item() == pytest.approx(0.25)


Options = namedtuple("Options", "calls puts underlying")


def as_yahoo(chain, root="XYZ"):
    """The columns of yfinance's frames: only a contract's symbol gives its expiry and side."""
    letters, digits = (
        chain["type"].str[0].str.upper(),
        (1000 * chain["strike"]).map("{:08.0f}".format),
    )
    traded = TODAY.tz_localize("UTC") + pd.to_timedelta(20 - 24 * (chain["strike"] % 5 > 0), "h")
    frame = pd.DataFrame(
        {
            "contractSymbol": root + chain["expiry"].dt.strftime("%y%m%d") + letters + digits,
            "lastTradeDate": traded,
        }
    )
    last = chain["bid"] / 0.99 * np.where(chain["strike"] % 5 > 0, 1.2, 1)
    frame = frame.assign(strike=chain["strike"], lastPrice=last, bid=chain["bid"], ask=chain["ask"])
    frame = frame.assign(volume=3.0, impliedVolatility=1e-5, inTheMoney=False, currency="USD")
    return Options(frame[letters == "C"], frame[letters == "P"], {"regularMarketPrice": 100.0})


def test_yfinances_frames_are_read_however_they_are_passed(tmp_path):
    chain = snapshot(carry=0.1)
    expected, legs = volcore.screen(closes(), options=chain).expiries, as_yahoo(chain)
    pd.concat(legs[:2]).to_csv(tmp_path / "saved.csv")
    shut = pd.concat(legs[:2]).assign(bid=0.0, ask=0.0)
    for options in (legs, [legs.calls, legs.puts], tmp_path / "saved.csv", shut):
        found = volcore.screen(closes(), options=options).expiries
        names = [name for name in COLUMNS.split() if name != "strike"]
        pd.testing.assert_frame_equal(found[names], expected[names])


def test_a_ticker_downloads_prices_and_chains(cli, monkeypatch):
    class Ticker:
        def __init__(self, symbol):
            self.chain = snapshot()[: 0 if symbol == "BARE" else None]
            self.options = tuple(self.chain["expiry"].dt.strftime("%Y-%m-%d").unique())

        def option_chain(self, date):
            return as_yahoo(self.chain[self.chain["expiry"] == date], "SPXW")

    def download(tickers, **_):
        frame = pd.concat({name: closes().to_frame("Adj Close") for name in tickers}, axis=1)
        return frame.rename_axis(columns=["Ticker", "Price"]).swaplevel(axis=1)

    monkeypatch.setitem(sys.modules, "yfinance", SimpleNamespace(Ticker=Ticker, download=download))
    found = json.loads(cli("screen", "--ticker", "^spx,bare", "--json", status=3).stdout)
    assert list(found["failures"]) == ["BARE"]
    rows = pd.DataFrame(found["expiries"])
    assert set(rows["series"]) == {"^SPX"} and rows["ratio"].between(1, 1.5).sum() == len(DAYS)


def test_deribits_coins_and_hours():
    chain, moment = snapshot("BTC", 0.5, days=[1, 8]), TODAY + pd.Timedelta(hours=14)
    years = (chain["expiry"] + pd.Timedelta(hours=8) - moment) / pd.Timedelta(days=365)
    mark = textbook_price(0.5, 101, chain["strike"], years, chain["type"] == "call") / 101
    parts = chain["expiry"].dt.strftime("%-d%b%y").str.upper(), chain["type"].str[0].str.upper()
    names = (
        "BTC-" + parts[0] + chain["strike"].map("-{:g}-".format).str.replace(".", "d") + parts[1]
    )
    book = pd.DataFrame({"instrument_name": names, "mark_price": mark, "mark_iv": 50.0})
    book = book.assign(bid_price=0.98 * mark, ask_price=1.02 * mark, underlying_price=101.0)
    prices = closes("BTC-USD").set_axis(pd.date_range(end=TODAY, periods=700))
    found = volcore.screen(
        pd.concat([prices, prices.rename("ETH-USD")], axis=1), options=book
    ).expiries
    assert list(found["sessions"]) == [1, 8] and set(found["date"]) == {TODAY}
    assert_allclose(found[["forward", "implied"]], [[101, 0.5]] * 2, rtol=1e-4)
    assert found["forecast"].notna().all()


def test_the_deribit_snapshot_gives_the_exchanges_own_figures(shared):
    file = shared / "option-files/deribit_snapshot.csv"
    found, book = volcore.screen(options=file).expiries, pd.read_csv(file)
    assert len(found) == 8 and set(found["date"]) == {pd.Timestamp("2026-03-01")}
    for row, (_, own) in zip(found.itertuples(), book.groupby("expiration"), strict=True):
        smile = own.groupby("strike")["mark_iv"].mean() / 100
        assert row.forward == pytest.approx(own["underlying_price"].median(), rel=1e-3)
        assert row.implied == pytest.approx(np.interp(row.forward, smile.index, smile), abs=0.004)


def test_the_cboe_table_is_screened_against_the_index(shared):
    file = shared / "option-files/cboe_quote_table_spx.csv"
    found = volcore.screen(shared / "data/indices/spx.csv", options=file).expiries
    assert list(found["sessions"]) == [1, 3, 5] and list(found["strike"]) == [4495] * 3
    straddle = (49.6 + 50.1 + 50.7 + 51.3) / 2
    assert found["implied"][2] == pytest.approx(
        straddle / 4494 / np.sqrt(14 / 365 / np.pi), rel=0.005
    )


def american_excess(rate, days, volatility=0.25, steps=400):
    """Whether the screen flags early exercise, and by what share it overstates
    the volatility of American options that a binomial tree prices.
    """
    chain = snapshot(days=[days])
    step, sign = days / 365 / steps, np.where(chain["type"] == "call", 1, -1)[:, None]
    up = np.exp(volatility * np.sqrt(step))
    chance, value = (
        (np.exp(rate * step) - 1 / up) / (up - 1 / up),
        np.zeros((len(chain), steps + 2)),
    )
    for level in range(steps, -1, -1):
        exercised = sign * (
            100 * up ** np.arange(-level, level + 1, 2) - chain[["strike"]].to_numpy()
        )
        held = np.exp(-rate * step) * (chance * value[:, 1:] + (1 - chance) * value[:, :-1])
        value = np.maximum(held, exercised)
    row = volcore.screen(options=chain.assign(bid=value, ask=value)).expiries.iloc[0]
    return row["early_exercise"], row["implied"] / volatility - 1


def test_early_exercise_is_flagged_where_it_matters():
    (near, small), (far, large) = american_excess(0.05, 28), american_excess(0.05, 728)
    assert not near and abs(small) < 0.005 and far and abs(large) > 0.02


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": None}, "needs options"),
        ({"date": "2020-01-01"}, "no quotes on or before"),
        ({"date": "friday"}, "not a date"),
        ({"data": closes().shift(900, "B")}, "read up to 2024-03-08"),
        ({"data": pd.concat([closes("A"), closes("B")], axis=1)}, "No price series has its name"),
        ({"options": snapshot().query("type == 'call'")}, "a call and a put of one strike"),
        ({"rate": 5}, "such as 0.04"),
        ({"model": "oracle"}, "no model"),
    ],
)
def test_bad_input_gets_one_clear_error(settings, message):
    with pytest.raises(volcore.InputError, match=message):
        volcore.screen(**{"data": closes(), "options": snapshot()} | settings)


def drawn(name, implied):
    days = pd.to_datetime(["2024-01-02", "2024-02-02"])
    row = {"series": name, "date": days[:1], "expiry": days[1:], "implied": implied}
    figure = draw([term_structures(pd.DataFrame(row).assign(forecast=np.nan), [name], 0.9, "")])
    to_png(figure)
    return figure.axes[0]


def test_the_charts_labels_give_their_ticks_values():
    axes = drawn("SPX", 0.19)
    axes.set_yticks([0, 0.025, 0.05])
    axes.set_ylim(0, 0.2)
    assert [label.get_text() for label in axes.get_yticklabels()] == ["0.0%", "2.5%", "5.0%"]


def test_a_control_code_in_a_name_is_drawn_as_its_escape():
    assert drawn("A\x1b[31m", 0.2).get_title() == r"A\x1b[31m"
