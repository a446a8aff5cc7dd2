"""Models whose loss comes from a few wild dates.

Such dates swell the variance of a model's loss, so the tests struggle to reject it however high its
mean. This describes the record. It is no test, and it changes no score.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from volcore.engine.table import Block
from volcore.scoring.losses import Losses, compared, daily_losses

_WILD = 5  # times the leader's mean loss, above the other models' median
_LEAST_WILD = 2.0  # and at least this: the QLIKE of an outcome about twice its forecast
_MIN_GAP = 0.1  # of the leader's loss
_MAX_DATES = 0.15
_ONE_SIDED = 3  # times what it gains on the dates when it is as far below that median
_EPISODE_BREAK = 21  # calm dates
_DAY = ["origin", "series", "forecast", "actual"]
_EPISODE = ["horizon", "model", "first", "last", "dates", "gap_share", *_DAY]


def wild_dates(daily: pd.DataFrame) -> dict[str, pd.Series]:
    """For each erratic model of date × model losses, its wild dates' shares of its gap.

    The gap is its total loss less the leader's. That is large, and over half of it comes from the
    wild dates, which are few and are not offset by dates on which it is as far ahead.
    """
    leader, found = daily[daily.mean().idxmin()], {}
    for model in daily.columns.drop([leader.name]):
        gap = daily[model] - leader
        if gap.sum() <= _MIN_GAP * leader.sum():
            continue
        excess = daily[model] - daily.drop(columns=model).median(axis=1)
        is_far = excess.abs() > max(_WILD * leader.mean(), _LEAST_WILD)
        is_wild = is_far & (excess > 0)
        cost, offset = excess[is_wild].sum(), -excess[is_far & ~is_wild].sum()
        if (
            is_wild.mean() <= _MAX_DATES
            and cost > _ONE_SIDED * offset
            and 2 * gap[is_wild].sum() > gap.sum()
        ):
            found[model] = gap[is_wild] / gap.sum()
    return found


def erratic_days(losses: Sequence[Losses], chunks: Iterable[Sequence[Block]]) -> pd.DataFrame:
    """A row per horizon, erratic model and wild date, with the series that it missed by most.

    The dates of an `episode` lie close together. `chunks` is read only if a model is erratic.
    """
    wild, tables = {}, []
    for each in losses:
        daily = each.by_date["qlike"]
        for model, shares in wild_dates(daily).items():
            wild[each.horizon, model] = shares.index
            steps = np.diff(daily.index.get_indexer(shares.index), prepend=-np.inf)
            episodes = np.cumsum(steps > max(_EPISODE_BREAK, each.horizon))
            cells = {"horizon": each.horizon, "model": model, "episode": episodes}
            tables.append(pd.DataFrame(cells | {"gap_share": shares}).reset_index())
    columns = ["horizon", "model", "episode", "gap_share", *_DAY]
    if not wild:
        return pd.DataFrame(columns=columns)
    key = ["horizon", "model", "origin"]
    misses = pd.concat([miss for blocks in chunks for miss in _misses(blocks, losses, wild)])
    worst = misses.sort_values("excess", kind="stable").drop_duplicates(key, keep="last")
    return pd.concat(tables).merge(worst, on=key)[columns]


def episodes(days: pd.DataFrame) -> pd.DataFrame:
    """`erratic_days` by episode, each model's costliest first, with the worst day of each."""
    rows = []
    for (horizon, model, _), own in days.groupby(["horizon", "model", "episode"]):
        span = own["origin"].min(), own["origin"].max(), len(own), own["gap_share"].sum()
        rows.append((horizon, model, *span, *own[_DAY].iloc[own["gap_share"].argmax()]))
    table = pd.DataFrame(rows, columns=_EPISODE)
    order = ["horizon", "model", "gap_share"]
    return table.sort_values(order, ascending=[True, True, False], ignore_index=True)


def _misses(
    blocks: Sequence[Block], losses: Sequence[Losses], wild: Mapping[tuple[int, str], pd.Index]
) -> Iterable[pd.DataFrame]:
    """Each series on each wild date, with the `excess` of the model's loss over the least."""
    for each in losses:
        erratic = [model for horizon, model in wild if horizon == each.horizon]
        if not erratic:
            continue
        models, series = compared(blocks, each.horizon)
        for name, dates, outcome, (forecasts, _, _) in series if models == each.models else ():
            if not (moved := outcome > 0).any():
                continue
            dates, outcome, forecasts = dates[moved], outcome[moved], forecasts[:, moved]
            qlike, _ = daily_losses(outcome**2, forecasts**2)
            for model in erratic:
                at, rows = models.index(model), pd.Index(dates).isin(wild[each.horizon, model])
                yield pd.DataFrame(
                    {
                        "horizon": each.horizon,
                        "model": model,
                        "origin": dates[rows],
                        "series": name,
                        "forecast": forecasts[at, rows],
                        "actual": outcome[rows],
                        "excess": qlike[at, rows] - qlike[:, rows].min(axis=0),
                    }
                )
