"""The tables and charts of a contest. `baselines` is by horizon, in units of `period`."""

from collections.abc import Iterable, Mapping
from functools import partial

import pandas as pd

from volcore.report.document import MISSING, P_VALUE, Canvas, Chart, Headings, Table, laid_out
from volcore.wording import span

_CHARTED_HORIZONS = 4
_MODELS_ACROSS, _RIVALS_SHOWN, _EPISODES_SHOWN = 8, 3, 3

_SCORES: Headings = {
    "model": ("model", ""),
    "qlike": ("QLIKE", ".4f"),
    "qlike_median": ("median", ".4f"),
    "qlike_change": ("change", "+.1%"),
    "median_change": ("median change", "+.1%"),
    "qlike_p": ("p", P_VALUE),
    "mse_change": ("MSE change", "+.1%"),
    "mse_p": ("p ", P_VALUE),
    "coverage": ("coverage", ".1%"),
    "best_set": ("best set", ""),
}


def score_tables(
    scores: pd.DataFrame, baselines: Mapping[int, str], level: float, period: str
) -> list[Table | str]:
    is_panel = scores["series"].max() > 1
    layout = {name: shown for name, shown in _SCORES.items() if is_panel or "median" not in name}
    kept = scores["in_mcs"].map({True: "yes", False: "no"}).mask(scores["mcs_p"].isna(), MISSING)
    scores = scores.assign(
        **{f"{name}_change": scores[f"{name}_ratio"] - 1 for name in ("qlike", "median", "mse")},
        best_set=kept.mask(scores["erratic"], kept + ", erratic"),
    )
    tables: list[Table | str] = []
    for horizon, baseline in baselines.items():
        rows = scores[scores["horizon"] == horizon]
        first = rows.iloc[0]
        title = f"{span(horizon, period)} ahead, against {baseline}, on {first['dates']:,} dates"
        if first["zeros"]:
            title += f" ({first['zeros']:,} outcomes of 0 left out)"
        if "overlap" in first:
            title += f"\nOverlap: {first['overlap']:.0%} of the window is known at the origin"
        tables.append(laid_out(rows, layout, title))
    legend = (
        "Lower loss is better. "
        + ("QLIKE is the mean over the series, beside their median. " if is_panel else "")
        + f"p: Diebold-Mariano. Coverage: of the {level:.0%} interval. "
        "Best set: the 90% model confidence set."
    )
    return [*tables, legend]


def margin_table(margins: pd.DataFrame, choice: str, period: str, is_panel: bool) -> list[Table]:
    """Nothing where there is one model."""
    layout = {
        "horizon": (f"{period}s", ""),
        "rival": ("rival", ""),
        "gain": ("gain", "+.1%"),
        "median_gain": ("median gain", "+.1%"),
        "series_won": ("series won", ".0%"),
        "years_won": ("years won", ".0%"),
    }
    if not is_panel:
        del layout["median_gain"], layout["series_won"]
    closest = margins.groupby("horizon").head(_RIVALS_SHOWN)
    title = f"{choice} against each of its closest rivals"
    return [laid_out(closest, layout, title)] if len(closest) else []


def episode_table(episodes: pd.DataFrame, period: str) -> list[Table]:
    """Nothing where no model is erratic."""
    layout = {
        "horizon": (f"{period}s", ""),
        "model": ("model", ""),
        "first": ("from", ""),
        "last": ("to", ""),
        "dates": ("dates", ","),
        "gap_share": ("of gap", ".0%"),
        "origin": ("worst", ""),
        "series": ("series", ""),
        "forecast": ("forecast", ".1%"),
        "actual": ("actual", ".1%"),
    }
    costliest = episodes.groupby(["horizon", "model"]).head(_EPISODES_SHOWN)
    title = "Erratic models: the origins that cost them most"
    return [laid_out(costliest, layout, title)] if len(costliest) else []


def year_tables(
    by_year: pd.DataFrame, baselines: Mapping[int, str], period: str, horizon: int
) -> list[Table]:
    """Every year, a few models at a time. Nothing where there is one year or one model."""
    rows = by_year[(by_year["horizon"] == horizon) & (by_year["model"] != baselines[horizon])]
    if rows["year"].nunique() < 2:
        return []
    changes = rows.pivot(index=["year", "dates"], columns="model", values="qlike_ratio") - 1
    title = f"QLIKE change by year, {span(horizon, period)} ahead, against {baselines[horizon]}"
    models, tables = list(rows["model"].unique()), []
    for start in range(0, len(models), _MODELS_ACROSS):
        some = models[start : start + _MODELS_ACROSS]
        frame = changes[some].reset_index(allow_duplicates=True)
        tables.append(Table(frame, dict.fromkeys(some, "+.0%"), title))
    return tables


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
        "positive for a loss on a long position in one series."
    )
    return [Table(shown, {"periods": ",", "breaches": ".2%", "loss/ES": ".2f"}, title), legend]


def charts(
    scores: pd.DataFrame,
    daily: Mapping[int, pd.DataFrame],
    baselines: Mapping[int, str],
    period: str,
) -> list[Chart]:
    """`daily` holds each horizon's date × model QLIKE."""
    colours = colours_of(scores["model"])
    return [
        Chart(
            f"{span(horizon, period)} ahead: cumulative QLIKE less {baselines[horizon]}'s",
            partial(draw_differences, daily[horizon], baselines[horizon], colours),
            height=2.9,
        )
        for horizon in list(daily)[:_CHARTED_HORIZONS]
    ]


def colours_of(models: Iterable[str]) -> dict[str, str]:
    return {model: f"C{i}" for i, model in enumerate(sorted(set(models)))}


def draw_differences(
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
