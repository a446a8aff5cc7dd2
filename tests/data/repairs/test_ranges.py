"""Bars that are possible, but not credible."""

import numpy as np
import pytest

import volcore
from price_files import found_in, scaled, traded_bars

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")

BARS = traded_bars()


def latest(bars, estimator):
    return volcore.measure_volatility(bars, 60, estimator).series["volatility"].iloc[0]


@pytest.mark.parametrize(("column", "factor"), [("low", 0.01), ("low", 0.75), ("high", 1.3)])
@pytest.mark.parametrize("row", [280, 299])
def test_a_wild_high_or_low_is_not_used(column, factor, row):
    dirty = scaled(BARS, [row], factor, [column])
    assert found_in(dirty) == [("wild range", "repaired")]
    assert latest(dirty, "parkinson") == pytest.approx(latest(BARS, "parkinson"), rel=0.03)
    with pytest.warns(volcore.DataWarning, match="far beyond the closes"):
        assert np.isnan(volcore.range_volatility(dirty).iloc[row])


def test_a_plunge_on_heavy_volume_keeps_its_range():
    assert found_in(scaled(scaled(BARS, [280], 0.7, ["low"]), [280], 6, ["volume"])) == []


@pytest.mark.parametrize(("copy", "source"), [("close", "open"), ("open", "close")])
def test_bars_that_close_at_their_open(copy, source):
    whole_days = BARS.assign(open=BARS["close"].shift())[1:]  # as a currency's are
    whole_days = whole_days.assign(high=whole_days.iloc[:, :4].max(axis=1))
    whole_days = whole_days.assign(low=whole_days.iloc[:, :4].min(axis=1))
    dirty = whole_days.assign(**{copy: whole_days[source]})
    assert found_in(dirty) == [("copied bar", "repaired")]
    assert latest(dirty, "yang-zhang") == pytest.approx(latest(whole_days, "yang-zhang"), rel=0.03)
    assert volcore.range_volatility(dirty, "yang-zhang").isna().all()
