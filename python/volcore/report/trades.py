"""The words, tables and charts of strategies' payoffs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from volcore.report.document import MISSING, P_VALUE, Canvas, Chart, Headings, Table, laid_out
from volcore.trading.performance import SHARPE_LEVEL
from volcore.trading.straddles import MODELLED_LIFE, Status
from volcore.wording import span

_DAILY = "+.3%"

BLOCK_TESTS: Headings = {
    "p_value": ("p", P_VALUE),
    "p_vs_simple": ("p vs simple", P_VALUE),
    "jarque_bera_p": ("normality p", P_VALUE),
}


def terms_text(settings: Mapping[str, Any], prices: Mapping[str, Any]) -> str:
    costs = []
    if prices["median_spread"]:
        costs.append(f"the quoted spread (median {prices['median_spread']:.2%} of the mid)")
    if settings["cost"]:
        costs.append(f"{settings['cost']:.2%} of the premium each way")
    basis = "on a daily close and reopen" if settings["round_trip"] else "on what is traded"
    text = f"Costs are {' plus '.join(costs)}, {basis}."
    if not costs:
        text = "Results are before costs: there is no bid and ask, and no --cost."
    if delay := settings["delay"]:
        text += f" Trades come {span(delay)} after the signal."
    if settings["hedge"]:
        text += " The delta hedge is free of costs."
    return text


def prices_text(prices: Mapping[str, Any]) -> str:
    if prices["modelled"]:
        return (
            f"Prices are modelled from implied volatility ({MODELLED_LIFE} days, struck at the "
            "spot). They drift, so each trade is judged on timing alone, less the training span's "
            "mean long return."
        )
    days, mean, sd = prices["long_straddle"].values()
    text = f"Over all {days:,} days the long straddle returned {mean:+.3%} a day before costs"
    text += f" (s.d. {sd:.2%})." if days > 1 else "."
    if prices["rejected"]:
        text += " {rejected:,} of {quotes:,} quotes were crossed or had no offer.".format(**prices)
    return text


def returns_table(scores: pd.DataFrame, title: str) -> Table:
    lower, upper = (scores[name].map("{:+.2f}".format) for name in ("sharpe_lower", "sharpe_upper"))
    intervals = (lower + " to " + upper).where(scores["sharpe"].notna(), MISSING)
    parts: dict[str, tuple[str, str]] = {}
    for part, spec in {"hedge": _DAILY, "drift": _DAILY, "cost": ".3%"}.items():
        if f"mean_{part}" in scores and scores[f"mean_{part}"].any():
            parts |= {"mean_gross": ("gross", _DAILY), f"mean_{part}": (part, spec)}
    layout = {
        "strategy": ("strategy", ""),
        **parts,
        "mean_net": ("net" if parts else "mean", _DAILY),
        "sharpe": ("Sharpe", "+.2f"),
        "interval": (f"{SHARPE_LEVEL:.0%} interval", ""),
        "break_even_cost": ("break-even", _DAILY),
    }
    return laid_out(scores.assign(interval=intervals), layout, title)


def risk_table(scores: pd.DataFrame) -> Table:
    layout = {
        "strategy": ("strategy", ""),
        "drawdown": ("drawdown", ".2f"),
        "worst_day": ("worst day", "+.1%"),
        "p_value": BLOCK_TESTS["p_value"],
        "p_corrected": ("corrected p", P_VALUE),
        **BLOCK_TESTS,
    }
    return laid_out(
        scores, {key: shown for key, shown in layout.items() if scores[key].notna().any()}
    )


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
    unusual = trades[~trades["status"].isin([Status.OK, Status.MODELLED])]
    marked = unusual.groupby("status")["date"].nunique()
    counts = "; ".join(f"{count:,} {status}" for status, count in marked.items())
    return f"Days marked in the ledger: {counts}." if counts else ""


def cumulative_chart(daily: pd.DataFrame, title: str, unit: str) -> Chart:
    """The running total of each column of date × strategy payoffs."""

    def draw(figure: Canvas) -> None:
        axes = figure.subplots()
        axes.axhline(0, color="black", linewidth=0.6)
        totals = daily.cumsum()
        lines = [
            axes.plot(totals[name], color=f"C{at}", linestyle=("-", "--", ":")[at // 10 % 3])[0]
            for at, name in enumerate(totals)
        ]
        axes.set_ylabel(unit)
        axes.legend(lines, totals.columns, loc="upper left", bbox_to_anchor=(1, 1))

    return Chart(title, draw, height=max(3.4, 0.22 * daily.shape[1] + 0.6))


def blocks_chart(blocks: pd.DataFrame, title: str) -> Chart:
    """A dot for each block and a bar for their mean, in the colours of the equity chart."""

    def draw(figure: Canvas) -> None:
        from matplotlib.ticker import PercentFormatter

        axes, rows = figure.subplots(), np.arange(blocks.shape[1])
        axes.axvline(0, color="black", linewidth=0.6)
        for row, (_, means) in enumerate(blocks.items()):
            axes.plot(
                means, np.full(len(means), row), "o", color=f"C{row}", alpha=0.4, markersize=4
            )
        axes.vlines(blocks.mean(), rows - 0.35, rows + 0.35, color="black", label="mean")
        axes.set_yticks(rows, blocks.columns)
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return Chart(title, draw, height=0.9 + 0.25 * blocks.shape[1])
