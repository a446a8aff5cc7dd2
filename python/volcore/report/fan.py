"""A forecast's term structure, as a table and as a fan after the recent past."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.report.document import MISSING, Canvas, Chart, Table
from volcore.wording import span

_FEW_SERIES, _BRIEF = 20, 12  # more than a few are ranked, and a terminal shows the first
_SIDE_BY_SIDE = 3  # horizons that fit on one line
_NEW_EVENT = 1.05  # a smaller rise in the expected move is the last event's second day
_PAST_DAYS, _MARKED_HORIZONS = 63, 10


def ranked(table: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Of many series, those with a status to look at come first, and then the largest `figure`."""
    if not _brief(table):
        return table
    series = table.assign(is_ok=table["status"] == "ok").groupby("series", observed=True)
    order = np.lexsort(
        [series.ngroup(), -series[figure].transform("first"), series["is_ok"].transform("all")]
    )
    return table.iloc[order]


def _brief(table: pd.DataFrame) -> int | None:
    return _BRIEF if table["series"].nunique() > _FEW_SERIES else None


def term_structure(forecasts: pd.DataFrame, period: str) -> Table:
    """A row per series, or per series and horizon where there is one series or many horizons."""
    count = forecasts["horizon"].nunique()
    shown = forecasts[["series", "origin", "horizon", "forecast", "lower", "upper", "status"]]
    if "event_move" in forecasts and forecasts["event_move"].notna().any():
        shown.insert(6, "event move", forecasts["event_move"])
    if (forecasts["status"] == "ok").all():
        shown = shown.drop(columns="status")
    if count > _SIDE_BY_SIDE or count == len(forecasts):
        formats = dict.fromkeys(["forecast", "lower", "upper", "event move"], ".1%")
        brief = _brief(forecasts) and count * max(_BRIEF // count, 1)
        return Table(shown.rename(columns={"horizon": f"{period}s"}), formats, brief=brief)
    wide = shown[::count].drop(columns=["horizon", "forecast", "lower", "upper"])
    formats = {"event move": ".1%"}
    for horizon in shown["horizon"].unique():
        rows = shown[shown["horizon"] == horizon]
        wide[span(horizon, period)] = rows["forecast"].to_numpy()
        wide[" " * len(formats)] = list(map(_bounds, rows["lower"], rows["upper"]))
        formats[span(horizon, period)] = ".1%"
    if "event move" in wide:  # that of the longest horizon holds all the others
        wide = wide.drop(columns="event move")
        wide["event move"] = shown["event move"][count - 1 :: count].to_numpy()
    return Table(wide, formats, brief=_brief(forecasts))


def _bounds(lower: float, upper: float) -> str:
    return f"({MISSING})" if np.isnan(lower) else f"({100 * lower:.1f} to {100 * upper:.1f})"


def risk_figures(risk: pd.DataFrame, period: str) -> list[Table | str]:
    wide = risk.loc[risk["horizon"] == risk["horizon"].iloc[0], ["series"]]
    for horizon, rows in risk.groupby("horizon"):
        wide[f"{horizon}-{period} VaR"] = rows["var"].to_numpy()
        wide[f"{horizon}-{period} ES"] = rows["es"].to_numpy()
    title = f"{100 * risk['level'].iloc[0]:g}% value at risk (VaR) and expected shortfall (ES)"
    legend = (
        "Each is the loss on a long position in one series, as a positive share of its value. "
        "They do not add up to a portfolio's, which `volcore risk` gives."
    )
    return [Table(wide, dict.fromkeys(wide.columns[1:], ".2%"), title, _brief(risk)), legend]


def fans(
    forecasts: pd.DataFrame, trailing: Mapping[str, Floats], label: str, period: str
) -> list[Chart]:
    """A chart for each series in `trailing`, which holds its past volatility, called `label`."""
    charts = []
    for name, past in trailing.items():
        rows = forecasts[forecasts["series"] == name]
        title = f"{name}: forecast from {rows['origin'].iloc[0]:%Y-%m-%d}"
        charts.append(
            Chart(title, partial(_draw_fan, rows, past[-_PAST_DAYS:], label, period), 2.8)
        )
    return charts


def _draw_fan(rows: pd.DataFrame, past: Floats, label: str, period: str, figure: Canvas) -> None:
    from matplotlib.ticker import PercentFormatter

    axes, ahead = figure.subplots(), rows["horizon"]
    axes.plot(np.arange(1 - len(past), 1), past, color="0.35", label=label)
    few = len(ahead) <= _MARKED_HORIZONS
    axes.plot(
        ahead, rows["forecast"], "o-" if few else "-", color="C0", markersize=3, label="forecast"
    )
    if rows["lower"].notna().any():
        band = f"{rows['level'].max():.0%} interval"
        axes.fill_between(ahead, rows["lower"], rows["upper"], color="C0", alpha=0.2, label=band)
        axes.vlines(ahead, rows["lower"], rows["upper"], color="C0", alpha=0.3 * few)
    if "event_move" in rows:
        _mark_events(axes, rows)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"{period}s from the origin")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _mark_events(axes: Any, rows: pd.DataFrame) -> None:
    """At each horizon that holds more of them than the one before."""
    moves = rows["event_move"].fillna(0)
    marked = rows[moves > _NEW_EVENT * moves.shift(fill_value=0)]
    if len(marked):
        axes.plot(
            marked["horizon"], marked["forecast"], "D", color="C1", label="known event by then"
        )
    for _, row in marked.iterrows():
        place = row["horizon"], row["forecast"]
        axes.annotate(
            f"±{row['event_move']:.1%}", place, (0, 7), textcoords="offset points", ha="center"
        )
