"""The tables and charts of strategies' payoffs."""

import numpy as np
import pandas as pd

from volcore.report.document import MISSING, P_VALUE, Canvas, Chart, Headings, Table, laid_out
from volcore.trading.performance import SHARPE_LEVEL
from volcore.trading.straddles import Status

_DAILY = "+.3%"

BLOCK_TESTS: Headings = {
    "p_value": ("p", P_VALUE),
    "p_vs_simple": ("p vs simple", P_VALUE),
    "jarque_bera_p": ("normality p", P_VALUE),
}


def returns_table(scores: pd.DataFrame, title: str) -> Table:
    lower, upper = (scores[name].map("{:+.2f}".format) for name in ("sharpe_lower", "sharpe_upper"))
    intervals = (lower + " to " + upper).where(scores["sharpe"].notna(), MISSING)
    parts: dict[str, tuple[str, str]] = {}
    for part, spec in {"hedge": _DAILY, "interest": _DAILY, "drift": _DAILY, "cost": ".3%"}.items():
        if f"mean_{part}" in scores and scores[f"mean_{part}"].any():
            parts |= {"mean_gross": ("gross", _DAILY), f"mean_{part}": (part, spec)}
    layout = {
        "strategy": ("strategy", ""),
        **parts,
        "mean_net": ("net" if parts else "mean", _DAILY),
        "sharpe": ("Sharpe", "+.2f"),
        "interval": (f"{SHARPE_LEVEL:.0%} interval", ""),
        "sharpe_next_day": ("next day", "+.2f"),
    }
    return laid_out(scores.assign(interval=intervals), layout, title)


def risk_table(scores: pd.DataFrame) -> Table:
    layout = {
        "strategy": ("strategy", ""),
        "drawdown": ("drawdown", ".2f"),
        "worst_day": ("worst", "+.1%"),
        "break_even_cost": ("break-even", "+.2%"),
        "p_value": BLOCK_TESTS["p_value"],
        "p_corrected": ("corrected", P_VALUE),
        "p_next_day": ("next day", P_VALUE),
        **BLOCK_TESTS,
    }
    return laid_out(
        scores, {key: shown for key, shown in layout.items() if scores[key].notna().any()}
    )


def spreads_table(scores: pd.DataFrame) -> Table:
    layout = {"strategy": ("strategy", "")}
    for level, words in {"mid": "mid", "half": "half spread", "full": "full spread"}.items():
        layout[f"mean_at_{level}"] = (f"at {words}", _DAILY)
        layout[f"sharpe_at_{level}"] = (f"Sharpe, {level}", "+.2f")
    return laid_out(scores, layout, "The same trades at other fills")


def money_table(equity: pd.DataFrame, capital: float) -> Table:
    last, least = equity.ffill().iloc[-1], equity.min().clip(upper=capital)
    rows = pd.DataFrame({"profit": last - capital, "final equity": last, "lowest equity": least})
    title = f"On a capital of {capital:,.0f}"
    if len(ruined := least.index[least <= 0]):
        title += f", all of which was lost by {', '.join(ruined)}"
    formats = dict.fromkeys(rows.columns, ",.0f") | {"profit": "+,.0f"}
    return Table(rows.rename_axis("strategy").reset_index(), formats, title)


def quantising_table(groups: pd.DataFrame, answer: str) -> Table:
    layout = {
        "models": ("models", ""),
        "mean_net": ("mean", _DAILY),
        "sharpe": ("Sharpe", "+.2f"),
        "p_value": ("two-sided p", P_VALUE),
        "strategies": ("equally weighted", ""),
    }
    return laid_out(groups, layout, f"Does quantising beat continuous models? {answer}")


def shorter_spans(returns: pd.DataFrame) -> list[str]:
    return [
        f"{name} is scored on the {len(days):,} days from {days[0]:%Y-%m-%d} "
        f"to {days[-1]:%Y-%m-%d} only: it makes no call on the others."
        for name, net in returns.items()
        if len(days := net.dropna().index) < len(net)
    ]


def marked_days(trades: pd.DataFrame) -> str:
    unusual = trades[~trades["status"].isin([Status.OK, Status.MODELLED, Status.BUSY])]
    marked = unusual.groupby("status")["date"].nunique()
    counts = "; ".join(f"{count:,} {status}" for status, count in marked.items())
    return f"Days marked among the trades: {counts}." if counts else ""


def totals_chart(totals: pd.DataFrame, title: str, unit: str, start: float = 0) -> Chart:
    """Date × strategy running totals."""

    def draw(figure: Canvas) -> None:
        axes = figure.subplots()
        axes.axhline(start, color="black", linewidth=0.6)
        lines = [
            axes.plot(totals[name], color=f"C{at}", linestyle=("-", "--", ":")[at // 10 % 3])[0]
            for at, name in enumerate(totals)
        ]
        axes.set_ylabel(unit)
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.legend(lines, totals.columns, loc="upper left", bbox_to_anchor=(1, 1))

    return Chart(title, draw, height=max(3.4, 0.22 * totals.shape[1] + 0.6))


def blocks_chart(blocks: pd.DataFrame, overall: pd.Series, title: str) -> Chart:
    """A dot for each block and a bar for the `overall` mean, in the colours of the equity chart."""

    def draw(figure: Canvas) -> None:
        from matplotlib.ticker import PercentFormatter

        axes, rows = figure.subplots(), np.arange(blocks.shape[1])
        axes.axvline(0, color="black", linewidth=0.6)
        for row, (_, means) in enumerate(blocks.items()):
            axes.plot(
                means, np.full(len(means), row), "o", color=f"C{row}", alpha=0.4, markersize=4
            )
        axes.vlines(overall, rows - 0.35, rows + 0.35, color="black", label="mean")
        axes.set_yticks(rows, blocks.columns)
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return Chart(title, draw, height=0.9 + 0.25 * blocks.shape[1])
