"""The verdict on planted losses, whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from verdict_errors import simulated_losses, verdict_rates

from volcore.scoring.choice import choose, contest_verdict, margins, standing
from volcore.scoring.erratic import episodes, erratic_days, wild_dates
from volcore.scoring.losses import Losses
from volcore.scoring.ranking import score

DATES = pd.bdate_range("2001-01-01", periods=1000, name="origin")


def noisy(seed=0, **means):
    noise = np.random.default_rng(seed).uniform(-0.2, 0.2, (len(DATES), len(means)))
    return pd.DataFrame(noise + list(means.values()), DATES, list(means))


def losses(daily, horizon=1, series=None):
    means = pd.DataFrame(series or {"X": daily.mean()}, daily.columns)
    rows = means.rename_axis(index="model", columns="series").stack().rename("qlike").reset_index()
    rows = rows.assign(mse=rows["qlike"], coverage=0.9)
    return Losses(horizon, rows, {"qlike": daily, "mse": daily}, pd.Series(1, daily.index), 0)


def verdict(*horizons):
    baselines = {each.horizon: each.models[0] for each in horizons}
    scores = pd.concat([score(each, each.models[0]) for each in horizons], ignore_index=True)
    return contest_verdict(scores, baselines, episodes(erratic_days([], [])), "day")


@pytest.mark.parametrize("design", ["two equal", "one erratic"])
def test_a_model_is_seldom_called_the_best_when_it_is_not(design):
    assert verdict_rates(design, dates=500, horizon=5, contests=50)["wrong"] <= 0.1


def test_a_much_better_model_is_chosen_and_mostly_called_the_best():
    rates = verdict_rates("one better", dates=2500, horizon=1, contests=20)
    assert rates["chosen"] == 1 and rates["clear"] > 0.8


def test_the_choice_is_ruled_out_where_another_is_better():
    text = verdict(losses(noisy(a=1, b=0.5)), losses(noisy(a=0.5, b=0.55), 5))
    assert text.startswith("Use b if one model must serve, though another is better at 5 days.")
    assert "is ruled out here (p < 0.001), in favour of a (loss -" in text


def test_a_horizon_counts_by_its_own_level_of_loss():
    long, short = losses(noisy(a=0.6, b=0.4), 21), losses(noisy(a=10, b=11))
    assert choose(pd.concat([score(each, "a") for each in (short, long)], ignore_index=True)) == "b"


def test_too_few_dates_still_give_a_choice_and_no_claim():
    text = verdict(losses(noisy(a=1, b=0.5)[:60], 21))
    assert text.startswith("Use b, though it is not proven") and "too few dates" in text


def test_no_model_is_clearly_best_where_dates_and_series_disagree():
    ragged = losses(noisy(a=0.5, b=0.6), series={"long": [0.5, 0.6], "short": [2, 1]})
    assert standing(score(ragged, "a"), "a") == "open"
    assert "the mean over series favours b (loss -36.0%)" in verdict(ragged)


def test_wins_and_medians_are_counted_by_series_and_by_whole_year():
    daily = noisy(a=1, b=0.8, c=0.9)[:790]  # three years and a stub
    daily.loc["2002", "c"] -= 0.2
    daily.loc["2004", "a"] = 0.1
    planted = losses(daily, series={"X": [1, 0.5, 2], "Y": [2, 1.5, 1], "Z": [9, 1, 1]})
    scores = score(planted, "a").set_index("model").loc[["a", "b", "c"]]
    assert scores["qlike_median"].tolist() == [2, 1, 1]
    assert scores["median_ratio"].tolist() == [1, 0.5, 0.5]
    assert scores["series_won"].tolist() == pytest.approx([0, 1 / 3, 1 / 3])  # a tie is no win
    assert scores["years_won"].tolist() == pytest.approx([0, 2 / 3, 1 / 3])
    against = margins(planted, "b").set_index("rival")
    assert against.loc["a"].tolist() == pytest.approx([1, 0.75, 0.5, 1, 1])
    assert against.loc["c"].tolist() == pytest.approx([1, 0.25, 0, 1 / 3, 2 / 3])


@pytest.mark.parametrize("wild", [slice(300, 303), slice(300, 400)], ids=["days", "a bad fit"])
def test_a_model_with_wild_dates_is_erratic_and_a_steadily_bad_one_is_not(wild):
    daily = noisy(good=0.32, bad=0.8, awful=30, wild=0.33, fair=0.35, near=0.34)
    daily.loc[DATES[wild], "wild"] += 460 / len(DATES[wild])
    found = wild_dates(daily)
    assert list(found) == ["wild"] and found["wild"].index.equals(DATES[wild])
    assert found["wild"].sum() == pytest.approx(0.98, abs=0.02)


def test_equal_models_are_seldom_called_erratic():
    random = np.random.default_rng(0)
    contests = [simulated_losses(random, "equal", 1000, 21) for _ in range(40)]
    assert np.mean([bool(wild_dates(each.by_date["qlike"])) for each in contests]) <= 0.1


def test_a_crash_that_all_miss_or_that_goes_both_ways_makes_none_erratic():
    shared, mixed = noisy(a=0.3, b=0.35, c=0.4), noisy(a=0.3, b=0.3)
    shared.iloc[500] += 300
    mixed.iloc[100], mixed.iloc[200] = [100, 0], [0, 200]
    assert wild_dates(shared) == wild_dates(mixed) == {}
