"""From a contest's losses to its scores and tests."""

import numpy as np
import pandas as pd

from volcore.scoring.erratic import wild_dates
from volcore.scoring.losses import LOSSES, Losses
from volcore.scoring.significance import TIE, confidence_set, diebold_mariano, lags_for

CONFIDENCE = 0.9
_STUB = 0.25  # of the dates of the fullest year


def score(losses: Losses, baseline: str, seed: int = 0) -> pd.DataFrame:
    """A row per model, the lowest QLIKE first. Every series weighs the same in a mean loss.

    `qlike_ratio` and `mse_ratio` are over the baseline's, and `qlike_p` and `mse_p` test them
    against 1. `mcs_p` and `in_mcs` give the model confidence set, by QLIKE. `qlike_median` and
    `median_ratio` are medians over the series. `series_won` and `years_won` are the shares of the
    `series` and the `years` in which the model has the lowest QLIKE of all.
    """
    horizon, dates = losses.horizon, len(losses.by_date["qlike"])
    scores = losses.by_series.groupby("model", sort=False)[[*LOSSES, "coverage"]].mean()
    for loss, daily in losses.by_date.items():
        scores[f"{loss}_ratio"] = scores[loss] / scores[loss][baseline]
        rival = losses.models.index(baseline)
        scores[f"{loss}_p"] = diebold_mariano(daily.to_numpy(), rival, horizon)
        scores.loc[baseline, f"{loss}_p"] = np.nan
    scores["mcs_p"] = confidence_set(losses.by_date["qlike"].to_numpy(), horizon, seed)
    scores["in_mcs"] = ~(scores["mcs_p"] < 1 - CONFIDENCE)
    scores = scores.assign(dates=dates, lags=lags_for(dates, horizon), zeros=losses.zeros)
    by_series, by_year = loss_by_series(losses), loss_by_year(losses)
    scores = scores.assign(
        qlike_median=by_series.median(),
        median_ratio=by_series.div(by_series[baseline], axis=0).median(),
        series_won=share_won(by_series),
        years_won=share_won(by_year),
        series=len(by_series),
        years=len(by_year),
        erratic=scores.index.isin(list(wild_dates(losses.by_date["qlike"]))),
    )
    scores.insert(0, "horizon", horizon)
    return scores.sort_values("qlike", kind="stable").reset_index()


def score_years(losses: Losses, baseline: str) -> pd.DataFrame:
    """`horizon`, `year` (of the origin), `model`, `dates`, `qlike` and `qlike_ratio`."""
    daily = losses.by_date["qlike"].rename_axis(columns="model")
    years = daily.groupby(pd.DatetimeIndex(daily.index).year.rename("year"))
    means = years.mean()
    ratios = means.div(means[baseline], axis=0)
    table = pd.DataFrame({"qlike": means.stack(), "qlike_ratio": ratios.stack()}).reset_index()
    table.insert(2, "dates", table["year"].map(years.size()))
    table.insert(0, "horizon", losses.horizon)
    return table


def winner(scores: pd.DataFrame) -> str | None:
    """The one model that is left in a horizon's confidence set, if it had rivals."""
    kept = scores["model"][scores["in_mcs"]]
    return kept.iloc[0] if len(kept) == 1 < len(scores) else None


def loss_by_series(losses: Losses) -> pd.DataFrame:
    """Series × model QLIKE."""
    return losses.by_series.pivot(index="series", columns="model", values="qlike")[losses.models]


def loss_by_year(losses: Losses) -> pd.DataFrame:
    """Year × model QLIKE, without the stubs of years, which would count as much as whole ones."""
    daily = losses.by_date["qlike"]
    years = daily.groupby(pd.DatetimeIndex(daily.index).year)
    return years.mean()[years.size() >= _STUB * years.size().max()]


def share_won(losses: pd.DataFrame) -> pd.Series:
    """For each column, the share of the rows in which it alone has the lowest loss."""
    is_lowest = losses.le(losses.min(axis=1) * (1 + TIE), axis=0)
    return is_lowest.mul(is_lowest.sum(axis=1) == 1, axis=0).mean()
