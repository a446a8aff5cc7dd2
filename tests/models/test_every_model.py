"""The ways in which forecasting tools go wrong, tried on every registered model."""

import pickle
import random
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import volcore
from exemptions import holds_unless_exempt
from simulate import clustered_returns, dated
from volcore.data.universe import Universe
from volcore.models import registry
from volcore.models.baselines import Rule, complete_window
from volcore.models.protocol import PanelModel
from volcore.models.target import Target

START = "2021-01-01"  # after the training data of any model that comes trained
FORWARD = [name for name in registry.names() if name != "known-returns"]


pytestmark = pytest.mark.usefixtures("cheap_settings")


def panel(*columns, scale=1.0):
    """Log returns as a panel. A column may start or end with NaN."""
    frame = pd.concat([dated(c, f"S{i}", START) for i, c in enumerate(columns)], axis=1, sort=True)
    return volcore.Panel({"returns": scale * frame}, "returns")


def contest(data, name, first=300, **options):
    options = {"horizons": (1, 21), "refit_every": 100, "jobs": 1} | options
    return volcore.compare(data, [name], test_start=data.main.index[first], **options)


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, "forward") for name in FORWARD] + [(name, "rolling") for name in registry.names()],
)
def test_no_later_row_changes_a_forecast(name, target):
    columns = [clustered_returns(460, seed) for seed in (0, 1)]
    noisy = [np.concatenate([c[:406], 5 * c[406:][::-1]]) for c in columns]
    risk = target == "forward"
    real, changed = (contest(panel(*c), name, target=target, risk=risk) for c in (columns, noisy))
    last = panel(*columns).main.index[405]
    known = real.forecasts["origin"] <= last
    figures = ["forecast", "lower", "upper"]
    assert (real.forecasts["status"] == "ok").all()
    assert real.forecasts[figures].notna().all(axis=None)
    pd.testing.assert_frame_equal(
        real.forecasts.loc[known, figures], changed.forecasts.loc[known, figures], check_exact=True
    )
    assert not real.forecasts["forecast"].equals(changed.forecasts["forecast"])
    if risk:
        pd.testing.assert_frame_equal(
            *(r.risk.loc[r.risk["origin"] <= last, ["var", "es"]] for r in (real, changed))
        )


@pytest.mark.parametrize("name", FORWARD)
def test_a_crash_breaches_its_own_days_var_and_moves_only_the_next_forecast(name):
    steady = np.concatenate([clustered_returns(900, seed=3), np.resize([0.01, -0.01], 40)])
    crashed = steady.copy()
    crashed[930] = np.log(0.9)
    calm, hit = (contest(panel(r), name, 899, horizons=1, risk=True) for r in (steady, crashed))
    day = panel(steady).main.index[930]
    before, after = (
        result.forecasts.set_index("target_date")["forecast"] for result in (calm, hit)
    )
    assert after[day] == before[day]
    jump = after.shift(-1)[day] / before.shift(-1)[day]
    assert 0.9 < jump < 5
    assert holds_unless_exempt(jump > 1.05, name, "A crash raises the next forecast")
    eve = hit.risk[(hit.risk["horizon"] == 1) & (hit.risk["origin"] < day)].iloc[-1]
    assert eve["loss"] == pytest.approx(0.1) and 0.01 < eve["var"] < eve["loss"]


@pytest.mark.parametrize("name", FORWARD)
def test_units_do_not_matter(name):
    returns = clustered_returns(400)
    closes = np.exp(panel(returns).main.cumsum())
    one, *others = (volcore.forecast(s * closes, model=name)["forecast"] for s in (1, 100, 0.01))
    assert np.array(others) == pytest.approx(np.array([one, one]), rel=1e-4)
    tables = {
        scale: volcore.forecast(panel(returns, scale=scale), model=name)[["forecast", "upper"]]
        / scale
        for scale in (1, 100, 0.01)
    }
    scales = all(np.allclose(table, tables[1], rtol=1e-4, atol=0) for table in tables.values())
    assert holds_unless_exempt(scales, name, "Scaled returns give scaled forecasts")


@pytest.mark.parametrize("name", FORWARD)
def test_a_constant_comes_back(name):
    assert not volcore.forecast(panel(np.zeros(300)), model=name)["forecast"].any()
    steady = volcore.forecast(panel(np.resize([0.01, -0.01], 300)), model=name)["forecast"]
    is_kept = np.allclose(steady, 0.01 * np.sqrt(252), rtol=0.03, atol=0)
    assert holds_unless_exempt(is_kept, name, "Moves of one size give that size")


@pytest.mark.parametrize("name", FORWARD)
def test_a_flat_stretch_gives_finite_forecasts_and_losses(name):
    returns = clustered_returns(420)
    returns[:10] = returns[320:360] = 0
    result = contest(panel(returns), name, horizons=(1, 5))
    assert result.failed_fits.empty
    assert np.isfinite(result.scores[["qlike", "mse"]]).all(axis=None)
    assert result.scores["zeros"].tolist() == [40, 36]


@pytest.mark.parametrize("name", FORWARD)
def test_forecasts_are_volatilities_and_intervals_cover(name):
    returns = np.random.default_rng(0).normal(0, 0.02, 2500)
    result = contest(panel(returns), name, 1000, horizons=1, refit_every=1500, level=0.95)
    daily = result.forecasts[["forecast", "upper"]].median() / np.sqrt(252)
    assert daily["forecast"] == pytest.approx(0.02, rel=0.1)
    assert daily["upper"] == pytest.approx(2.24 * 0.02, rel=0.2)  # 97.5% of |returns| lie below
    assert 0.925 < result.scores["coverage"].item() < 0.975


