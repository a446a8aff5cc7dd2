"""A screen of 500 underlyings against reading its files."""

import numpy as np
import pandas as pd
import pytest

import volcore
from volcore.data.readers.chains import read_chains

NAMES, DAYS, STRIKES = 500, 2500, 60
WEEKS = [1, 2, 3, 4, 7, 11, 15, 24, 37, 50]  # to each expiry


def market():
    """Ten years of bars, and one day's chain of 600,000 quotes."""
    rng, names = np.random.default_rng(0), np.array([f"S{n:03}X" for n in range(NAMES)])
    dates = pd.bdate_range(end="2024-03-08", periods=DAYS)
    volatility = rng.uniform(0.15, 0.5, (NAMES, 1))
    closes = 100 * np.exp(np.cumsum(rng.normal(0, volatility / 16, (NAMES, DAYS)), axis=1))
    opens = closes * np.exp(rng.normal(0, volatility / 20, closes.shape))
    beyond = np.exp(np.abs(rng.normal(0, volatility / 40, closes.shape)))
    bars = {"open": opens, "high": np.maximum(opens, closes) * beyond, "close": closes}
    bars |= {"low": np.minimum(opens, closes) / beyond}
    prices = pd.DataFrame(
        {"date": np.tile(dates, NAMES), "ticker": names.repeat(DAYS)}
        | {field: values.ravel().round(4) for field, values in bars.items()}
    )
    name, week, rung, is_put = np.indices((NAMES, len(WEEKS), STRIKES, 2)).reshape(4, -1)
    days, spot = 7 * np.array(WEEKS)[week], closes[name, -1]
    strike = (spot * (1 + 0.01 * (rung - STRIKES / 2))).round(2)
    price = volcore.black_price(volatility[name, 0], spot, strike, days / 365, is_put == 0)
    chain = pd.DataFrame(
        {
            "date": dates[-1],
            "ticker": names[name],
            "expiry": dates[-1] + pd.to_timedelta(days, "D"),
            "strike": strike,
            "type": np.where(is_put, "P", "C"),
            "bid": (0.99 * price).round(2),
            "ask": (1.01 * price + 0.01).round(2),
            "underlying": spot.round(2),
        }
    )
    return prices, chain


LAYOUTS = ["a CSV file each", "two CSV files", "two Parquet files"]


def write(folder, layout):
    paths = []
    for name, frame in zip(["prices", "chains"], market(), strict=True):
        paths.append(path := folder / name)
        path.mkdir()
        if layout == "a CSV file each":
            for ticker, rows in frame.groupby("ticker"):
                rows.to_csv(path / f"{ticker}.csv", index=False)
        elif layout == "two CSV files":
            frame.to_csv(path / "all.csv", index=False)
        else:
            frame.to_parquet(path / "all.parquet")
    return paths


@pytest.fixture(scope="module", params=LAYOUTS)
def files(request, tmp_path_factory):
    return request.param, *write(tmp_path_factory.mktemp("screen"), request.param)


@pytest.mark.parametrize("contender", ["volcore", "reading alone"])
def test_500_underlyings(measure, files, contender):
    layout, prices, chains = files

    def screen():
        assert volcore.screen(prices, options=chains, jobs=1).expiries["ratio"].count() == 5000

    call, target = {
        "volcore": (screen, None),
        "reading alone": (lambda: (volcore.read_prices(prices), read_chains(chains)), 0.5),
    }[contender]
    measure(f"Read and screen 500 underlyings ({layout})", contender, call, target=target, rounds=3)
