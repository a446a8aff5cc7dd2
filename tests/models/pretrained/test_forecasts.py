"""The shipped weights on simulated series, whose true volatility is known."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import volcore
from bar_markets import bars, closes
from simulate import clustered_returns, prices
from volcore.errors import InputError
from volcore.models.baselines import KNOWN_RETURNS, NO_CHANGE
from volcore.models.pretrained import WEIGHTS, shipped
from volcore.models.target import Target

FORWARD = Target("forward", (1, 5, 21, 63))


def forecast(history, first=None, target=FORWARD):
    return shipped().fit(history, target).forecast(history, first or len(history) - 1)


def test_the_shipped_vintages_are_small_and_five_years_apart():
    assert WEIGHTS.stat().st_size < 3e6
    assert shipped().name == "pretrained"
    *ends, newest = (str(vintage.trained_until) for vintage in shipped().vintages)
    assert ends == [f"{year}-12-31" for year in range(1999, 2025, 5)]
    assert newest > "2025-12-31" and str(shipped().trained_until) == ends[0]


def test_each_origin_gets_the_newest_vintage_that_ended_before_it():
    history = bars(1700)
    together, turn = forecast(history, 100).value, history.rows_through(np.datetime64("2024-12-31"))
    for origin, number in [(100, 4), (turn - 1, 4), (turn, 5), (1699, 6)]:
        alone = replace(shipped(), vintages=[shipped().vintages[number]]).fit(history, FORWARD)
        expected = alone.forecast(history[: origin + 1], origin).value[0]
        np.testing.assert_allclose(together[origin - 100], expected, rtol=1e-3)


def test_origins_before_2000_are_in_sample():
    table = volcore.compare(
        prices(900, start="1998-01-01"), ["pretrained"], 1, test_start="1999-06-01"
    ).forecasts
    is_early = table["origin"] < "1999-12-31"
    assert set(table["status"][is_early]) == {"in-sample"}
    assert set(table["status"][~is_early]) == {"ok"}


def test_no_forecast_is_near_zero_after_a_freak_calm():
    returns = clustered_returns(1000)
    returns[-120:] /= 300
    assert forecast(closes(returns)).value.min() > 0.05 * returns.std() * np.sqrt(252)


def test_intervals_hold_their_level_where_the_price_often_stands_still():
    returns = 2 * clustered_returns(4000)
    returns[np.random.default_rng(0).random(4000) < 0.25] = 0
    history, target = closes(returns), Target("forward", (1,))
    result, outcomes = forecast(history, 250, target), target.outcomes(history)[250:-1]
    inside = (result.lower[:-1] <= outcomes) & (outcomes <= result.upper[:-1])
    assert inside.mean() == pytest.approx(0.9, abs=0.03)


def test_no_forecast_depends_on_later_rows():
    history, other = bars(900), bars(900, seed=1)
    spliced = {k: np.append(v[:700], np.zeros(200)) for k, v in history.fields.items()}
    values = np.append(history.values[:700], 9 * other.values[700:])
    before, after = (
        forecast(history, 100),
        forecast(replace(history, values=values, fields=spliced), 100),
    )
    for part in ("value", "lower", "upper"):
        np.testing.assert_array_equal(getattr(before, part)[:600], getattr(after, part)[:600])
    assert not np.allclose(before.value[600], after.value[600])


@pytest.mark.parametrize("frequency", ["B", "D"])
def test_one_origin_alone_gets_the_same_forecast(frequency):
    history = bars(3000, reports_every=65)
    history = replace(history, dates=closes(history.values, frequency=frequency).dates)
    together = forecast(history, 60).value
    for origin in (60, 1083, 1084, 2999):
        alone = forecast(history[: origin + 1]).value[0]
        np.testing.assert_allclose(alone, together[origin - 60], rtol=1e-3)


@pytest.mark.parametrize("volatility", [0.001, 0.03, 0.08, 0.25, 0.8, 2.0, 10.0])
@pytest.mark.parametrize(("frequency", "year"), [("B", 252.0), ("D", 365.0)])
def test_any_level_of_volatility_is_recovered(volatility, frequency, year):
    shocks = np.random.default_rng(0).standard_t(6, 2500) / np.sqrt(1.5)
    history = closes(shocks * volatility / np.sqrt(year), "X", frequency, year)
    ratios = forecast(history, 60).value / volatility
    np.testing.assert_allclose(ratios.mean(axis=0), 1, atol=0.2)
    assert 0.5 < ratios.min() < ratios.max() < 2.5


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_cover_about_their_level(level):
    history, target = closes(1.5 * clustered_returns(6000)), Target("forward", (1, 5), level=level)
    result, outcomes = forecast(history, 250, target), target.outcomes(history)[250:-5]
    inside = (result.lower[:-5] <= outcomes) & (outcomes <= result.upper[:-5])
    np.testing.assert_allclose(inside.mean(axis=0), level, atol=0.18 * np.sqrt(1 - level))


def test_total_variance_grows_with_every_horizon():
    horizons = np.arange(1, 253)
    result = forecast(bars(900, reports_every=65), 60, Target("forward", tuple(horizons)))
    assert (np.diff(result.value**2 * horizons) > 0).all()
    assert (
        (result.lower >= 0) & (result.lower < result.value) & (result.value < result.upper)
    ).all()


def test_a_series_own_rhythm_decides_which_echo_is_believed():
    def rises(every):
        """Of tomorrow's forecast, half a year and a quarter after a report."""
        values = forecast(bars(1500, reports_every=every), 900).value[:, 0]
        eves = np.arange(19, 1400, 130)[7:] - 900
        return [np.mean(values[eves + days] / values[eves + days - 12]) for days in (0, 65)]

    assert min(rises(65)) > 1.8
    due, between = rises(130)
    assert due > 1.6
    assert between - 1 < (due - 1) / 2