@pytest.mark.parametrize("name", registry.names())
def test_overlap_is_not_taken_for_skill(name):
    """Independent returns leave one thing to learn, their variance, and `truth` is told it."""
    returns = np.random.default_rng(1).normal(0, 0.01, 1000)
    truth = Rule("truth", partial(complete_window, variance=np.array(1e-4)))
    models = [name, "no-change", truth]
    result = volcore.compare(
        panel(returns), models, (1, 5), refit_every=500, target="rolling", baseline="truth"
    )
    assert not ((result.scores["qlike_ratio"] < 1) & (result.scores["qlike_p"] < 0.05)).any()
    qlike = result.scores.pivot(index="horizon", columns="model", values="qlike")
    assert (qlike["known-returns"] < 0.7 * qlike["no-change"]).all()
    assert (qlike["known-returns"] < 1.1 * qlike[name]).all()


@pytest.mark.parametrize("name", FORWARD)
def test_a_crisis_beyond_all_training_data_is_followed_with_a_wider_band(name):
    crisis = np.random.default_rng(0).normal(0, 0.85 / np.sqrt(252), 40)
    returns = np.concatenate([clustered_returns(1000, seed=3), crisis])
    table = contest(panel(returns), name, 999, horizons=5).forecasts
    calm, storm = table.iloc[0], table.iloc[-1]
    assert 1.5 * calm["forecast"] < storm["forecast"] < 1.2
    is_near = storm["forecast"] > 2 / 3 * np.sqrt(252 * np.mean(crisis[-21:] ** 2))
    assert holds_unless_exempt(is_near, name, "A crisis is followed to two thirds of its level")
    assert storm["upper"] - storm["lower"] > 1.5 * (calm["upper"] - calm["lower"])


@dataclass(frozen=True)
class Spy(PanelModel):
    """Passes on to a model, notes what each fit saw, and fails the fit that ends on `fail_on`."""

    model: PanelModel
    seen: list
    fail_on: object = None
    name = "spy"

    def read_panel(self, universe):
        return replace(self, model=self.model.read_panel(universe))

    def fit_panel(self, past, target):
        self.seen.extend((h.dates[-1], target.outcomes(h)) for h in past.histories)
        return replace(self, model=self.model.fit_panel(past, target))

    def fit(self, history, target):
        self.seen.append((history.dates[-1], target.outcomes(history)))
        if history.dates[-1] == self.fail_on:
            raise ArithmeticError("planted")
        return self.model.fit(history, target)


def spy_on(name, fail_on=None):
    return Spy(registry.build(name), [], fail_on)


@pytest.mark.parametrize("name", FORWARD)
def test_one_calendar_cut_off_and_no_label_past_it(name):
    late, early = clustered_returns(500), clustered_returns(500, seed=1)
    late[:40], early[430:] = np.nan, np.nan
    data, spy = panel(late, early), spy_on(name)
    contest(data, spy, 300, horizons=21, refit_every=100)
    cutoffs = data.main.index[[300, 400]].to_numpy().astype("datetime64[D]")
    assert sorted(last for last, _ in spy.seen) == sorted(4 * [*cutoffs])  # two series, two steps
    assert all(np.isnan(y[-21:]).all() and np.isfinite(y[:-21]).all() for _, y in spy.seen)


@pytest.mark.parametrize("name", FORWARD)
def test_one_failed_fit_is_flagged_counted_and_scored(name):
    data = panel(clustered_returns(420))
    dates = data.main.index
    spy = spy_on(name, fail_on=np.datetime64(dates[340], "D"))
    result = volcore.compare(data, ["ewma", spy], 1, test_start=dates[300], refit_every=40)
    flagged = result.forecasts[result.forecasts["status"] == "fallback"]
    assert flagged["origin"].tolist() == list(dates[340:380]) and set(flagged["model"]) == {"spy"}
    assert result.failed_fits["reason"].tolist() == ["planted"]
    assert result.by_series["days"].tolist() == [119, 119]
    assert "1 of its fits failed" in result.summary()


@pytest.mark.parametrize("name", FORWARD)
def test_order_jobs_and_global_state_are_irrelevant(name):
    prices = 100 * np.exp(panel(clustered_returns(380), clustered_returns(380, 1)).main.cumsum())
    states = random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    one, two = (
        volcore.compare(data, [name], 5, test_start=prices.index[300], refit_every=40, jobs=jobs)
        for data, jobs in [(prices, 1), (prices[::-1], 2)]
    )
    pd.testing.assert_frame_equal(one.forecasts, two.forecasts, check_exact=True)
    assert states == (random.getstate(), pickle.dumps(np.random.get_state()))  # noqa: NPY002


@pytest.mark.parametrize("name", FORWARD)
def test_models_and_fits_pickle(name):
    (history,), target = panel(clustered_returns(300)).histories(), Target(horizons=(1, 5))
    model = pickle.loads(pickle.dumps(registry.build(name)))
    assert model.name == name
    universe = Universe([history])
    model = pickle.loads(pickle.dumps(model.read_panel(universe).fit_panel(universe, target)))
    fitted = model.fit(history, target)
    copy = pickle.loads(pickle.dumps(fitted))
    assert (copy.forecast(history, 250).value == fitted.forecast(history, 250).value).all()


@pytest.mark.parametrize("name", FORWARD)
def test_alone_a_series_is_forecast_as_if_the_others_were_not_there(name):
    if registry.build(name).is_pooled:
        pytest.skip("it learns from the others by design")
    returns = clustered_returns(400)
    among = volcore.forecast(
        panel(returns, returns + clustered_returns(400, 1)), model=name, alone=True
    )
    np.testing.assert_allclose(
        among["forecast"][:3], volcore.forecast(panel(returns), model=name)["forecast"]
    )
