import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from simulate import clustered_returns
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.cnn import IndividualCnn, JointCnn, Recipe, training
from volcore.models.cnn.forecasters import days_needed
from volcore.models.target import Target

SMALL = Recipe(depth=3, epochs=3)
ROLLING = Target("rolling")
both_modes = pytest.mark.parametrize("cnn", [JointCnn(SMALL), IndividualCnn(SMALL)])
both_quantities = pytest.mark.parametrize("target", [ROLLING, Target("forward", (1, 5))])


def history(values, name="X", kind="returns"):
    return History(
        name, np.datetime64("2001-01-01") + np.arange(len(values), dtype="m8[D]"), values, kind
    )


def market(days=(400, 300), scale=1):
    return [history(scale * clustered_returns(n, i), f"S{i}") for i, n in enumerate(days)]


def oscillation(name, persistence, seed):
    """A volatility series whose best forecast is 0.3 + persistence × (today − 0.3)."""
    shocks, values = np.random.default_rng(seed).normal(0, 0.02, 1500), [0.0]
    for shock in shocks:
        values.append(persistence * values[-1] + shock)
    return history(0.3 + np.array(values), name, "volatility")


def slope(fitted, series):
    return np.polyfit(series.values[50:], fitted.forecast(series, 50).value, 1)[0]


def test_each_individual_network_recovers_its_own_planted_rule():
    planted = {"up": 0.8, "down": -0.8}
    series = [oscillation(name, rule, seed) for seed, (name, rule) in enumerate(planted.items())]
    fitted = IndividualCnn(Recipe(depth=2, epochs=15)).fit_pooled(series, Target("rolling", (1, 2)))
    for name, rule in planted.items():
        assert slope(fitted, oscillation(name, rule, 9)) == pytest.approx([rule, rule**2], abs=0.1)


def test_the_joint_network_carries_a_planted_rule_to_an_unseen_series():
    series = [oscillation(f"S{seed}", -0.8, seed) for seed in range(3)]
    fitted = JointCnn(Recipe(depth=2, epochs=10)).fit_pooled(series, ROLLING)
    assert slope(fitted, oscillation("new", -0.8, 9)) == pytest.approx([-0.8], abs=0.1)


def test_forward_forecasts_follow_regimes_without_bias():
    def regimes(seed):
        sigma = np.tile(np.repeat([0.005, 0.02], 150), 8)
        return history(sigma * np.random.default_rng(seed).standard_normal(len(sigma))), sigma

    target = Target("forward", (1, 5))
    fitted = JointCnn(Recipe(depth=4, epochs=15)).fit_pooled([regimes(0)[0]], target)
    unseen, sigma = regimes(1)
    forecast = fitted.forecast(unseen, 0).value
    assert np.median(forecast[sigma > 0.01]) > 2 * np.median(forecast[sigma < 0.01])
    assert np.nanmean((target.outcomes(unseen) / forecast) ** 2) == pytest.approx(1, abs=0.15)


def test_forward_training_stops_once_validation_stops_improving(monkeypatch):
    epochs, epoch = [], training.Trainer.epoch
    monkeypatch.setattr(training.Trainer, "epoch", lambda self: epochs.append(1) or epoch(self))
    noise = history(np.random.default_rng(0).normal(0, 0.01, 300))
    JointCnn(Recipe(depth=3)).fit_pooled([noise], Target())
    assert training.PATIENCE < len(epochs) < 150


def test_change_and_direction_come_from_the_rolling_forecast():
    series = market()
    rolling, change, direction = (
        JointCnn(SMALL).fit_pooled(series, Target(kind, (1, 3))).forecast(series[0], 99).value
        for kind in ("rolling", "change", "direction")
    )
    np.testing.assert_allclose(change, rolling - ROLLING.current(series[0])[99:, None])
    np.testing.assert_array_equal(direction, np.sign(change))


@both_modes
@both_quantities
def test_a_forecast_uses_no_later_row(cnn, target):
    series = market()
    fitted = cnn.fit_pooled([s[:200] for s in series], target)
    altered = replace(series[0], values=np.append(series[0].values[:251], np.full(149, 0.05)))
    original, changed = (fitted.forecast(s, 199).value for s in (series[0], altered))
    np.testing.assert_array_equal(original[:52], changed[:52])
    assert (original[52:] != changed[52:]).any()
    np.testing.assert_allclose(fitted.forecast(series[0][:251], 250).value, original[51:52])
    assert fitted.trained_until == series[0].dates[199]


