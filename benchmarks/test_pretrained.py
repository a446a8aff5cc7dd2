"""The latest forecast for a whole market, against fitting a GARCH to each of its stocks."""

import numpy as np
import pandas as pd
import pytest

import volcore
from volcore.models.pretrained import shipped

JOB = "Latest forecasts, 495 stocks"
DAYS = 2500


@pytest.fixture(scope="module")
def panel(shared):
    table = pd.read_parquet(shared / "data/stocks/us_ohlcv_2000_2019.parquet")
    return volcore.as_panel(table[table["date"] >= np.unique(table["date"])[-DAYS]])


def test_volcore(measure, panel):
    table = measure(JOB, "volcore", lambda: volcore.forecast(panel, model=shipped(), jobs=1))
    assert (table["forecast"] > 0).all()


@pytest.mark.filterwarnings("ignore")
def test_arch(measure, panel):
    from arch import arch_model

    def fit_all():
        models = (arch_model(100 * h.returns, o=1, dist="t") for h in panel.histories())
        return [model.fit(disp="off").loglikelihood for model in models]

    assert np.isfinite(measure(JOB, "arch", fit_all, target=50, rounds=1)).all()
