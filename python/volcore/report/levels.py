"""Volatility through time."""

import pandas as pd

from volcore.report.document import Canvas, Chart

_MOST_LINES = 6


def volatility_chart(title: str, volatility: pd.DataFrame) -> Chart:
    """A line for each series (a column) or, for many, their median and spread."""

    def draw(figure: Canvas) -> None:
        axes = figure.subplots()
        if volatility.shape[1] <= _MOST_LINES:
            handles = [axes.plot(path.dropna())[0] for _, path in volatility.items()]
            labels = list(volatility.columns)
        else:
            low, median, high = volatility.quantile([0.1, 0.5, 0.9], axis=1).to_numpy()
            handles = [
                axes.plot(volatility.index, median)[0],
                axes.fill_between(volatility.index, low, high, alpha=0.25, linewidth=0),
            ]
            labels = [f"median of {volatility.shape[1]} series", "middle 80%"]
        figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")

    return Chart(title, draw)
