"""A backtest in words, tables and charts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from volcore.evaluation.blocks import SIGNIFICANCE
from volcore.report.document import MISSING, P_VALUE, Chart, Document, Table, p_is, span
from volcore.report.study import (
    BLOCK_TESTS,
    cumulative_chart,
    laid_out,
    nprvm_lines,
    too_few_days,
)
from volcore.trading.performance import SHARPE_LEVEL
from volcore.trading.straddles import MODELLED_LIFE, Status

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

_DAILY = "+.3%"


def backtest_document(
    facts: Mapping[str, Any], trades: pd.DataFrame, returns: pd.DataFrame, blocks: pd.DataFrame
) -> Document:
    settings, prices, dates = facts["settings"], facts["prices"], returns.index
    signal = (
        "implied" if settings["signal"] == "implied" else f"{settings['window']}-day historical"
    )
    label = " (modelled prices)" if prices["modelled"] else ""
    net = "before costs" if prices["before_costs"] else "after costs"
    body: list[str | Table] = [
        f"{len(dates):,} test days from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}. "
        f"{_terms(settings, prices)}\n{_prices(prices)}",
        _returns_table(facts["strategies"], f"Daily return on a fixed stake, {net}{label}"),
        _risk_table(facts["strategies"]),
        "Drawdown is in stakes. Break-even is the --cost at which the same trades earn nothing; "
        "below zero, they lose even without it. "
        f"Each p is one-sided, from a t-test on the means of {settings['block']}-day blocks; the "
        f"corrected p allows for having tried {returns.shape[1]} (Holm).",
        *_quantising(facts["quantising"]),
        "\n".join([*facts["notes"], *_shorter_spans(returns), _exceptions(trades)]).strip(),
        nprvm_lines(facts) if facts["tomorrow"] else "",
    ]
    charts = [cumulative_chart(returns, f"Equity {net}{label}", "stakes")]
    if len(blocks):
        title = f"Mean daily return in {settings['block']}-day blocks{label}"
        charts.append(blocks_chart(blocks, title))
    title = f"Straddles on {facts['series']}{label}, signalled by {signal} volatility"
    return Document(title, [part for part in body if part], facts["verdict"], charts)


def verdict(scores: pd.DataFrame, prices: Mapping[str, Any], count: int, block: int) -> str:
    if shortage := too_few_days(count, block):
        return shortage
    ranked = scores.sort_values("p_value", kind="stable")["p_corrected"]
    winners = list(ranked.index[ranked < SIGNIFICANCE])
    best = f"best: {ranked.index[0]}, corrected {p_is(ranked.iloc[0])}"
    finding = "timing skill" if prices["modelled"] else "profit"
    finding += " before costs" if prices["before_costs"] else " after costs"
    caveat = " Modelled prices give no verdict on profit." if prices["modelled"] else ""
    if not winners:
        return f"No {finding}: no mean return is significantly above zero ({best}).{caveat}"
    return f"Significant {finding}: {', '.join(winners)} ({best}).{caveat}"


def _terms(settings: Mapping[str, Any], prices: Mapping[str, Any]) -> str:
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
    return text + " The delta hedge is free of costs." * bool(settings["hedge"])


def _prices(prices: Mapping[str, Any]) -> str:
    if prices["modelled"]:
        return (
            f"Prices are modelled from implied volatility ({MODELLED_LIFE} days, struck at the "
            "spot). They drift, so each trade is judged on timing alone, less the training span's "
            "mean long return."
        )
    text = "Over all {days:,} days the long straddle returned {mean:+.3%} a day before costs"
    long = prices["long_straddle"]
    text = (text + (" (s.d. {sd:.2%})." if long["days"] > 1 else ".")).format(**long)
    if prices["rejected"]:
        text += " {rejected:,} of {quotes:,} quotes were crossed or had no offer.".format(**prices)
    return text


def _returns_table(scores: pd.DataFrame, title: str) -> Table:
    bounds = zip(scores["sharpe_lower"], scores["sharpe_upper"], strict=True)
    intervals = [MISSING if np.isnan(low) else f"{low:+.2f} to {high:+.2f}" for low, high in bounds]
    parts = [part for part in ("hedge", "drift", "cost") if np.any(scores.get(f"mean_{part}", 0))]
    layout = {
        "strategy": ("strategy", ""),
        **({"mean_gross": ("gross", _DAILY)} if parts else {}),
        **{f"mean_{part}": (part, ".3%" if part == "cost" else _DAILY) for part in parts},
        "mean_net": ("net" if parts else "mean", _DAILY),
        "sharpe": ("Sharpe", "+.2f"),
        "interval": (f"{SHARPE_LEVEL:.0%} interval", ""),
        "break_even_cost": ("break-even", _DAILY),
    }
    return laid_out(scores.assign(interval=intervals), layout, title)


def _risk_table(scores: pd.DataFrame) -> Table:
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


def _quantising(groups: pd.DataFrame) -> list[str | Table]:
    if groups.empty:
        return []
    layout = {
        "models": ("models", ""),
        "mean_net": ("mean", _DAILY),
        "sharpe": ("Sharpe", "+.2f"),
        "p_value": ("two-sided p", P_VALUE),
        "strategies": ("equally weighted", ""),
    }
    lead, p_value = groups.iloc[-1][["mean_net", "p_value"]]
    answer = "No: they cannot be told apart."
    if np.isnan(p_value):
        answer = "There are too few days to say."
    elif p_value < SIGNIFICANCE:
        answer = "Yes." if lead > 0 else "No: it does worse."
    return [laid_out(groups, layout, f"Does quantising beat continuous models? {answer}")]


def _shorter_spans(returns: pd.DataFrame) -> list[str]:
    return [
        f"{name} is scored on the {net.count():,} days from {net.first_valid_index():%Y-%m-%d} "
        f"to {net.last_valid_index():%Y-%m-%d} only: it makes no call on the others."
        for name, net in returns.items()
        if net.hasnans
    ]


def _exceptions(trades: pd.DataFrame) -> str:
    unusual = trades[~trades["status"].isin([Status.OK, Status.MODELLED])]
    marked = unusual.groupby("status")["date"].nunique()
    counts = "; ".join(f"{count:,} {status}" for status, count in marked.items())
    return f"Days marked in the ledger: {counts}." if counts else ""


def blocks_chart(blocks: pd.DataFrame, title: str) -> Chart:
    """A dot for each block and a bar for their mean, in the colours of the equity chart."""

    def draw(figure: FigureBase) -> None:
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