@both_modes
@both_quantities
def test_units_do_not_matter(cnn, target):
    def forecast(scale):
        series = market(scale=scale)
        return cnn.fit_pooled(series, target).forecast(series[0], 99).value / scale

    np.testing.assert_allclose(forecast(100), forecast(1), rtol=1e-9)
    np.testing.assert_allclose(forecast(0.01), forecast(1), rtol=1e-9)


@both_modes
@both_quantities
@pytest.mark.parametrize("company", [[], market()])
def test_prices_that_never_move_have_no_volatility(cnn, target, company):
    still = history(np.zeros(200))
    assert not cnn.fit_pooled([still, *company], target).forecast(still, 99).value.any()


@both_modes
def test_a_constant_volatility_comes_back(cnn):
    flat = history(np.full(200, 0.2), kind="volatility")
    np.testing.assert_allclose(cnn.fit_pooled([flat], ROLLING).forecast(flat, 0).value, 0.2)


@both_modes
@both_quantities
def test_a_series_too_short_for_a_window_is_left_out(cnn, target):
    series = market((300, 8))
    assert len(cnn.fit_pooled(series, target).networks) == 1
    with pytest.raises(InputError, match="long enough"):
        cnn.fit_pooled(series[1:], target)
    just_enough = series[0][: days_needed(series[0], target, SMALL)]
    assert np.isfinite(cnn.fit_pooled([just_enough], target).forecast(series[0], 99).value).all()


def test_a_dead_network_is_restarted_and_the_others_are_kept(monkeypatch):
    series = market()
    healthy = IndividualCnn(SMALL).fit_pooled(series, ROLLING)

    class SecondIsDead(training.CausalStack):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.layers[1][1][1:] = -100

    monkeypatch.setattr(training, "CausalStack", SecondIsDead)
    fitted = IndividualCnn(SMALL).fit_pooled(series, ROLLING)
    assert (healthy.restarts, fitted.restarts) == (0, 1)
    assert fitted.forecast(series[1], 99).value.std() > 1e-3
    np.testing.assert_array_equal(*(m.forecast(series[0], 99).value for m in (healthy, fitted)))


def test_a_network_that_always_diverges_is_refused():
    with pytest.raises(InputError, match="died or diverged"):
        JointCnn(replace(SMALL, optimiser="sgd", learning_rate=1e6)).fit_pooled(market(), ROLLING)


def test_only_the_seed_decides_the_weights_and_no_global_state_moves():
    series, before = market((3000,) * 20), torch.get_num_threads()

    def forecast(seed, threads):
        torch.set_num_threads(threads)
        fitted = JointCnn(Recipe(epochs=1), seed).fit_pooled(series, ROLLING)
        assert torch.get_num_threads() == threads
        return pickle.loads(pickle.dumps(fitted)).forecast(series[0], 2900).value

    generator = torch.get_rng_state()
    try:
        np.testing.assert_array_equal(forecast(0, 1), forecast(0, 3))
        assert (forecast(0, 1) != forecast(1, 1)).all()
    finally:
        torch.set_num_threads(before)
    assert torch.equal(generator, torch.get_rng_state())


def test_a_trained_model_serves_only_what_it_learnt():
    series = market()
    fitted = IndividualCnn(SMALL).fit_pooled(series, Target("forward", (1, 5, 21)))
    some = fitted.fit(series[0], Target("forward", (21, 1))).forecast(series[0], 99).value
    np.testing.assert_allclose(some, fitted.forecast(series[0], 99).value[:, [2, 0]])
    for target in (Target("forward", (2,)), ROLLING):
        with pytest.raises(InputError, match="forward volatility at horizon 1, 5, 21"):
            fitted.aimed_at(target)
    with pytest.raises(InputError, match="stranger"):
        fitted.forecast(replace(series[0], name="stranger"), 99)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_learns_what_the_cpu_does():
    series = market()
    fits = [JointCnn(SMALL, device=name).fit_pooled(series, ROLLING) for name in ("cpu", "cuda")]
    np.testing.assert_allclose(*(fit.forecast(series[0], 99).value for fit in fits), rtol=1e-2)


def test_a_network_reads_the_columns_that_it_was_trained_with_and_no_others():
    closes = market()
    bars = [
        replace(s, fields={"high": abs(s.values) + 0.004, "low": -abs(s.values)}) for s in closes
    ]
    mixed = JointCnn(SMALL).fit_pooled([bars[0], closes[1]], Target())
    np.testing.assert_array_equal(*(mixed.forecast(s[0], 99).value for s in (bars, closes)))
    with pytest.raises(InputError, match="trained with high and low"):
        JointCnn(SMALL).fit_pooled(bars, Target()).forecast(closes[0], 99)
