"""Charts of the NPRVM study."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from volcore.report.document import Chart

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


def cumulative_chart(daily: pd.DataFrame, title: str, unit: str) -> Chart:
    """The running total of each column of date × strategy payoffs."""

    def draw(figure: FigureBase) -> None:
        axes = figure.subplots()
        axes.axhline(0, color="black", linewidth=0.6)
        for strategy, total in daily.cumsum().items():
            axes.plot(total.index, total, label=strategy)
        axes.set_ylabel(unit)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return Chart(title, draw)


def vectors_chart(vectors: pd.Series) -> Chart:
    def draw(figure: FigureBase) -> None:
        axes = figure.subplots()
        axes.step(vectors.index, vectors, where="post")
        axes.set_ylabel("vectors")
        axes.set_ylim(bottom=0)

    return Chart("Vectors kept by the chosen NPRVM", draw, height=2.2)
