"""Charts as matplotlib figures, in one style.

matplotlib's settings are shared by all threads, so the style is set on each figure's own parts.
"""

import io
from collections.abc import Sequence
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from volcore.report.document import Chart

WIDTH = 9.0  # inches
_FONT, _FONT_SIZE, _TITLE_SIZE = "DejaVu Sans", 9, 11


class _NotebookFigure(Figure):
    """Shows in a notebook even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return to_png(self)


def draw(charts: Sequence[Chart]) -> Figure:
    """The charts on one figure, one under another."""
    heights = [chart.height for chart in charts]
    figure = _NotebookFigure(figsize=(WIDTH, sum(heights)), layout="constrained")
    panes = figure.subfigures(len(charts), height_ratios=heights, squeeze=False)
    titles = []
    for chart, pane in zip(charts, panes.flat, strict=True):
        titles.append(pane.suptitle(chart.title, x=0.01, ha="left", fontweight="bold"))
        chart.draw(pane)
    for axes in figure.axes:
        _style_axes(axes)
    for legend in figure.findobj(Legend):
        legend.set_frame_on(False)
    for text in figure.findobj(Text):
        _style_text(text, _TITLE_SIZE if text in titles else _FONT_SIZE)
    return figure


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=140)
    return buffer.getvalue()


def _style_axes(axes: Axes) -> None:
    if not axes.images:
        axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    axes.spines[["right", "top"]].set_visible(False)
    axes.tick_params(labelsize=_FONT_SIZE)
    for line in axes.lines:
        line.set_linewidth(min(line.get_linewidth(), 1.2))
    if isinstance(dates := axes.xaxis.get_major_locator(), AutoDateLocator):
        axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))
    for axis in (axes.xaxis, axes.yaxis):  # a tick's text is set anew from these when it is drawn
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if (drawable := list(map(_drawable, labels))) != labels:
            axis.set_ticks(axis.get_ticklocs(), drawable)


def _style_text(text: Text, size: float) -> None:
    words = _drawable(text.get_text())
    fonts = dict.fromkeys([_FONT, *filter(None, map(_font_with, words))])
    # A ticker with dollar signs is not a formula.
    text.set(text=words, fontfamily=list(fonts), fontsize=size, parse_math=False)


def _drawable(words: str) -> str:
    """With its code in place of each character that no installed font has."""
    missing = {char for char in words if not _font_with(char)}
    return words.translate({ord(char): ascii(char)[1:-1] for char in missing})


@cache
def _font_with(char: str) -> str:
    if char.isascii():
        return _FONT if char.isprintable() or char == "\n" else ""
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != _FONT):
        is_placeholder = font.name.startswith("Last Resort")  # it draws a box for any character
        if not is_placeholder and font_manager.get_font(font.fname).get_char_index(ord(char)):
            return font.name
    return ""
