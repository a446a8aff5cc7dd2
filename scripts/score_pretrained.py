"""Print the model card's tables, from `volcore.compare`.

python scripts/score_pretrained.py DATA_FOLDER
"""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import pandas as pd
import pretraining_data as data

import volcore
from volcore.data.panel import Panel

BASELINE, MODEL = "gjr-t", "pretrained"
#: Each market's first scored year in the long span and in the recent one, if it has that span.
MARKETS = {
    "us_ohlcv_2000_2019": (2005, None),
    "us_ohlcv_2019_2024": (None, 2021),
    "us_small": (2005, 2020),
    "japan": (2005, 2020),
    "singapore": (2005, 2020),
    "france": (2005, 2020),
    "china": (2005, None),
    "brazil": (2005, None),
    "indices": (2005, 2020),
    "funds": (2005, 2020),
    "futures": (2005, 2020),
    "currencies": (2005, 2020),
    "coins": (2005, 2020),
}
HELD_OUT = {
    "korea": (None, 2020),
    "turkey": (None, 2020),
    "russia": (2005, 2020),
    "germany": (2005, None),
}
_FIRST_FIT_DAYS = 252


def contest(panel: Panel, year: int, **options: Any) -> pd.DataFrame:
    """Series × (figure, horizon): the model's `qlike`, `gain` and `coverage`, the last two in %."""
    start = max(pd.Timestamp(year, 1, 1), panel.main.index[_FIRST_FIT_DAYS])
    result = volcore.compare(
        panel, [BASELINE, MODEL], test_start=start, refit_every=252, train_days=2000, **options
    )
    table = result.by_series.pivot(index="series", columns=["model", "horizon"])
    qlike = table["qlike"][MODEL]
    gain = 100 * (1 - qlike / table["qlike"][BASELINE])
    return pd.concat(
        {"qlike": qlike, "gain": gain, "coverage": 100 * table["coverage"][MODEL]}, axis=1
    )


def cell(figures: Iterable[float] | None) -> str:
    if figures is None:
        return ""
    return " / ".join(f"{figure:.1f}".replace("-", "−") for figure in figures)


def market_rows(folder: Path) -> Iterator[list[str]]:
    yield ["Market", "Series", "From 2005", "From 2020", "From 2020, alone", "90% interval covers"]
    for market, (long, recent) in (MARKETS | HELD_OUT).items():
        panel = data.prices(folder, market)
        runs = [
            contest(panel, long) if long else None,
            contest(panel, recent) if recent else None,
            contest(panel, recent, alone=True) if recent else None,
        ]
        gains = [None if run is None else run["gain"].median() for run in runs]
        longest = next(run for run in runs if run is not None)
        label = f"`{market}` (held out)" if market in HELD_OUT else f"`{market}`"
        yield [label, str(len(longest)), *map(cell, gains), cell(longest["coverage"].mean())]


def long_rows(folder: Path) -> Iterator[list[str]]:
    yield ["From 2005, 63 / 252 days ahead", "Under GJR-t", "90% interval covers"]
    for market in ("us_small", "france", "indices", "funds", "futures", "currencies", "coins"):
        run = contest(data.prices(folder, market), 2005, horizons=(63, 252))
        yield [f"`{market}`", cell(run["gain"].median()), cell(run["coverage"].mean())]


def stock_rows(folder: Path) -> Iterator[list[str]]:
    yield ["`us_ohlcv_2019_2024`, given", "Under GJR-t"]
    panel, earnings = data.prices(folder, "us_ohlcv_2019_2024"), data.earnings(folder)
    cases: dict[str, dict[str, Any]] = {
        "Report dates": {"events": earnings},
        "Report dates, with no timing": {"events": earnings.drop(columns="timing")},
        "The VIX": {"implied": data.market_implied(folder)},
    }
    for label, options in cases.items():
        yield [label, cell(contest(panel, 2021, **options)["gain"].median())]


def gauge_rows(folder: Path) -> Iterator[list[str]]:
    """Each index alone, on the years from 2005 that the gauge covers."""
    yield ["Index", "With implied volatility", "With realised variance"]
    implied = data.own_implied(folder)
    for name in data.MAJORS:
        cut = None
        if name in implied:
            quotes = implied[[name]].dropna()
            panel = data.index(folder, name, quotes.index[-1])
            year = max(quotes.index[0].year, 2005)
            cut = _cut(contest(panel, year), contest(panel, year, implied=quotes))
        panel = data.index(folder, name, data.OXFORD_MAN_END)
        measured = data.with_realised_variance(folder, panel)
        realised = None
        if measured["realised_variance"].notna().any(axis=None):
            realised = _cut(contest(panel, 2005), contest(measured, 2005))
        yield [f"`{name}`", cell(cut), cell(realised)]


def _cut(without: pd.DataFrame, given: pd.DataFrame) -> pd.Series:
    return 100 * (1 - given["qlike"] / without["qlike"]).median()


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    for table in (market_rows, stock_rows, gauge_rows, long_rows):
        for number, row in enumerate(table(folder)):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print(len(row) * "|---" + "|")
        print()


if __name__ == "__main__":
    main()
