"""Downloads, against a stand-in that behaves as yfinance's documentation says."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import CLOSE, bars


def download(tickers, start=None, end=None, auto_adjust=True, progress=True, period=None):
    """Columns are (Price, Ticker), sorted. A failed ticker is blank, and does not raise."""
    if "LIMITED" in tickers:
        raise Exception("Too Many Requests. Rate limited. Try after a while.")
    history = bars().assign(Volume=1000)
    if not auto_adjust:
        history["Adj Close"] = 0.9 * CLOSE
    if period != "max" and not start:
        history = history[-21:]
    frames = {name: history * np.nan if name == "NOPE" else history for name in tickers}
    frame = pd.concat(frames, axis=1, names=["Ticker", "Price"]).dropna(how="all")
    return frame.swaplevel(axis=1).sort_index(axis=1)


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", SimpleNamespace(download=download))


def test_one_ticker(cli):
    [series] = json.loads(cli("vol", "--ticker", "^ftse", "--json").stdout)["series"]
    assert (series["name"], series["column"]) == ("^FTSE", "Adj Close")
    assert series["observations"] == len(CLOSE)


def test_a_failed_ticker_does_not_lose_the_others(cli):
    found = json.loads(cli("vol", "--ticker", "KO,NOPE,HD", "--json", status=3).stdout)
    assert [series["name"] for series in found["series"]] == ["KO", "HD"]
    assert list(found["failures"]) == ["NOPE"]


@pytest.mark.parametrize(("ticker", "cause"), [("NOPE", "no prices"), ("LIMITED", "Rate limited")])
def test_failures(cli, ticker, cause):
    assert cause in cli("vol", "--ticker", ticker, status=2).stderr


def test_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", None)
    assert "pip install yfinance" in cli("vol", "--ticker", "KO", status=2).stderr


def test_todays_session_may_not_be_over(monkeypatch):
    today = pd.Timestamp.now("UTC").tz_localize(None).normalize()
    days = pd.date_range(end=today, periods=len(CLOSE), name="Date")
    frame = download(["KO"], period="max").set_axis(days)
    monkeypatch.setitem(sys.modules, "yfinance", SimpleNamespace(download=lambda *_, **__: frame))
    with pytest.warns(volcore.DataWarning, match="unfinished bar"):
        assert volcore.download_prices("KO").main.index[-1] == days[-2]
    assert volcore.download_prices("KO", end=today).main.index[-1] == today
