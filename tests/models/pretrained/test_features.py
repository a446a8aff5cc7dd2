"""The compiled features against plain pandas, and what they must ignore."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from bar_markets import bars
from volcore.models.pretrained.features import describe as describe_situation
from volcore.models.pretrained.horizons import HORIZONS, TIMED_RUNS
from volcore.models.pretrained.surroundings import Situation


def describe(history, origins):
    return describe_situation(Situation(history), origins)[:2]


def summaries(history, origins=(200, 599)):
    return describe(history, np.array(origins))[0].summaries.T


def with_fields(history, **fields):
    return replace(history, fields={**history.fields, **fields})


def without(history, *names):
    return replace(history, fields={k: v for k, v in history.fields.items() if k not in names})


def test_the_level_is_a_blend_of_linearly_weighted_means():
    history, origins = bars(1500), np.array([60, 700, 1499])

    def mean(origin, span):
        moves = np.abs(history.returns[: origin + 1])[::-1][:span]
        return np.average(moves, weights=span - np.arange(len(moves)))

    expected = [1.25 * (0.9 * mean(origin, 150) + 0.1 * mean(origin, 1000)) for origin in origins]
    np.testing.assert_allclose(describe(history, origins)[1], expected, rtol=1e-9)


def test_echoes_follow_the_calendar_across_holidays():
    history = bars(1200, reports_every=40)
    kept = np.random.default_rng(0).random(1200) > 0.05
    history = replace(history, dates=history.dates[kept], values=history.values[kept], fields={})
    moves = pd.Series(np.abs(history.returns), pd.DatetimeIndex(history.dates))
    usual = 0.8 * moves.rolling(21, 1).mean() + 0.2 * moves.rolling(126, 1).mean()
    jumps = (moves / usual.shift() - 2).clip(0, 5).fillna(0) / 2
    excess = jumps - jumps.iloc[-756:].mean()
    edges = [-42, -21, -10, -5, -2, -1, 0, *HORIZONS[:TIMED_RUNS]]
    expected = []
    for quarters in (0, 1, 2, 3, 4, 8, 12):
        stop = len(excess[: excess.index[-1] - pd.Timedelta(weeks=13 * quarters)])
        bins = pairwise(edges)
        expected.append([excess.iloc[stop + a : stop + b].sum() / (b - a) ** 0.5 for a, b in bins])
    echoes = describe(history, np.array([len(history) - 1]))[0].echoes.reshape(7, 17, 3)
    np.testing.assert_allclose(echoes[..., 0], expected, atol=1e-6)


def test_drawdowns_are_from_each_spans_highest_and_lowest_close():
    history, origins = bars(600), np.array([40, 599])
    inputs, levels = describe(history, origins)
    logs = pd.Series(history.returns.cumsum())
    gaps = [
        (side * logs).rolling(span, 1).max().sub(side * logs)[origins] / levels / span**0.5
        for span in (10, 63, 252)
        for side in (1, -1)
    ]
    np.testing.assert_allclose(
        inputs.summaries[:, 20:26].T, np.log1p(2 * np.array(gaps)) - 0.7, atol=1e-6
    )


def test_units_move_the_level_alone():
    history = bars(600)
    scaled = {name: 2 * column for name, column in history.fields.items()}
    moved = summaries(replace(history, values=2 * history.values, fields=scaled)) - summaries(
        history
    )
    np.testing.assert_allclose(moved[0], np.log(2), atol=1e-5)
    np.testing.assert_allclose(moved[1:], 0, atol=1e-4)


@pytest.mark.parametrize(
    ("broken", "ignored"),
    [
        (lambda h: {"open": np.zeros(len(h))}, ["open"]),
        (lambda h: {"volume": np.zeros(len(h))}, ["volume"]),
        (lambda h: {"high": h.returns, "low": h.returns, "open": h.returns * 0}, ["open", "high"]),
        (lambda h: {k: h.fields[k] + 0.7 for k in ("open", "high", "low")}, ["open", "high"]),
        (lambda h: {"low": np.full(len(h), -np.inf)}, ["low"]),
    ],
    ids=["stale open", "no volume", "flat bars", "unadjusted bars", "zero low"],
)
def test_unsound_columns_count_as_absent(broken, ignored):
    history = bars(600)
    found = summaries(with_fields(history, **broken(history)))
    np.testing.assert_array_equal(found, summaries(without(history, *ignored)))
    assert not np.allclose(found, summaries(history))
