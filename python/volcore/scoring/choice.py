"""The one model that a contest says to use, and how far the evidence backs it."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from volcore.scoring.losses import Losses
from volcore.scoring.ranking import loss_by_series, loss_by_year, share_won
from volcore.wording import in_words, p_is, span

Standing = Literal["clear", "open", "beaten", "untested"]

_NAMED_RIVALS = 4


def choose(scores: pd.DataFrame) -> str:
    """The least QLIKE over the horizons, each relative to its own level. The first wins a tie.

    A model that is ruled out at every horizon is passed over, and so is one that is scored at
    fewer horizons than another.
    """
    relative = scores["qlike"] / scores.groupby("horizon")["qlike"].transform("min")
    models = scores.assign(relative=relative).groupby("model", sort=False)
    merits = models.agg(
        kept=("in_mcs", "any"), horizons=("horizon", "size"), relative=("relative", "mean")
    )
    return merits.sort_values(list(merits.columns), ascending=[False, False, True]).index[0]


def standing(rows: pd.DataFrame, choice: str) -> Standing:
    """From one horizon's scores. It rests on the confidence set, which allows for the choosing."""
    kept = set(rows["model"][rows["in_mcs"]])
    if len(rows) == 1 or rows["mcs_p"].isna().any() or choice not in set(rows["model"]):
        return "untested"
    if choice not in kept:
        return "beaten"
    is_lowest = rows["model"].iloc[0] == choice  # on a ragged panel, dates and series can disagree
    return "clear" if len(kept) == 1 and is_lowest else "open"


def margins(losses: Losses, choice: str) -> pd.DataFrame:
    """The choice against each `rival`, the closest first.

    `gain` is the share of the rival's QLIKE that it saves, and `median_gain` that in the median
    series. `series_won` and `years_won` are the shares in which its loss is the lower of the two.
    """
    by_series, by_year = loss_by_series(losses), loss_by_year(losses)
    rows = []
    for rival in by_series.mean().sort_values(kind="stable").index:
        if rival != choice and choice in by_series:
            gain = 1 - by_series[choice].mean() / by_series[rival].mean()
            median = 1 - (by_series[choice] / by_series[rival]).median()
            won = (share_won(table[[choice, rival]])[choice] for table in (by_series, by_year))
            rows.append((losses.horizon, rival, gain, median, *won))
    figures = dict.fromkeys(["gain", "median_gain", "series_won", "years_won"], float)
    table = pd.DataFrame(rows, columns=["horizon", "rival", *figures])
    return table.astype({"horizon": int, "rival": str, **figures})


def contest_verdict(
    scores: pd.DataFrame, baselines: dict[int, str], episodes: pd.DataFrame, period: str
) -> str:
    """The choice, a line of evidence for each horizon, and a line for each erratic model."""
    choice = choose(scores)
    if scores["model"].nunique() == 1:
        return f"{choice} has no rival."
    lines, standings = [], {}
    for horizon, baseline in baselines.items():
        rows = scores[scores["horizon"] == horizon]
        standings[horizon] = standing(rows, choice)
        lines.append(f"At {span(horizon, period)}, {_evidence(rows, choice, baseline)}")
    return "\n".join([_headline(choice, standings, period), *lines, *_erratic(episodes, period)])


def _headline(choice: str, standings: dict[int, Standing], period: str) -> str:
    def at(wanted: Standing) -> str:
        horizons = [horizon for horizon, found in standings.items() if found == wanted]
        if len(horizons) < 2:
            return "".join(span(horizon, period) for horizon in horizons)
        return f"{in_words(list(map(str, horizons)))} {period}s"

    if set(standings.values()) == {"clear"}:
        return f"Use {choice}: it is clearly the best."
    if at("beaten"):
        return f"Use {choice} if one model must serve, though another is better at {at('beaten')}."
    if at("clear"):
        return f"Use {choice}: it is clearly the best at {at('clear')}, and not proven elsewhere."
    return f"Use {choice}, though it is not proven the best."


def _evidence(rows: pd.DataFrame, choice: str, baseline: str) -> str:
    models = rows.set_index("model")
    if choice not in models.index:
        return f"it is not scored, and {models.index[0]} has the lowest loss."
    if len(models) == 1:
        return "it has no rival."
    own, rivals = models.loc[[choice]].iloc[0], models.drop(index=choice)
    rival = rivals.index[0] if baseline == choice else baseline
    change = own["qlike"] / models["qlike"][rival] - 1
    gain = f"is {abs(change):.1%} {'below' if change < 0 else 'above'}" if change else "equals"
    counts = [
        f"{round(own[f'{unit}_won'] * own[unit]):,} of {own[unit]:,} {unit}"
        for unit in ("series", "years")
        if own[unit] > 1
    ]
    wins = f", and it wins {in_words(counts)}" if counts else ""
    sureness = _sureness(standing(rows, choice), own, rivals)
    return f"its loss {gain} that of {rival}{wins}. {sureness}"


def _sureness(standing: Standing, own: pd.Series, rivals: pd.DataFrame) -> str:
    if standing == "untested":
        return "There are too few dates to tell that from luck."
    if standing == "clear":
        return f"Every rival is ruled out ({p_is(rivals['mcs_p'].max())})."
    kept = rivals[rivals["in_mcs"]]
    if standing == "beaten":
        better = _with_losses(kept[:1], own)
        return f"It is ruled out here ({p_is(own['mcs_p'])}), in favour of {better}."
    if kept.empty:
        return (
            "The tests, which weigh dates alike, favour it, but the mean over series favours "
            f"{_with_losses(rivals[:1], own)}."
        )
    steady, erratic = kept[~kept["erratic"]], kept[kept["erratic"]]
    # The set's p-value is 1 for the model that leads by date, which says nothing of the doubt.
    doubt = p_is(min(own["mcs_p"], kept["mcs_p"].max()))
    if steady.empty:
        return (
            f"Every steady rival is ruled out. The tests cannot rule out the erratic "
            f"{_with_losses(erratic, own)}: {doubt}."
        )
    beside = f", or the erratic {_with_losses(erratic, own)}" if len(erratic) else ""
    return f"The tests cannot tell it from {_with_losses(steady, own)}{beside}: {doubt}."


def _with_losses(rivals: pd.DataFrame, own: pd.Series) -> str:
    """No rival is named without the size of its gap."""
    changes = rivals["qlike"] / own["qlike"] - 1
    named = [f"{name} (loss {change:+.1%})" for name, change in changes[:_NAMED_RIVALS].items()]
    rest = len(rivals) - len(named)
    return in_words([*named, f"{rest} more"] if rest else named)


def _erratic(episodes: pd.DataFrame, period: str) -> Iterator[str]:
    """Each model's horizons, and its dates at the one where they make most of its gap."""
    for model, rows in episodes.groupby("model", sort=False):
        shares = rows.groupby("horizon")["gap_share"].sum()
        horizon = int(shares.index[int(shares.argmax())])
        own = rows[rows["horizon"] == horizon]
        dates = dict.fromkeys(f"{own[end].iloc[0]:%Y-%m-%d}" for end in ("first", "last"))
        share = f"{shares.max():.0%}" if shares.max() < 1 else "all"
        yield (
            f"{model} is erratic: at {span(horizon, period)}, {share} of its gap to the lowest "
            f"loss comes from {span(int(own['dates'].sum()), 'date')}, "
            f"{'above all ' if len(own) > 1 else ''}{' to '.join(dates)}."
        )
