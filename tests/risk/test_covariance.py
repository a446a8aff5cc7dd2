import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import volcore
from simulate import as_prices, factor_returns
from volcore.risk.covariance.structure import Structure, as_correlations


def correlations(returns, **options):
    matrix = volcore.covariance(as_prices(returns), **options)
    return pd.DataFrame(as_correlations(matrix.to_numpy()), matrix.index, matrix.columns)


def off_diagonal(matrix):
    return np.asarray(matrix)[~np.eye(len(matrix), dtype=bool)]


@pytest.mark.parametrize("model", [None, "gjr", "ewma"])
def test_its_diagonal_is_the_forecast_or_a_little_more_and_it_finds_a_planted_correlation(model):
    data = as_prices(factor_returns(1200, 12))
    matrix = volcore.covariance(data, 5, model)
    forecasts = volcore.forecast(data, 5, model)["forecast"]
    assert list(matrix.index) == list(matrix.columns) == list(data.columns)
    ratios = np.sqrt(np.diag(matrix)) / forecasts
    assert ratios.min() == pytest.approx(1, abs=0.005) and ratios.max() < 1.2
    assert ratios.median() < 1.02
    assert off_diagonal(as_correlations(matrix.to_numpy())).mean() == pytest.approx(0.4, abs=0.06)


@pytest.mark.parametrize(("days", "series"), [(80, 120), (200, 400)])
def test_with_more_series_than_days_an_optimiser_is_not_misled(days, series):
    [structure] = Structure.fit(factor_returns(days, series).to_numpy(), [1])
    matrix = structure.matrix(np.full(series, 0.01))
    truth = 1e-4 * (0.4 + 0.6 * np.eye(series))
    weights = np.linalg.solve(matrix, np.ones(series))
    weights /= weights.sum()
    assert np.linalg.eigvalsh(matrix)[0] > 0.2 * np.linalg.eigvalsh(truth)[0]
    assert weights @ truth @ weights < 1.4 * truth.mean()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(21, 300), st.sampled_from([1, 2, 7, 160]), st.floats(0, 0.6), st.integers(0, 99))
