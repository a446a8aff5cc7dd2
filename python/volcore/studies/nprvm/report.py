"""What the study and a backtest both say about NPRVM."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from volcore.report.document import Canvas, Chart

POINTS = 100  # volatility points per unit of decimal volatility


def vector_counts(vectors: pd.Series) -> dict[str, Any]:
    fitted = vectors[vectors > 0]
    return {
        "median": fitted.median() if len(fitted) else None,
        "min": fitted.min(),
        "max": fitted.max(),
        "latest": vectors.iloc[-1],
        "empty_windows": len(vectors) - len(fitted),
    }


def nprvm_lines(kept_by_window: pd.Series, tomorrow: Mapping[str, Any], train: int) -> str:
    """How sparse NPRVM was, and its call for tomorrow."""
    vectors = vector_counts(kept_by_window)
    kept = "Vectors kept: median {median:g} of {train}, from {min} to {max}; {latest} now."
    if vectors["median"] is None:
        kept = "Vectors kept: none in any window, so NPRVM took no position."
    elif vectors["empty_windows"]:
        kept += " In {empty_windows} of the windows none was kept, and NPRVM stayed out."
    call = "{volatility:.2%} to {forecast:.2%} ({points:+.2g} points), so {position}."
    if pd.isna(tomorrow["change"]):
        call = "no forecast; volatility is {volatility:.2%}."
    if tomorrow["last_quoted"] < tomorrow["origin"]:
        call = "no call, since nothing has been quoted after {last_quoted:%Y-%m-%d}."
    return (kept + "\nNext day after {origin:%Y-%m-%d}: " + call).format(
        **vectors, **tomorrow, train=train, points=POINTS * tomorrow["change"]
    )


def vectors_chart(vectors: pd.Series) -> Chart:
    def draw(figure: Canvas) -> None:
        axes = figure.subplots()
        axes.step(vectors.index, vectors, where="post")
        axes.set_ylabel("vectors")
        axes.set_ylim(bottom=0)

    return Chart("Vectors kept by the chosen NPRVM", draw, height=2.2)
