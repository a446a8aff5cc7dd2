"""The CNN study's heat maps: one score per series and model."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from volcore.report.document import Chart

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

_MOST_SERIES = 40
_LONGEST_NAME = 24


def score_heat_maps(scores: pd.DataFrame) -> list[Chart]:
    """From the columns `series`, `model`, `rmse` and `accuracy`. Darker is better in both."""
    names, models = scores["series"].unique(), scores["model"].unique()
    shown = names[:_MOST_SERIES]
    which = f", first {len(shown)} of {len(names)} series" if len(shown) < len(names) else ""
    charts = []
    for measure, title, colours, spec in (
        ("rmse", "RMSE", "Blues_r", ".4f"),
        ("accuracy", "Direction accuracy", "Blues", ".3f"),
    ):
        grid = scores.pivot(index="series", columns="model", values=measure).loc[shown, models]
        draw = partial(_heat_map, grid.dropna(axis=1, how="all"), colours, spec)
        charts.append(Chart(f"{title} (darker is better){which}", draw, 0.9 + 0.26 * len(shown)))
    return charts


def _heat_map(grid: pd.DataFrame, colours: str, spec: str, figure: FigureBase) -> None:
    axes = figure.subplots()
    image = axes.imshow(grid, cmap=colours, aspect="auto")
    axes.set_xticks(range(grid.shape[1]), grid.columns)
    axes.set_yticks(range(len(grid)), [name[:_LONGEST_NAME] for name in grid.index])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(grid.to_numpy()):
        dark = np.mean(image.cmap(image.norm(value))[:3]) < 0.55
        ink = "white" if dark else "black"
        axes.text(column, row, format(value, spec), ha="center", va="center", color=ink)