def test_any_holes_leave_it_positive_definite_and_its_product_exact(days, series, holes, seed):
    random = np.random.default_rng(seed)
    returns = factor_returns(days, series, seed).to_numpy(copy=True)
    returns[:, -1] = returns[:, 0] * random.choice([0, 1, -3])
    returns[random.random(returns.shape) < holes] = np.nan
    returns[: random.integers(days), series // 2] = np.nan
    volatilities, book = random.uniform(0.005, 0.03, series), random.standard_normal(series)
    for structure in Structure.fit(returns, [1, 10]):
        matrix = structure.matrix(volatilities)
        assert np.linalg.eigvalsh(as_correlations(matrix))[0] > 0
        assert structure.times(book, volatilities) == pytest.approx(matrix @ book, abs=1e-12)


def test_it_is_free_of_units_and_of_the_order_of_the_series():
    returns, volatilities = factor_returns(400, 9).to_numpy(), np.linspace(0.1, 0.3, 9)
    units = np.geomspace(0.01, 100, 9)
    plain = Structure.fit(returns, [5])[0].matrix(volatilities)
    other = Structure.fit((returns * units)[:, ::-1], [5])[0].matrix((volatilities * units)[::-1])
    assert other[::-1, ::-1] / np.outer(units, units) == pytest.approx(plain)


def test_a_surprise_goes_mostly_to_the_diagonal():
    [structure] = Structure.fit(factor_returns(1000, 30).to_numpy(), [1])
    calm = np.full(30, 0.01)
    ratios = structure.matrix(calm * np.r_[3, np.ones(29)]) / structure.matrix(calm)
    assert ratios[0, 0] == pytest.approx(9, rel=0.05)
    assert ratios[0, 1:].mean() < 2  # scaling a correlation matrix would give 3


@pytest.mark.parametrize("series", [10, 200])
def test_a_late_listing_is_no_diversifier(series):
    returns = factor_returns(1000, series, correlation=0.6)
    returns.iloc[:-90, 0] = np.nan
    assert correlations(returns, model="ewma").iloc[0, 1:].mean() == pytest.approx(0.6, abs=0.1)


def test_a_series_too_young_for_the_model_stays_in_and_one_with_hardly_a_day_is_named():
    returns = factor_returns(400, 4)
    returns.iloc[:-40, 0] = returns.iloc[:-5, 1] = np.nan
    with pytest.warns(volcore.DataWarning) as caught:
        matrix = volcore.covariance(as_prices(returns))
    assert list(matrix) == ["S0", "S2", "S3"]
    messages = " ".join(str(warning.message) for warning in caught)
    assert "'S1' is left out" in messages and "'S0' has its recent volatility" in messages


@pytest.mark.parametrize("series", [10, 200])
def test_a_leveraged_fund_keeps_its_tracking_error(series):
    returns = factor_returns(700, series)
    returns["S1"] = 3 * returns["S0"] + np.random.default_rng(1).normal(0, 0.0005, 700)
    matrix = volcore.covariance(as_prices(returns)).loc[["S0", "S1"], ["S0", "S1"]]
    hedge = np.array([3, -1])
    assert np.sqrt(hedge @ matrix @ hedge / 252) == pytest.approx(0.0005, rel=0.25)


def test_a_currency_cross_stays_the_ratio_of_its_pairs():
    returns = factor_returns(900, 6)
    returns["S2"] = returns["S0"] - returns["S1"] + np.random.default_rng(1).normal(0, 1e-4, 900)
    triangle = np.array([1, -1, -1, 0, 0, 0])
    variance = triangle @ volcore.covariance(as_prices(returns)) @ triangle
    assert np.sqrt(variance / 252) == pytest.approx(1e-4, rel=0.3)


def test_markets_that_close_at_different_hours_move_together_over_ten_days():
    returns = factor_returns(1500, 8, correlation=0.7)
    returns.iloc[:, :4] = returns.iloc[:, :4].shift(fill_value=0)  # they hear the news a day later
    one, ten = (correlations(returns, horizon=h, model="gjr").iloc[:4, 4:] for h in (1, 10))
    assert one.mean(axis=None) == pytest.approx(0, abs=0.08)
    assert ten.mean(axis=None) == pytest.approx(0.9 * 0.7, abs=0.12)


def test_a_coins_weekend_counts_with_monday():
    returns = factor_returns(2100, 2, correlation=0.9)
    data = as_prices(returns.set_axis(pd.date_range("2015-01-01", periods=2100)))
    data.loc[data.index.day_of_week > 4, "S1"] = np.nan
    matrix = volcore.covariance(data, model="gjr").to_numpy()
    assert as_correlations(matrix)[0, 1] == pytest.approx(0.9, abs=0.05)  # 0.78 without the weekend
    assert np.diag(matrix) == pytest.approx([365e-4, 365e-4], rel=0.25)


def test_daily_and_weekly_series_are_not_joined():
    data = as_prices(factor_returns(900, 2))
    data.loc[data.index.day_of_week < 4, "S1"] = np.nan
    with pytest.raises(volcore.InputError, match="a day and a week apart"):
        volcore.covariance(data)


class TestEstimator:
    def test_it_is_one_days_covariance_and_works_in_scikit_learn(self):
        from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

        returns = factor_returns(600, 5)
        fitted = volcore.ForecastCovariance(5, "gjr").fit(np.expm1(returns[1:]))
        annual = volcore.covariance(as_prices(returns), 5, "gjr").to_numpy()
        assert 252 * fitted.covariance_ == pytest.approx(annual, rel=1e-4)
        assert fitted.mahalanobis(returns).mean() == pytest.approx(5, rel=0.2)
        grid = {"model": ["no-change", "gjr"]}
        search = GridSearchCV(volcore.ForecastCovariance(63), grid, cv=TimeSeriesSplit(3))
        assert search.fit(returns.to_numpy()).best_params_ == {"model": "gjr"}

    def test_percent_returns_and_a_reversed_frame_are_refused(self):
        with pytest.raises(volcore.InputError, match="in decimals"):
            volcore.ForecastCovariance().fit(100 * factor_returns(200, 2))
        with pytest.raises(volcore.InputError, match="or prices"):
            volcore.ForecastCovariance().fit(as_prices(factor_returns(200, 2)))
        with pytest.raises(volcore.InputError, match="oldest first"):
            volcore.ForecastCovariance().fit(factor_returns(200, 2)[::-1])


class TestContest:
    def test_no_origin_sees_later_data_and_the_measures_are_the_textbooks(self):
        from scipy.stats import multivariate_normal

        returns = factor_returns(700, 4)
        data, start = as_prices(returns), returns.index[600]
        losses = volcore.compare_covariance(data, test_start=start).losses
        noisy = as_prices(pd.concat([returns[:651], 3 * returns[651:]]))
        other = volcore.compare_covariance(noisy, test_start=start).losses
        early = losses["origin"] <= returns.index[645]
        pd.testing.assert_frame_equal(losses[early], other[early])

        row = losses.query("model == 'pretrained'").iloc[0]
        weekly, later = volcore.forecast(data[:start], 5)["forecast"], returns[601:606]
        matrix = Structure.fit(returns[1:601].to_numpy(), [1])[0].matrix(weekly.to_numpy()) / 252
        loss = -multivariate_normal(cov=matrix).logpdf(later).mean() / 4 - np.log(2 * np.pi) / 2
        weights = np.linalg.inv(matrix).sum(axis=0) / np.linalg.inv(matrix).sum()
        expected = [loss, np.mean((later @ weights) ** 2), weights @ matrix @ weights]
        assert row.iloc[3:].tolist() == pytest.approx(expected, rel=1e-4)

    def test_on_real_stocks_it_beats_each_rival(self, cli, tmp_path):
        cli("compare-covariance", "--market", "stocks", "--test-start", "2019", "--out", tmp_path)
        scores = pd.read_csv(tmp_path / "scores.csv").set_index("model")
        assert len(scores) == 4
        assert scores["loss"].idxmin() == scores["volatility"].idxmin() == "pretrained"

    def test_it_can_start_on_one_markets_holiday(self):
        data = as_prices(factor_returns(400, 3))
        data.iloc[350, 0] = np.nan
        losses = volcore.compare_covariance(data, test_start=data.index[350]).losses
        assert (losses["series"] == 3).all() and losses["loss"].between(-5, -3).all()

    def test_a_singular_rival_is_rejected_and_not_called_a_tie(self):
        data = as_prices(factor_returns(400, 300))
        result = volcore.compare_covariance(
            data, "ledoit-wolf,ewma-125", test_start=data.index[250]
        )
        assert result.scores.set_index("model")["in_mcs"].to_dict() == {
            "ledoit-wolf": True,
            "ewma-125": False,
        }
