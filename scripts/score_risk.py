"""The figures in docs/risk.md and docs/covariance.md.

python scripts/score_risk.py DATA_FOLDER [var] [earlier-var] [covariance] [others]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import volcore

VAR_MARKETS = {
    "US stocks": "stocks/us_ohlcv_2019_2024.parquet",
    "Funds": "world/funds.parquet",
    "Japanese stocks": "world/japan.parquet",
}
OTHER_PANELS = [
    "japan",
    "singapore",
    "korea",
    "us_2023_2025",
    "indices",
    "currencies",
    "futures",
    "coins",
]
BOOKS, NAMES = 20, 20


def breach_rate(rows: pd.DataFrame, horizon: int) -> float:
    rows = rows[(rows["horizon"] == horizon) & (rows["level"] == 0.99)].dropna(subset="loss")
    return (rows["loss"] > rows["var"]).mean()


def pinball(loss: pd.Series, var: pd.Series) -> float:
    return ((loss - var) * (0.99 - (loss < var))).mean()


def history_of(panel: volcore.Panel, values: pd.Series, start: str, of_book: bool) -> pd.DataFrame:
    history = volcore.portfolio_risk(panel, values, test_start=start).history
    return history[(history["series"] == "(book)") == of_book]


def score_var(panel: volcore.Panel, start: str) -> dict[str, float]:
    contest = volcore.compare(panel, ["pretrained"], 10, test_start=start, risk=True)
    longs = contest.risk
    ten = longs.query("horizon == 10").merge(contest.forecasts, on=["series", "origin"])
    plain = 2.6 * ten["forecast"] * np.sqrt(10 / 252)
    shorts = history_of(panel, pd.Series(-1.0, panel.names), start, of_book=False)
    figures = {"pinball over 2.6 σ": pinball(ten["loss"], ten["var"]) / pinball(ten["loss"], plain)}
    random, histories = np.random.default_rng(0), {"long": longs, "short": shorts}
    for kind, lowest in {"long books": 0, "long-short books": -1}.items():
        books = [
            pd.Series(random.uniform(lowest, 1, NAMES), random.choice(panel.names, NAMES, False))
            for _ in range(BOOKS)
        ]
        histories[kind] = pd.concat(
            [history_of(panel, book, start, of_book=True) for book in books]
        )
    for horizon in (1, 10):
        figures |= {
            f"{kind}, {horizon}": 100 * breach_rate(rows, horizon)
            for kind, rows in histories.items()
        }
    return figures


def first_hundred_stocks(folder: Path) -> pd.DataFrame:
    """By name, of those with nearly every day since 2008."""
    stocks = pd.read_parquet(folder / "stocks/us_ohlcv_2000_2019.parquet")
    days = stocks[pd.to_datetime(stocks["date"]) >= "2008"].groupby("ticker", observed=True).size()
    return stocks[stocks["ticker"].isin(sorted(days.index[days >= days.max() - 5])[:100])]


def show_contest(name: str, data: volcore.Panel | pd.DataFrame, start: str) -> None:
    scores = volcore.compare_covariance(data, test_start=start).scores
    print(f"{name}, from {start}\n{scores.round(4).to_string(index=False)}", flush=True)


def show_var(markets: dict[str, volcore.Panel], start: str) -> None:
    table = pd.DataFrame({name: score_var(panel, start) for name, panel in markets.items()})
    print(f"From {start}\n{table.round(3)}", flush=True)


def main(folder: Path, parts: list[str]) -> None:
    if "covariance" in parts:
        show_contest("100 US stocks", first_hundred_stocks(folder), "2012-01-01")
        show_contest("Funds", volcore.read_prices(folder / "world/funds.parquet"), "2018-01-01")
    if "var" in parts:
        markets = {name: volcore.read_prices(folder / file) for name, file in VAR_MARKETS.items()}
        show_var(markets, "2021-01-01")
    if "earlier-var" in parts:
        stocks = volcore.as_panel(first_hundred_stocks(folder))
        japan = volcore.read_prices(folder / "world/japan.parquet", end="2019-12-31")
        show_var({"100 US stocks": stocks, "Japanese stocks": japan}, "2006-01-01")
    for name in OTHER_PANELS if "others" in parts else []:
        show_contest(name, volcore.read_prices(folder / f"world/{name}.parquet"), "2020-01-01")


if __name__ == "__main__":
    warnings.simplefilter("ignore", volcore.DataWarning)
    main(Path(sys.argv[1]), sys.argv[2:] or ["var", "earlier-var", "covariance", "others"])
