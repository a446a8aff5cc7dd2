"""The tables and charts of a book's risk tonight. `amount` is the format of its units."""

from functools import partial

import numpy as np
import pandas as pd

from volcore.report.document import Canvas, Chart, Table, laid_out

_CHARTED_POSITIONS = 20


def amount_format(gross: float, units: str) -> str:
    """Weights in the tens are percentages already."""
    if units == "weight" and gross < 10:
        return ".2%"
    return ",.0f" if gross >= 50_000 else ",.2f" if gross >= 50 else ".4f"


def exception_table(exceptions: pd.DataFrame, amount: str) -> Table | str:
    if exceptions.empty:
        return "No exceptions."
    counts = ", ".join(
        f"{n:,} {kind}" for kind, n in exceptions["kind"].value_counts(sort=False).items()
    )
    return Table(exceptions, {"value": amount}, f"Exceptions: {counts}", brief=6)


def total_table(totals: pd.DataFrame, amount: str, period: str) -> Table:
    layout = {
        "horizon": (f"{period}s", ""),
        "level": ("level", ".1%"),
        "volatility": ("standard deviation", amount),
        "var": ("VaR", amount),
        "es": ("ES", amount),
    }
    return laid_out(totals, layout, "The book: value at risk (VaR) and expected shortfall (ES)")


def position_table(positions: pd.DataFrame, level: float, amount: str, period: str) -> Table:
    short, long = (rows.set_index("series") for _, rows in positions.groupby("horizon"))
    ahead = f"{long['horizon'].iloc[0]}-{period}"
    rows = short.assign(long_var=long["var"], long_contribution=long["var_contribution"])
    layout = {
        "series": ("series", ""),
        "value": ("value", amount),
        "forecast": ("volatility", ".1%"),
        "var": ("own VaR", amount),
        "var_contribution": ("contribution", amount),
        "es_contribution": ("to ES", amount),
        "long_var": (f"{ahead} VaR", amount),
        "long_contribution": ("its contribution", amount),
    }
    if (rows["status"] != "ok").any():
        layout["status"] = ("status", "")
    title = f"Positions, by their contribution to the 1-{period} VaR at {100 * level:g}%"
    return laid_out(rows.reset_index(), layout, title, brief=8)


def worst_table(worst: pd.DataFrame, amount: str, period: str) -> Table | str:
    if worst.empty:
        return ""
    layout = {
        "horizon": (f"{period}s", ""),
        "start": ("from", ""),
        "end": ("to", ""),
        "loss": ("loss", amount),
        "priced": ("of the book listed", ".0%"),
        "worst_series": ("worst position", ""),
    }
    return laid_out(
        worst, layout, f"What today's book would have lost on the worst {period}s", brief=3
    )


def contribution_chart(positions: pd.DataFrame, level: float, amount: str) -> Chart:
    rows = positions.dropna(subset="var_contribution")
    largest = rows["var_contribution"].abs().nlargest(_CHARTED_POSITIONS).index
    title = f"Contributions to the next {100 * level:g}% VaR"
    if len(rows) > len(largest):
        rest = rows["var_contribution"].drop(largest)
        title += f" (the other {len(rest):,} positions add {rest.sum():{amount}})"
    shown = rows.loc[largest].sort_values("var_contribution")
    return Chart(title, partial(_draw_contributions, shown, amount), 1.2 + 0.2 * len(shown))


def _draw_contributions(rows: pd.DataFrame, amount: str, figure: Canvas) -> None:
    axes, places = figure.subplots(), np.arange(len(rows))
    for side, label, colour in [
        (rows["value"] >= 0, "long", "C0"),
        (rows["value"] < 0, "short", "C1"),
    ]:
        if side.any():
            axes.barh(places[side], rows["var_contribution"][side], color=colour, label=label)
    axes.plot(rows["var"], places, "|", color="0.2", markersize=9, label="own VaR")
    axes.axvline(0, color="0.2")
    axes.set_yticks(places, rows["series"])
    axes.xaxis.set_major_formatter(lambda value, _: format(value, amount))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes.margins(y=0.02)


def correlation_map(correlations: pd.DataFrame) -> list[Chart]:
    if len(correlations) < 2:
        return []
    title = f"Correlations of the {len(correlations)} largest risks, with like beside like"
    return [Chart(title, partial(_draw_map, correlations), min(3 + 0.15 * len(correlations), 7.5))]


def _draw_map(correlations: pd.DataFrame, figure: Canvas) -> None:
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = 1 - correlations.to_numpy()[np.triu_indices(len(correlations), 1)]
    order = leaves_list(linkage(np.maximum(distances, 0), "average"))
    axes, ordered = figure.subplots(), correlations.iloc[order, order]
    figure.colorbar(axes.imshow(ordered, cmap="RdBu_r", vmin=-1, vmax=1), shrink=0.7)
    axes.set_xticks(range(len(order)), ordered.columns, rotation=90)
    axes.set_yticks(range(len(order)), ordered.index)
