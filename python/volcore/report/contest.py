"""The tables and charts of a contest. `baselines` is by horizon, in units of `period`."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from volcore.report.document import P_VALUE, Canvas, Chart, Table
from volcore.wording import span

_CHARTED_HORIZONS = 4
_YEARS_SHOWN, _MIN_YEAR_DATES = 12, 60


def score_tables(
    scores: pd.DataFrame, baselines: Mapping[int, str], level: float, period: str
) -> list[Table | str]:
    tables: list[Table | str] = []
    for horizon, baseline in baselines.items():
        rows = scores[scores["horizon"] == horizon]
        shown = pd.DataFrame(
            {
                "model": rows["model"],
                "QLIKE": rows["qlike"],
                "QLIKE change": rows["qlike_ratio"] - 1,
                "p": rows["qlike_p"],
                "MSE change": rows["mse_ratio"] - 1,
                "p ": rows["mse_p"],
                "best set": rows["in_mcs"].map({True: "yes", False: "no"}),
                f"{level:.0%} coverage": rows["coverage"],
            }
        )
        shown.loc[rows["mcs_p"].isna(), "best set"] = None
        specs = ["", ".4f", "+.1%", P_VALUE, "+.1%", P_VALUE, "", ".1%"]
        dates, zeros = rows["dates"].iloc[0], rows["zeros"].iloc[0]
        title = f"{span(horizon, period)} ahead, against {baseline}, on {dates:,} dates"
        if zeros:
            title += f" ({zeros:,} outcomes of 0 left out)"
        tables.append(Table(shown, dict(zip(shown.columns, specs, strict=True)), title))
    legend = "Lower loss is better. p: Diebold-Mariano. Best set: the 90% model confidence set."
    return [*tables, legend]


def year_table(by_year: pd.DataFrame, baselines: Mapping[int, str], period: str) -> Table | str:
    """The longest horizon's recent years. Nothing where there is one year or one model."""
    horizon = by_year["horizon"].max()
    rows = by_year[(by_year["horizon"] == horizon) & (by_year["model"] != baselines[horizon])]
    rows = rows[rows["dates"] >= _MIN_YEAR_DATES]
    if rows["year"].nunique() < 2:
        return ""
    ratios = rows.pivot(index="model", columns="year", values="qlike_ratio")
    changes = (ratios.loc[rows["model"].unique()].iloc[:, -_YEARS_SHOWN:] - 1).rename(columns=str)
    title = f"QLIKE change by year, {span(horizon, period)} ahead"
    return Table(changes.reset_index(), dict.fromkeys(changes.columns, "+.0%"), title)


def run_table(runs: pd.DataFrame) -> Table:
    return Table(
        runs.rename(columns=lambda name: name.replace("_", " ")),
        {"seconds": ".2f"},
        "Fits and run times",
    )


def risk_tables(summary: pd.DataFrame | None, level: float, period: str) -> list[Table | str]:
    if summary is None:
        return ["The record is too short to backtest value at risk."]
    tested = summary["tested"] > 0
    zones = summary[["green", "yellow", "red"]].astype(str).agg("/".join, axis=1)
    shown = pd.DataFrame(
        {
            f"{period}s": summary["horizon"],
            "model": summary["model"],
            "periods": summary["periods"],
            "breaches": summary["breach_rate"],
            "fail Kupiec": summary["kupiec_failures"].where(tested),
            "fail Christoffersen": summary["christoffersen_failures"].where(tested),
            "green/yellow/red": zones.where(tested),
            "loss/ES": summary["shortfall_ratio"],
        }
    )
    title = f"{100 * level:g}% value at risk: breaches should be {100 * (1 - level):g}%"
    legend = (
        f"Tests, at 5%, and zones count the series that have {1 / (1 - level):.0f} periods or "
        "more. Value at risk and expected shortfall (ES) are "
        "positive for a loss on a long position in one series; covariance is not modelled."
    )
    return [Table(shown, {"periods": ",", "breaches": ".2%", "loss/ES": ".2f"}, title), legend]


def charts(
    scores: pd.DataFrame,
    daily: Mapping[int, pd.DataFrame],
    baselines: Mapping[int, str],
    period: str,
) -> list[Chart]:
    """`daily` holds each horizon's date × model QLIKE."""
    colours = {model: f"C{i}" for i, model in enumerate(sorted(set(scores["model"])))}
    return [
        Chart(
            f"{span(horizon, period)} ahead: cumulative QLIKE less {baselines[horizon]}'s",
            partial(_draw_differences, daily[horizon], baselines[horizon], colours),
            height=2.9,
        )
        for horizon in list(daily)[:_CHARTED_HORIZONS]
    ]


def _draw_differences(
    daily: pd.DataFrame, baseline: str, colours: Mapping[str, str], figure: Canvas
) -> None:
    axes = figure.subplots()
    totals = daily.sub(daily[baseline], axis=0).cumsum()
    ranked = list(totals.iloc[-1].sort_values(ascending=False).index)
    lines = [
        axes.plot(totals[model], color="black" if model == baseline else colours[model])[0]
        for model in ranked
    ]
    axes.legend(lines, ranked, loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_ylabel("lower is better")
    axes.margins(x=0)