def test_a_constant_price_gives_zero_and_a_halt_stays_finite():
    assert not forecast(closes(np.zeros(300))).upper.any()
    halted = np.concatenate([clustered_returns(300), np.zeros(1200), clustered_returns(100)])
    assert forecast(closes(halted), 60).value.max() < 1


@pytest.mark.parametrize("kind", ["rolling", "change"])
def test_the_trailing_target_is_about_as_good_as_known_returns(kind):
    history, target = closes(1.5 * clustered_returns(3000)), Target(kind, (1, 5, 30))

    def error(model):
        values = model.fit(history, target).forecast(history, 100).value
        return np.sqrt(np.nanmean((values - target.outcomes(history)[100:]) ** 2, axis=0))

    assert (error(shipped()) < 1.1 * error(KNOWN_RETURNS)).all()
    gains = 1 - error(shipped()) / error(NO_CHANGE)
    assert (gains[:2] > 0.1).all()
    assert gains[2] > 0


def test_directions_are_signs_and_mostly_right():
    history, target = closes(clustered_returns(2000)), Target("direction")
    calls = forecast(history, 100, target).value
    assert set(calls.flat) == {-1, 1}
    assert np.mean(calls == target.outcomes(history)[100:]) > 0.7


def test_a_lost_year_changes_nothing():
    history = bars(900, reports_every=65)
    dates = np.where(np.arange(900) < 850, history.dates - 364, history.dates)
    gapped = forecast(replace(history, dates=dates)).value
    np.testing.assert_allclose(gapped, forecast(history).value, rtol=0.03)


def test_sixty_prices_are_enough():
    assert 0.1 < forecast(bars(59)).value[0, 2] < 0.6


@pytest.mark.parametrize(
    ("history", "target", "cause"),
    [
        (bars(58), FORWARD, "58 daily returns"),
        (bars(99), Target("forward", (253,)), "up to 252 days"),
        (bars(99), Target(measure="parkinson"), "parkinson"),
        (replace(bars(99), periods_per_year=52), FORWARD, "daily data"),
        (replace(bars(99), kind="volatility"), FORWARD, "volatility series"),
    ],
)
def test_refusals_name_the_cause(history, target, cause):
    with pytest.raises(InputError, match=cause):
        forecast(history, target=target)


def test_the_model_pickles_without_the_shipped_weights():
    assert len(pickle.dumps(shipped())) < 2000
    history = bars(300)
    copy = pickle.loads(pickle.dumps(shipped().fit(history, FORWARD)))
    np.testing.assert_array_equal(copy.forecast(history, 299).value, forecast(history).value)


def test_forecasting_does_not_import_torch():
    code = (
        "import sys, volcore; from volcore.models.pretrained import shipped\n"
        "shipped().forecast(volcore.load_market('ftse').histories()[0], 1000)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
