"""What a contest backtests is what `forecast` publishes."""

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import prices
from volcore._core import record as core
from volcore.engine.record import RECORD_DAYS, ErrorRecord


@pytest.fixture(scope="module")
def data():
    return pd.concat([prices(3300, 1, "old"), prices(3300, 2, "young")[2700:]], axis=1)


def assert_published(data, model, rows, **options):
    models = list(dict.fromkeys([*model.split("+"), model]))  # an average reuses its members' fits
    contest = volcore.compare(data, models, 10, test_start=data.index[3000], risk=True, **options)
    for origin in data.index[3000 + np.array(rows)]:
        tonight = volcore.outlook(data[:origin], 10, model, risk=True, **options)
        for table, figures in [
            ("forecasts", ["forecast", "lower", "upper"]),
            ("risk", ["var", "es"]),
        ]:
            replayed = getattr(contest, table).query("origin == @origin and model == @model")
            published = getattr(tonight, table)[figures].to_numpy()
            assert np.isfinite(published).all()
            assert replayed[figures].to_numpy() == pytest.approx(published, rel=1e-5)


@pytest.mark.parametrize("train_days", [2500, 200])
@pytest.mark.parametrize("model", ["ewma", "no-change", "pretrained"])
def test_a_model_that_fits_nothing_agrees_on_every_day(data, model, train_days):
    assert_published(data, model, [0, 1, 62, 100, 299], train_days=train_days)


@pytest.mark.parametrize("train_days", [2500, 200, None])
@pytest.mark.parametrize("model", ["gjr-t", "har", "gjr+har+ewma"])
def test_a_fitted_model_agrees_on_refit_dates(data, model, train_days):
    assert_published(data, model, [0, 63, 252], train_days=train_days)


@pytest.mark.parametrize(
    ("days", "origins", "horizon"), [(2600, 90, 10), (50, 50, 1), (2030, 70, 21)]
)
def test_the_sliding_record_is_that_of_sorting_each_day_anew(days, origins, horizon):
    rng = np.random.default_rng(days)
    errors = np.where(rng.random(days) < 0.1, np.nan, rng.standard_t(3, days).round(2))
    record = ErrorRecord.of(errors, origins, horizon)
    quantiles, spreads = core.quantiles(*record, 0.05, 0), core.spreads(*record, 3)
    for at, row in enumerate(range(days - origins, days)):
        known = errors[max(row - RECORD_DAYS, 0) : max(row - horizon + 1, 0)]
        known = np.sort(known[~np.isnan(known)])
        assert quantiles[at, 0] == spreads[at, 0] == len(known)
        if len(known):
            depth = max(int(0.05 * (len(known) + 1) + 0.5), 1)
            assert quantiles[at, 2:].tolist() == [known[depth - 1], known[-depth]]
            capped = np.minimum(np.abs(known), 3 * np.abs(known).mean())
            assert spreads[at, 1] == pytest.approx(np.sqrt(np.mean(capped**2)))
