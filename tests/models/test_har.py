from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear, nnls

from simulate import clustered_returns
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.har import SPANS, Har, predictors
from volcore.models.log_variance import log_averages, log_labels
from volcore.models.measures import best_variance
from volcore.models.pooled_har import PooledHar
from volcore.models.target import Target

TARGET = Target(horizons=(5,))


def history(returns, **fields):
    dates = np.datetime64("2001-01-01") + np.arange(len(returns), dtype="m8[D]")
    return History("X", dates, returns, fields=fields)


def stochastic_volatility(days=3000):
    """Each day's true deviation, and 50 moves within it."""
    random, logs = np.random.default_rng(0), np.zeros(days)
    for day in range(1, days):
        logs[day] = 0.95 * logs[day - 1] + 0.15 * random.standard_normal()
    deviation = 0.01 * np.exp(logs)
    return deviation, deviation[:, None] * random.standard_normal((days, 50)) / np.sqrt(50)


def late_qlike(model, series):
    forecast = model.fit(series[:1500], TARGET).forecast(series, 1500).value
    ratio = (TARGET.outcomes(series)[1500:] / forecast) ** 2
    return np.nanmean(ratio - np.log(ratio) - 1)


def test_it_is_non_negative_least_squares_on_log_averages():
    series = history(clustered_returns(3000))
    x, y = log_averages(series, SPANS)[:-5], log_labels(series, TARGET)[:-5, 0]
    slopes = nnls(x - x.mean(axis=0), y - y.mean())[0]
    assert Har().fit(series, TARGET).weights[0] == pytest.approx(slopes, abs=0.005)


def test_a_sharper_measure_gives_a_better_forecast():
    _, moves = stochastic_volatility()
    path, returns = moves.cumsum(axis=1), moves.sum(axis=1)
    bars = {"high": path.max(axis=1), "low": path.min(axis=1)}
    realised = 0.7 * (moves**2).sum(axis=1)  # as if it missed the overnight move
    closes, ranges, intraday = (
        late_qlike(Har(), history(returns, **fields))
        for fields in ({}, bars, bars | {"realised_variance": realised})
    )
    assert intraday < ranges < closes


def test_measures_are_scaled_to_squared_returns_and_their_gaps_filled():
    returns = clustered_returns(500)
    realised = returns**2 / 3
    realised[:100] = realised[300:310] = np.nan
    assert best_variance(history(returns, realised_variance=realised)) == pytest.approx(
        252 * returns**2
    )


def test_an_input_helps_in_any_units_from_whenever_it_starts():
    deviation, moves = stochastic_volatility()
    deviation[:400] = np.nan
    forms = (deviation, 1e4 * deviation, np.log(deviation))
    decimal, scaled, signed = (
        late_qlike(Har(("implied",)), history(moves.sum(axis=1), implied=form)) for form in forms
    )
    assert decimal < 0.9 * late_qlike(Har(), history(moves.sum(axis=1)))
    assert scaled == pytest.approx(decimal) and signed == pytest.approx(decimal, rel=0.01)


def test_too_few_days_are_refused():
    with pytest.raises(InputError, match="HAR needs 30 days"):
        Har().fit(history(clustered_returns(30)), TARGET)


def leveraged_returns(days, seed):
    """Only falls raise the variance."""
    shocks, returns, variance = np.random.default_rng(seed).normal(size=days), np.empty(days), 1.0
    for day, shock in enumerate(shocks):
        returns[day] = np.sqrt(variance) * shock
        variance = 0.04 + 0.22 * min(returns[day], 0) ** 2 + 0.85 * variance
    return returns / 100


def test_the_signed_terms_are_as_defined():
    returns = pd.Series(clustered_returns(300))
    series, squares = history(returns.to_numpy()), 252 * returns**2
    variances = np.exp(log_averages(series, SPANS)).T
    falls, shares = (predictors(series, each, [])[4:] for each in ("leverage", "semivariance"))
    for row, span in enumerate((1, 5, 22)):
        move = returns.rolling(span).sum() / np.sqrt(span * variances[2] / 252)
        np.testing.assert_allclose(falls[row, 21:], (-move).clip(0, 4)[21:], atol=1e-12)
        down, up = ((squares * side).rolling(span).mean() for side in (returns < 0, returns > 0))
        np.testing.assert_allclose(shares[row, 21:], ((down - up) / variances[row])[21:], atol=1e-9)


@pytest.mark.parametrize("variant", ["leverage", "semivariance"])
def test_signed_terms_find_planted_asymmetry_and_none_where_there_is_none(variant):
    tilted, even = history(leveraged_returns(6000, 0)), history(clustered_returns(6000))
    assert late_qlike(Har(variant=variant), tilted) < 0.95 * late_qlike(Har(), tilted)
    found, unfounded = (
        Har(variant=variant).fit(each, TARGET).weights[0, 4:].sum() for each in (tilted, even)
    )
    assert found > 4 * abs(unfounded)


def test_pooled_slopes_are_least_squares_with_a_level_for_each_series():
    panel = [history(scale * leveraged_returns(2000, scale)) for scale in (1, 3, 50)]
    pooled = PooledHar().fit_panel(Universe([*panel, panel[0][:20]]), TARGET)  # one is too short
    x = np.hstack([predictors(each, "leverage", [])[:, :-5] for each in panel]).T
    y = np.concatenate([log_labels(each, TARGET)[:-5, 0] for each in panel])
    design = np.column_stack([x, np.repeat(np.eye(3), 1995, axis=0)])
    slopes = lsq_linear(design, y, ([0] * 4 + [-np.inf] * 6, np.inf)).x[:7]
    assert pooled.weights[0] == pytest.approx(slopes, abs=0.005)
    for each in panel:
        forecast = pooled.fit(each, TARGET).forecast(each, 100).value
        assert np.mean(forecast**2) == pytest.approx(252 * np.mean(each.returns**2), rel=0.2)


def test_pooling_helps_short_series_and_stops_when_asked():
    panel = [history(leveraged_returns(900, seed)) for seed in range(20)]
    past = Universe([each[:250] for each in panel])

    def loss(model):
        forecasts = [model.fit(each[:250], TARGET).forecast(each, 250).value for each in panel]
        ratio = (np.array([TARGET.outcomes(each)[250:] for each in panel]) / forecasts) ** 2
        return np.nanmean(ratio - np.log(ratio) - 1)

    own = loss(Har(variant="leverage"))
    assert loss(PooledHar().fit_panel(past, TARGET)) < 0.9 * own
    assert loss(PooledHar().fit_panel(replace(past, alone=True), TARGET)) == own
