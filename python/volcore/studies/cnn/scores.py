"""The CNN study's test: one split by date, then the size and direction of next-day errors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.universe import calendar_of
from volcore.engine.schedule import Schedule
from volcore.errors import InputError
from volcore.models.baselines import KNOWN_RETURNS, NO_CHANGE
from volcore.models.target import Target
from volcore.scoring.significance import diebold_mariano

TRAIN_SHARE = 0.7
MEASURES = ["rmse", "smape", "accuracy", "f1"]
BASELINES = [NO_CHANGE.name, KNOWN_RETURNS.name]


def split_by_date(
    histories: Sequence[History], train_share: float = TRAIN_SHARE, min_days: int = 100
) -> Schedule:
    """One cut-off for all series, after the first `train_share` of the dates that any has."""
    if not 0 < train_share < 1:
        raise InputError(f"The training share must lie between 0 and 1, not {train_share}.")
    dates = calendar_of(histories)
    days = int(train_share * len(dates))
    if days < min_days:
        raise InputError(
            f"The first {train_share:.0%} of the data is {days} days; training needs {min_days}."
        )
    return Schedule(dates[days - 1 : days], min_days=min_days)


def series_scores(forecasts: pd.DataFrame) -> pd.DataFrame:
    """`series`, `model`, `days` and the `MEASURES`, from a table on the `rolling` target.

    The table has one horizon and includes `no-change`, whose forecast is today's value. All models
    are scored on the same days: those with an outcome on which none of them is in sample.
    SMAPE is in percent. A rise is F1's positive class. `no-change` calls no direction.
    """
    days = _scored_days(forecasts)
    forecast, actual = days["forecast"], days["actual"]
    moves = Target("direction").from_rolling(
        np.column_stack([forecast, actual]), days["today"].to_numpy()
    )
    called, rose = (moves > 0).T
    daily = pd.DataFrame(
        {
            "squared": (forecast - actual) ** 2,
            "smape": (200 * (forecast - actual).abs() / (forecast.abs() + actual.abs())).fillna(0),
            "accuracy": called == rose,
            "hit": called & rose,
        }
    )
    groups = daily.groupby([days["series"], days["model"]], observed=True)
    means = groups.mean()
    scores = pd.DataFrame(
        {
            "days": groups.size(),
            "rmse": np.sqrt(means["squared"]),
            "smape": means["smape"],
            "accuracy": means["accuracy"],
            "f1": 2 * means["hit"] / (2 * means["hit"] + 1 - means["accuracy"]),
        }
    ).reset_index()
    scores.loc[scores["model"] == NO_CHANGE.name, ["accuracy", "f1"]] = np.nan
    return scores.astype({"series": str, "model": str})


def against_baselines(forecasts: pd.DataFrame, model: str) -> pd.DataFrame:
    """`model`, `baseline`, the relative `rmse_gap` between their averages, and its `p_value`.

    The test is Diebold-Mariano's, two-sided and by date. Each series' squared errors are weighted
    so that their difference sums to the difference of its RMSEs.
    """
    days = _scored_days(forecasts)
    days = days.assign(squared=(days["forecast"] - days["actual"]) ** 2)
    squared = days.pivot(index=["series", "origin"], columns="model", values="squared")
    by_series = squared.groupby("series", observed=True)
    rmse, counts = np.sqrt(by_series.transform("mean")), by_series[model].transform("size")
    baselines = [name for name in BASELINES if name in squared]
    p_values = []
    for pair in ([model, baseline] for baseline in baselines):
        losses = squared[pair].div(counts * rmse[pair].sum(axis=1), axis=0).groupby("origin").sum()
        p_values.append(diebold_mariano(losses.to_numpy(), baseline=1, horizon=1)[0])
    average = np.sqrt(by_series.mean()).mean()
    gaps = (average[model] / average[baselines] - 1).to_numpy()
    return pd.DataFrame(
        {"model": model, "baseline": baselines, "rmse_gap": gaps, "p_value": p_values}
    )


def _scored_days(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The rows that count, each with `today`'s value."""
    today = forecasts["forecast"].where(forecasts["model"] == NO_CHANGE.name)
    unusable = forecasts["actual"].isna() | (forecasts["status"] == "in-sample")
    by_day = pd.DataFrame({"today": today, "unusable": unusable}).groupby(
        [forecasts["series"], forecasts["origin"]], observed=True
    )
    shared = by_day.transform("max")
    return forecasts.assign(today=shared["today"])[~shared["unusable"]]
