"""From a contest's losses to its scores, tests and verdict."""

from collections import defaultdict

import numpy as np
import pandas as pd

from volcore.scoring.losses import LOSSES, Losses
from volcore.scoring.significance import confidence_set, diebold_mariano, lags_for
from volcore.wording import in_words

CONFIDENCE = 0.9


def score(losses: Losses, baseline: str, seed: int = 0) -> pd.DataFrame:
    """A row per model, the lowest QLIKE first. Every series weighs the same in a mean loss.

    `qlike_ratio` and `mse_ratio` are over the baseline's, and `qlike_p` and `mse_p` test them
    against 1. `mcs_p` and `in_mcs` give the model confidence set, by QLIKE.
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


def contest_verdict(scores: pd.DataFrame, period: str) -> str:
    """One sentence for each group of horizons that share a finding."""
    horizons, sentences = defaultdict(list), []
    for horizon, rows in scores.groupby("horizon", sort=False):
        horizons[_finding(rows)].append(str(horizon))
    for finding, days in horizons.items():
        unit = period if days == ["1"] else f"{period}s"
        sentences.append(f"At {in_words(days)} {unit}, {finding}.")
    return " ".join(sentences)


def _finding(scores: pd.DataFrame) -> str:
    if len(scores) == 1:
        return f"{scores['model'].iloc[0]} has no rival"
    if scores["mcs_p"].isna().any():
        return "there are too few dates to tell the models apart"
    if name := winner(scores):
        return f"{name} wins"
    kept = in_words(sorted(scores["model"][scores["in_mcs"]]))
    lowest = scores["model"][scores["qlike"] == scores["qlike"].min()]
    leader = f" ({lowest.iloc[0]} has the lowest loss)" if len(lowest) == 1 else ""
    return f"no clear winner among {kept}{leader}"
