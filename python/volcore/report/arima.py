"""What an ARIMA study shows."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import pandas as pd

from volcore.arrays import Floats
from volcore.report.cnn import score_heat_maps, score_table
from volcore.report.document import Document, Table
from volcore.report.fan import fans, term_structure

_MOST_LISTED, _MOST_DRAWN = 20, 3  # series


def arima_document(facts: Mapping[str, Any], volatility: Mapping[str, Floats]) -> Document:
    """From the study's facts, and each series' past volatility."""
    settings, latest = facts["settings"], facts["latest"]
    window, period, names = settings["vol_window"], settings["period"], list(volatility)
    subject = f"{window}-{period} volatility" if window else "volatility"
    body: list[str | Table] = [
        f"Fitted up to {settings['split']}, then run to {latest['origin'].max():%Y-%m-%d} "
        "without refitting.",
        *(_aic_grid(facts["candidates"]) if len(names) == 1 else [_common_orders(facts["orders"])]),
        *score_table(facts["table"], window),
        _by_horizon(facts["by_horizon"], settings["level"], period),
    ]
    if len(names) <= _MOST_LISTED:
        body.append(_latest(latest, facts["orders"], settings["level"], period))
    charts = fans(latest, dict(islice(volatility.items(), _MOST_DRAWN)), subject, period)
    if len(names) > 1:
        charts += score_heat_maps(facts["scores"])
    title = f"ARIMA on the {subject} of {names[0] if len(names) == 1 else f'{len(names)} series'}"
    return Document(title, body, facts["verdict"], charts)


def _order_names(orders: pd.DataFrame) -> pd.Series:
    names = [f"({p}, {d}, {q})" for p, d, q in zip(*map(orders.get, "pdq"), strict=True)]
    return pd.Series(names, orders["series"].to_numpy(), name="order")


def _aic_grid(candidates: pd.DataFrame) -> list[str | Table]:
    chosen = candidates[candidates["chosen"]]
    order, best = _order_names(chosen).iloc[0], chosen["aic"].iloc[0]
    if len(candidates) == 1:
        return [f"The model is ARIMA{order}."]
    excess = candidates.assign(aic=(candidates["aic"] - best).where(candidates["converged"]))
    grid = excess.pivot(index="p", columns="q", values="aic").add_prefix("q = ")
    title = f"ARIMA{order} has the lowest AIC, {best:,.1f}. Each order's excess over that:"
    table = Table(grid.reset_index(), dict.fromkeys(grid.columns, ".1f"), title)
    return [table] if candidates["converged"].all() else [table, "A dash did not converge."]


def _common_orders(orders: pd.DataFrame) -> str:
    counts = _order_names(orders).value_counts()
    listed = ", ".join(f"{order} for {count}" for order, count in counts.head(4).items())
    rest = counts.iloc[4:].sum()
    return f"Orders chosen: {listed}{f', others for {rest}' if rest else ''}."


def _by_horizon(scores: pd.DataFrame, level: float, period: str) -> Table:
    grid = scores.pivot(index="horizon", columns="model", values="rmse").rename(columns=str)
    formats = {**dict.fromkeys(grid.columns, ".4f"), "coverage": ".1%"}
    grid["coverage"] = scores.groupby("horizon")["coverage"].max()
    title = f"RMSE by horizon, and the coverage of ARIMA's {100 * level:g}% intervals"
    return Table(grid.rename_axis(f"{period}s").reset_index(), formats, title)


def _latest(latest: pd.DataFrame, orders: pd.DataFrame, level: float, period: str) -> Table:
    table = term_structure(latest, period)
    frame = table.frame.copy()
    if len(orders) > 1:
        frame.insert(1, "order", frame["series"].astype(str).map(_order_names(orders)))
    return Table(frame, table.formats, f"From the last {period}, with {100 * level:g}% intervals")
