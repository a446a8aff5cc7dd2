"""The tables and charts of GARCH fits."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.report.document import P_VALUE, Canvas, Chart, Table, laid_out


def estimates_table(estimates: pd.DataFrame, fixed: Collection[str]) -> Table:
    layout = {
        "parameter": ("parameter", ""),
        "estimate": ("estimate", ".4g"),
        "standard_error": ("robust s.e.", ".3g"),
        "t_value": ("t", ".2f"),
        "p_value": ("p", P_VALUE),
    }
    frame, lacking = estimates.reset_index(), estimates["standard_error"].isna().to_numpy()
    if lacking.any():
        reason = "no curvature" if lacking.all() else "at a bound"
        notes = np.where(estimates.index.isin(list(fixed)), "fixed", reason)
        frame["note"], layout["note"] = np.where(lacking, notes, ""), ("note", "")
    return laid_out(frame, layout)


def tests_table(tests: pd.DataFrame) -> Table:
    layout = {"test": ("test", ""), "statistic": ("statistic", ".2f"), "p_value": ("p", P_VALUE)}
    return laid_out(tests.reset_index(), layout, "Patterns left in the standardised residuals")


def ranking_table(ranking: pd.DataFrame, by_series: bool = False) -> Table:
    layout = {
        "model": ("model", ""),
        "parameters": ("parameters", "d"),
        "loglikelihood": ("log likelihood", ",.1f"),
        "bic": ("BIC", ",.1f"),
        "bic_gap": ("behind", ",.1f"),
        "half_life": ("half-life", ",.1f"),
        "volatility": ("next volatility", ".1%"),
    }
    if not by_series:
        return laid_out(ranking, layout, "By BIC, lowest first")
    del layout["bic_gap"]
    return laid_out(
        ranking, {"series": ("series", ""), "date": ("last date", "")} | layout, "Each series' best"
    )


def standings_table(standings: pd.DataFrame) -> Table:
    layout = {
        "model": ("model", ""),
        "series": ("series fitted", ",d"),
        "wins": ("lowest BIC", ",d"),
        "median_bic_gap": ("median BIC behind", ",.1f"),
    }
    return laid_out(standings, layout, "Over all series")


def standings_chart(standings: pd.DataFrame) -> Chart:
    def draw(figure: Canvas) -> None:
        axes = figure.subplots()
        axes.barh(standings["model"], standings["median_bic_gap"])
        axes.invert_yaxis()
        axes.margins(y=0.01)
        axes.set_xlabel("BIC above each series' lowest, median")

    return Chart("How far each model is behind", draw, 1.2 + 0.18 * len(standings))


def fit_charts(path: pd.DataFrame, quantiles: Floats, impact: pd.Series) -> list[Chart]:
    """`path` has each day's `residual`, `deviation` and `shock`. `quantiles` are the fitted
    distribution's, one for each day. `impact` is volatility by residual."""

    def draw_fit(figure: Canvas) -> None:
        axes, band = figure.subplots(), 2 * path["deviation"]
        axes.plot(path["residual"], color="0.65", linewidth=0.5, label="residual")
        axes.plot(band, color="C0", label="two standard deviations, as expected the day before")
        axes.plot(-band, color="C0")
        figure.legend(loc="outside lower center", ncols=2)

    def draw_shocks(figure: Canvas) -> None:
        through_time, by_rank = figure.subplots(ncols=2, width_ratios=[2, 1], sharey=True)
        through_time.plot(path["shock"], linewidth=0.5)
        by_rank.plot(quantiles, np.sort(path["shock"]), ".", markersize=3)
        by_rank.axline((0, 0), slope=1, color="0.4", linewidth=0.8)
        by_rank.set_xlabel("quantile of the fitted distribution")

    def draw_impact(figure: Canvas) -> None:
        axes = figure.subplots()
        axes.plot(impact)
        axes.set(xlabel="today's residual", ylabel="tomorrow's volatility")

    return [
        Chart("The fit", draw_fit),
        Chart("Standardised residuals", draw_shocks, 2.8),
        Chart("News impact", draw_impact, 2.8),
    ]
