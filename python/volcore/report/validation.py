"""The tables and charts of a validation pack."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

from volcore.report.document import P_VALUE, Canvas, Chart, Table, Trace, laid_out
from volcore.risk.breaches import tested_rows

_TESTS = {
    "periods": ("periods", ","),
    "breaches": ("breaches", ","),
    "kupiec_p": ("Kupiec", P_VALUE),
    "christoffersen_p": ("Christoffersen", P_VALUE),
    "es_p": ("ES test", P_VALUE),
    "zone": ("zone", ""),
    "grade": ("grade", ""),
}


def book_table(tests: pd.DataFrame, origins: pd.Series, period: str) -> Table | str:
    if tests.empty:
        return ""
    layout = {"horizon": (f"{period}s", ""), "level": ("level", ".1%"), **_TESTS}
    dates = f"{origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}"
    return laid_out(
        tests,
        layout,
        f"Backtests of today's book, {dates}, as p-values",
    )


def pooled_table(tests: pd.DataFrame, period: str) -> Table:
    layout = {
        "scope": ("scope", ""),
        "horizon": (f"{period}s", ""),
        "level": ("level", ".1%"),
        "days": ("origins", ","),
        "breach_rate": ("breaches", ".2%"),
        "p_value": ("too many?", P_VALUE),
        "grade": ("grade", ""),
    }
    return laid_out(tests, layout, "Pooled tests, over all origins and positions")


def year_table(by_year: pd.DataFrame, period: str) -> Table:
    keys = ["scope", "horizon", "level"]
    rates = by_year.set_index([*keys, "year"])["breach_rate"].unstack(sort=False).sort_index(axis=1)
    rates = rates.rename(columns=str)
    formats = dict.fromkeys(rates.columns, ".2%") | {"level": ".1%"}
    return Table(
        rates.reset_index().rename(columns={"horizon": f"{period}s"}), formats, "Breaches by year"
    )


def position_table(
    tests: pd.DataFrame, histories: Iterable[pd.DataFrame], level: float, period: str
) -> Table:
    traces: dict[str, Trace] = {}
    for history in histories:
        figures = history[["loss", "var"]].to_numpy()
        groups: Any = history.groupby("series", observed=True).indices
        traces |= {name: Trace(*figures[rows].T) for name, rows in groups.items()}
    layout = {
        "series": ("series", ""),
        "trace": ("losses and VaR", ""),
        **_TESTS,
        "objections": ("why", ""),
    }
    title = f"Each position's 1-{period} VaR at {100 * level:g}%, the failing ones first"
    return laid_out(tests.assign(trace=tests["series"].map(traces)), layout, title)


def loss_charts(history: pd.DataFrame, amount: str, period: str) -> list[Chart]:
    """Of the book, at one level."""
    return [
        Chart(
            f"The book's {horizon}-{period} losses and its {100 * rows['level'].iloc[0]:g}% VaR",
            partial(_draw_losses, rows, amount),
            2.9,
        )
        for horizon, rows in tested_rows(history).groupby("horizon")
    ]


def _draw_losses(rows: pd.DataFrame, amount: str, figure: Canvas) -> None:
    axes, breaches = figure.subplots(), rows[rows["breach"]]
    axes.vlines(rows["origin"], 0, rows["loss"], color="0.65", linewidth=0.7, label="loss")
    axes.plot(rows["origin"], rows["var"], color="C0", label="VaR")
    axes.plot(rows["origin"], rows["es"], color="C0", alpha=0.35, label="ES")
    axes.plot(breaches["origin"], breaches["loss"], "o", color="C3", markersize=3.5, label="breach")
    axes.yaxis.set_major_formatter(lambda value, _: format(value, amount))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes.margins(x=0.005)
