import numpy as np
import pytest
from scipy.optimize import nnls

from simulate import clustered_returns
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.har import SPANS, Har
from volcore.models.log_variance import log_averages, log_labels
from volcore.models.measures import best_variance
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
