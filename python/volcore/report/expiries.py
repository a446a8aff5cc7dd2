"""The tables and the chart of implied against forecast volatility."""

from collections.abc import Sequence

import pandas as pd

from volcore.report.document import Canvas, Chart, Table, laid_out

_CHARTED, _ACROSS = 6, 3


def expiries_table(rows: pd.DataFrame, title: str) -> Table:
    layout = {
        "series": ("series", ""),
        "expiry": ("expiry", ""),
        "sessions": ("sessions", ""),
        "forward": ("forward", ",.6g"),
        **{name: (name, ".1%") for name in ("implied", "forecast", "lower", "upper")},
        "ratio": ("ratio", ".2f"),
        "usual_ratio": ("usual", ".2f"),
        "percentile": ("rank", ".0f"),
    }
    layout = {name: shown for name, shown in layout.items() if rows[name].notna().any()}
    if (rows["status"] != "ok").any():
        layout["status"] = ("status", "")
    return laid_out(rows, layout, title)


def moves_table(moves: pd.DataFrame) -> Table:
    layout = {
        **{name: (name, "") for name in ("series", "event", "timing", "expiry")},
        "implied_move": ("implied", ".1%"),
        "expected_move": ("expected", ".1%"),
        "ordinary_from": ("ordinary days from", ""),
    }
    return laid_out(moves, layout, "The move that the next event adds, as a standard deviation")


def remarks(rows: pd.DataFrame) -> list[str]:
    models, early = rows["model"].dropna().unique(), rows["early_exercise"].sum()
    remarks = {
        f"Forecasts are by {' and, past its horizon, '.join(models)}.": len(models),
        "Usual is the median ratio of like expiries on earlier days, and rank is today's "
        "percentile among them.": rows["percentile"].notna().any(),
        "Where there is no bid and ask, prices are last trades.": rows["spread"].isna().any(),
        f"Options are priced as European. If these are American, that matters for {early:,} of "
        f"{len(rows):,} expiries, whose forward is well off the spot (early_exercise in the "
        "table).": early,
        "check: a doubt bears on that row. stale: its quotes or prices are old. The findings say "
        "more.": rows["status"].isin(["check", "stale"]).any(),
    }
    return [text for text, applies in remarks.items() if applies]


def term_structures(rows: pd.DataFrame, ranked: Sequence[str], level: float, label: str) -> Chart:
    """A pane for each of the first and the last few of the `ranked` series."""
    names, title = list(ranked), f"Implied and forecast volatility by expiry{label}"
    if len(names) > _CHARTED:
        names = [*names[: _CHARTED // 2], *names[-_CHARTED // 2 :]]
        title += ": the dearest and the cheapest"
    down = -(-len(names) // _ACROSS)

    def draw(figure: Canvas) -> None:
        from matplotlib.ticker import PercentFormatter

        for place, name in enumerate(names, 1):
            axes = figure.add_subplot(down, min(len(names), _ACROSS), place)
            own = rows[rows["series"] == name]
            days = (own["expiry"] - own["date"]).dt.days
            axes.plot(days, own["implied"], "o-", color="C1", markersize=4, label="implied")
            if own["forecast"].notna().any():
                axes.plot(days, own["forecast"], "s-", color="C0", markersize=3, label="forecast")
                bounds = own["lower"], own["upper"]
                axes.fill_between(days, *bounds, color="C0", alpha=0.15, linewidth=0)
                axes.vlines(days, *bounds, color="C0", alpha=0.3, label=f"{level:.0%} interval")
            axes.set(title=name, xlabel="days to expiry", xlim=(0, 1.05 * days.max()))
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            if place == 1:
                axes.legend(loc="lower right")

    return Chart(title, draw, height=0.8 + 2.6 * down)
