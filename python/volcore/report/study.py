"""The NPRVM study in words, tables and charts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from volcore.evaluation.blocks import MIN_BLOCKS, SIGNIFICANCE
from volcore.report.document import P_VALUE, Chart, Document, Table, p_is

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

POINTS = 100  # volatility points per unit of decimal volatility

#: The heading and the format of each column to show.
Layout = Mapping[str, tuple[str, str]]

BLOCK_TESTS: Layout = {
    "p_value": ("p", P_VALUE),
    "p_vs_simple": ("p vs simple", P_VALUE),
    "jarque_bera_p": ("normality p", P_VALUE),
}


def study_document(facts: Mapping[str, Any], payoffs: pd.DataFrame, vectors: pd.Series) -> Document:
    settings, days = facts["settings"], payoffs.index
    measure = "the volatility series as given"
    notes = (
        "Payoff is in volatility points a day, not money. Each p is one-sided, from a t-test "
        f"on the means of {settings['block']}-day blocks."
    )
    if "known-returns" in payoffs:
        measure = f"{settings['window']}-day historical volatility"
        notes += (
            " known-returns only works out which return leaves the window, so skill means "
            "beating it."
        )
    layout = {
        "strategy": ("strategy", ""),
        "accuracy": ("right", ".1%"),
        "mean_payoff": ("mean payoff", "+.4f"),
        **BLOCK_TESTS,
    }
    return Document(
        f"NPRVM on {facts['series']}: {measure}",
        [
            f"{len(days):,} test days from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}, "
            f"in {len(vectors):,} windows.",
            laid_out(facts["strategies"], layout),
            notes,
            nprvm_lines(facts),
        ],
        facts["verdict"],
        [
            cumulative_chart(payoffs, "Cumulative payoff", "volatility points"),
            vectors_chart(vectors),
        ],
    )


def verdict(own: float, rival: str, paired: float) -> str:
    """From the p-values of NPRVM's payoff against zero and against its rival's."""
    if own >= SIGNIFICANCE:
        return f"No skill: NPRVM's mean payoff is not significantly above zero ({p_is(own)})."
    if paired >= SIGNIFICANCE:
        return (
            f"No skill beyond {rival}: NPRVM's payoff is above zero ({p_is(own)}), but not "
            f"significantly above that of {rival} ({p_is(paired)})."
        )
    return (
        f"Skill: NPRVM's payoff is above zero ({p_is(own)}) and above that of {rival} "
        f"({p_is(paired)})."
    )


def too_few_days(days: int, block: int) -> str:
    """Why there is no verdict, or nothing if there can be one."""
    if days >= MIN_BLOCKS * block:
        return ""
    return f"No verdict: the tests need {MIN_BLOCKS * block} test days, and there are {days}."


def laid_out(frame: pd.DataFrame, layout: Layout, title: str = "") -> Table:
    shown = frame[list(layout)].set_axis([heading for heading, _ in layout.values()], axis=1)
    return Table(shown, dict(layout.values()), title)


def vector_counts(vectors: pd.Series) -> dict[str, Any]:
    fitted = vectors[vectors > 0]
    return {
        "median": fitted.median() if len(fitted) else None,
        "min": fitted.min(),
        "max": fitted.max(),
        "latest": vectors.iloc[-1],
        "empty_windows": len(vectors) - len(fitted),
    }


def nprvm_lines(facts: Mapping[str, Any]) -> str:
    """How sparse NPRVM was, and its call for tomorrow."""
    vectors, tomorrow = facts["vectors"], facts["tomorrow"]
    kept = "Vectors kept: median {median:g} of {train}, from {min} to {max}; {latest} now."
    if vectors["median"] is None:
        kept = "Vectors kept: none in any window, so NPRVM took no position."
    elif vectors["empty_windows"]:
        kept += " In {empty_windows} of the windows none was kept, and NPRVM stayed out."
    call = "{volatility:.2%} to {forecast:.2%} ({points:+.2g} points), so {position}."
    if pd.isna(tomorrow["change"]):
        call = "no forecast; volatility is {volatility:.2%}."
    return (kept + "\nNext day after {origin:%Y-%m-%d}: " + call).format(
        **vectors, **tomorrow, train=facts["settings"]["train"], points=POINTS * tomorrow["change"]
    )


def cumulative_chart(daily: pd.DataFrame, title: str, unit: str) -> Chart:
    """The running total of each column of date × strategy payoffs."""

    def draw(figure: FigureBase) -> None:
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


def vectors_chart(vectors: pd.Series) -> Chart:
    def draw(figure: FigureBase) -> None:
        axes = figure.subplots()
        axes.step(vectors.index, vectors, where="post")
        axes.set_ylabel("vectors")
        axes.set_ylim(bottom=0)

    return Chart("Vectors kept by the chosen NPRVM", draw, height=2.2)
