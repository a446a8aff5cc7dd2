"""The paper's table and heat maps, and ARIMA's orders."""

from functools import partial

import numpy as np
import pandas as pd

from volcore.report.document import Canvas, Chart, Table
from volcore.report.fan import term_structure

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


def _heat_map(grid: pd.DataFrame, colours: str, spec: str, figure: Canvas) -> None:
    axes = figure.subplots()
    image = axes.imshow(grid, cmap=colours, aspect="auto")
    axes.set_xticks(range(grid.shape[1]), grid.columns)
    axes.set_yticks(range(len(grid)), [name[:_LONGEST_NAME] for name in grid.index])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(grid.to_numpy()):
        dark = np.mean(image.cmap(image.norm(value))[:3]) < 0.55
        ink = "white" if dark else "black"
        axes.text(column, row, format(value, spec), ha="center", va="center", color=ink)


def _order_names(orders: pd.DataFrame) -> pd.Series:
    names = [f"({p}, {d}, {q})" for p, d, q in orders[["p", "d", "q"]].to_numpy()]
    return pd.Series(names, orders["series"].to_numpy(), name="order")


def aic_grid(candidates: pd.DataFrame) -> list[str | Table]:
    chosen = candidates[candidates["chosen"]]
    order, best = _order_names(chosen).iloc[0], chosen["aic"].iloc[0]
    if len(candidates) == 1:
        return [f"The model is ARIMA{order}."]
    excess = candidates.assign(aic=(candidates["aic"] - best).where(candidates["converged"]))
    grid = excess.pivot(index="p", columns="q", values="aic").add_prefix("q = ")
    title = f"ARIMA{order} has the lowest AIC, {best:,.1f}. Each order's excess over that:"
    table = Table(grid.reset_index(), dict.fromkeys(grid.columns, ".1f"), title)
    return [table] if candidates["converged"].all() else [table, "A dash did not converge."]


def common_orders(orders: pd.DataFrame) -> str:
    counts = _order_names(orders).value_counts()
    listed = ", ".join(f"{order} for {count}" for order, count in counts.head(4).items())
    if rest := counts.iloc[4:].sum():
        listed += f", others for {rest}"
    return f"Orders chosen: {listed}."


def horizon_table(scores: pd.DataFrame, level: float, period: str) -> Table:
    grid = scores.pivot(index="horizon", columns="model", values="rmse").rename(columns=str)
    formats = {**dict.fromkeys(grid.columns, ".4f"), "coverage": ".1%"}
    grid["coverage"] = scores.groupby("horizon")["coverage"].max()
    title = f"RMSE by horizon, and the coverage of ARIMA's {100 * level:g}% intervals"
    return Table(grid.rename_axis(f"{period}s").reset_index(), formats, title)


def latest_table(latest: pd.DataFrame, orders: pd.DataFrame, level: float, period: str) -> Table:
    table = term_structure(latest, period)
    frame = table.frame.copy()
    if len(orders) > 1:
        frame.insert(1, "order", frame["series"].astype(str).map(_order_names(orders)))
    return Table(frame, table.formats, f"From the last {period}, with {100 * level:g}% intervals")
