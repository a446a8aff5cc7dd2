"""Charts as matplotlib figures, in one style and without touching pyplot's global state."""

import io
from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure

from volcore.report.document import Chart

WIDTH = 9.0  # inches
_STYLE = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "date.converter": "concise",
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # a ticker with dollar signs is not a formula
}


class _NotebookFigure(Figure):
    """Shows in a notebook even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return to_png(self)


def draw(charts: Sequence[Chart]) -> Figure:
    """The charts on one figure, one under another."""
    heights = [chart.height for chart in charts]
    with matplotlib.rc_context(_STYLE):
        figure = _NotebookFigure(figsize=(WIDTH, sum(heights)), layout="constrained")
        panes = figure.subfigures(len(charts), height_ratios=heights, squeeze=False)
        for chart, pane in zip(charts, panes.flat, strict=True):
            pane.suptitle(chart.title, x=0.01, ha="left", fontweight="bold")
            chart.draw(pane)
    return figure


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure.savefig(buffer, format="png", dpi=140)
    return buffer.getvalue()
