"""The CNN study's table, verdict and heat maps."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from volcore.report.document import Chart, Table, p_is

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

_MOST_SERIES = 40
_LONGEST_NAME = 24


def score_table(averages: pd.DataFrame, vol_window: int | None) -> list[str | Table]:
    """The paper's table and, where the volatility comes from returns, how to read it."""
    table = Table(
        averages.rename(columns={"rmse": "RMSE", "smape": "SMAPE %", "f1": "F1"}),
        {"RMSE": ".4f", "SMAPE %": ".2f", "accuracy": ".3f", "F1": ".3f"},
        "Next day, mean over the tested series; RMSE in annualised decimal volatility",
    )
    if not vol_window:
        return [table]
    known = f"{vol_window - 1} of tomorrow's {vol_window} returns are known today"
    return [table, f"known-returns is the baseline that matters: {known}."]


def rmse_verdict(comparisons: pd.DataFrame) -> str:
    """From one model's rows of `model`, `baseline`, `rmse_gap` and `p_value`."""
    findings = [
        _finding(row.baseline, row.rmse_gap, row.p_value) for row in comparisons.itertuples()
    ]
    return f"On RMSE, {comparisons['model'].iloc[0]} is {' and '.join(findings)}."


def _finding(baseline: str, gap: float, p_value: float) -> str:
    if gap == 0 or not np.isfinite(gap):
        return f"no better than {baseline}"
    evidence = "too few days to test" if np.isnan(p_value) else p_is(p_value)
    return f"{abs(gap):.1%} {'better' if gap < 0 else 'worse'} than {baseline} ({evidence})"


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
