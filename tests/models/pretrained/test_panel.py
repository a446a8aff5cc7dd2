"""What the other series of a panel may tell a forecast, and what they may not."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simulate import clustered_returns
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.models.pretrained import shipped
from volcore.models.pretrained.surroundings import PanelDigest
from volcore.models.target import Target
from volcore.scoring.losses import qlike

DAYS = pd.bdate_range("2018-01-01", periods=1300).to_numpy("datetime64[D]")
TARGET, FIRST = Target("forward", (1, 5)), 400


def exchange(name, count, holidays=0):
    """Series that share one market factor, and close every 27th weekday from `holidays` on."""
    rng = np.random.default_rng(holidays)
    stir = np.exp(pd.Series(np.random.default_rng(9).normal(0, 2.2, len(DAYS))).ewm(12).mean())
    market, is_open = np.random.default_rng(8).normal(size=len(DAYS)), np.ones(len(DAYS), bool)
    is_open[holidays::27] = False
    columns = 0.01 * stir.clip(0.2, 5).to_numpy() * (market + rng.normal(size=(count, len(DAYS))))
    return [History(f"{name}{i}", DAYS[is_open], c[is_open]) for i, c in enumerate(columns)]


def forecasts(histories, subject=None, alone=False):
    subject = subject or histories[0]
    model = shipped().read_panel(Universe(histories, alone=alone))
    return model.fit(subject, TARGET).forecast(subject, FIRST).value


def crashed(history, day):
    return replace(history, values=np.where(history.dates == day, -0.08, history.values))


def test_the_digest_is_the_weighted_mean_of_standardised_returns():
    histories = exchange("A", 4)
    near, far = PanelDigest.of(histories).view(histories[0])
    returns = pd.DataFrame([history.returns for history in histories]).T
    standard = (0.8 * returns / returns.abs().ewm(alpha=0.01).mean().shift()).clip(-8, 8)
    expected = np.column_stack([standard.mean(axis=1), standard.abs().mean(axis=1)])
    np.testing.assert_allclose(near[FIRST:, 1:3], expected[FIRST:], atol=1e-5)
    assert (near[FIRST:, 0] == 3).all() and not far[FIRST:].any()


def test_peers_improve_the_forecast_and_the_switch_turns_them_off():
    histories = exchange("A", 30)
    outcomes = TARGET.outcomes(histories[0])[FIRST:-5, 1] ** 2
    together, alone = (forecasts(histories, alone=alone) for alone in (False, True))
    np.testing.assert_array_equal(alone, forecasts(histories[:1]))
    losses = [qlike(outcomes, values[:-5, 1] ** 2).mean() for values in (together, alone)]
    assert losses[0] < 0.97 * losses[1]
    assert "30 series" in shipped().read_panel(Universe(histories)).notes()[0]
    assert not shipped().read_panel(Universe(histories, alone=True)).notes()


@pytest.mark.parametrize(("holidays", "delay"), [(0, 0), (11, 1)], ids=["same", "another"])
def test_only_the_same_calendar_enters_on_the_same_day(holidays, delay):
    home, others = exchange("A", 3), exchange("B", 8, holidays)[3:]
    day = home[0].dates[FIRST + 205]
    assert day in others[0].dates
    calm, hit = forecasts(home + others), forecasts(home + [crashed(h, day) for h in others])
    np.testing.assert_array_equal(calm[: 205 + delay], hit[: 205 + delay])
    assert hit[205 + delay, 1] > calm[205 + delay, 1]


def test_a_thin_or_suspended_series_keeps_its_exchange_but_fewer_holidays_do_not_make_one():
    home = exchange("A", 4)
    rows = np.arange(len(home[0]))
    thin, suspended = home[2][rows % 11 > 0], home[3][(rows < 500) | (rows > 560)]
    weekdays = [History(name, DAYS, clustered_returns(len(DAYS))) for name in "XYZ"]
    calendars = PanelDigest.of([*home[:2], thin, suspended, *weekdays]).calendars[:, 5:]
    assert calendars.all()
    assert (calendars[:4] == calendars[0]).all()
    assert (calendars[4:] != calendars[0]).all()


def test_junk_does_no_harm():
    histories, rng = exchange("A", 6), np.random.default_rng(1)
    dates = histories[0].dates
    kinds = [
        clustered_returns(len(dates), 5),
        rng.standard_cauchy(len(dates)),
        np.zeros(len(dates)),
        np.resize([3.0, -3.0], len(dates)),
    ]
    junk = [History(f"J{number}", dates, values) for number, values in enumerate(kinds)]
    for clean in (histories, histories[:1]):
        np.testing.assert_allclose(forecasts(clean + junk), forecasts(clean), rtol=0.02)
    np.testing.assert_allclose(forecasts(junk[:1] + histories), forecasts(junk[:1]), rtol=0.02)


def test_later_rows_of_other_series_change_nothing_even_when_they_vanish():
    histories = exchange("A", 4) + exchange("B", 3, 11)
    day = histories[0].dates[FIRST + 300]
    cut = [history[: history.rows_through(day)] for history in histories[1:]]
    newcomer = histories[1][FIRST + 301 :]
    whole = forecasts(histories)
    changed = forecasts([histories[0], *cut, replace(newcomer, name="new")])
    np.testing.assert_array_equal(whole[:301], changed[:301])
    assert not np.allclose(whole[301:], changed[301:], rtol=1e-3)


def test_names_and_order_do_not_matter():
    histories = exchange("A", 3) + exchange("B", 3, 11)
    renamed = [replace(h, name=str(number)) for number, h in enumerate(histories[::-1])]
    np.testing.assert_allclose(forecasts(renamed, renamed[-1]), forecasts(histories), rtol=1e-4)


def test_what_is_kept_hardly_grows_with_the_panel():
    few, many = (len(pickle.dumps(PanelDigest.of(exchange("A", count)))) for count in (10, 210))
    assert many - few < 200 * 100
