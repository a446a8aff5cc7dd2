"""Models that read the whole panel, or learn from it, alone and in averages."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import prices
from volcore.engine import run
from volcore.models import baselines, registry

PANEL = pd.concat([prices(600, seed, f"S{seed}") for seed in range(5)], axis=1)


@dataclass(frozen=True)
class PooledLevel:
    name = "pooled"

    def fit_pooled(self, histories, target):
        variance = np.mean([np.mean(history.returns**2) for history in histories])

        def formula(history, target):
            return baselines.from_daily_variance(history, target, np.full(len(history), variance))

        return baselines.Rule(self.name, formula).fit(histories[0], target)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    """`crowd` is the example in the architecture page."""
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names := {"__name__": __name__})
    for name, model in {"crowd": names["Crowd"], "pooled": PooledLevel}.items():
        monkeypatch.setattr(baselines, name, model, raising=False)
        monkeypatch.setitem(registry.MODELS, name, registry.Entry(f"baselines:{name}"))


def test_a_model_sees_every_series_whatever_the_chunk(monkeypatch):
    monkeypatch.setattr(run, "SERIES_PER_CHUNK", 2)
    squares = np.log(PANEL).diff()[1:] ** 2
    common = squares.mean(axis=1).ewm(span=30).mean().iloc[-1]
    expected = np.sqrt(252 * (0.8 * squares.ewm(span=30).mean().iloc[-1] + 0.2 * common))
    np.testing.assert_allclose(volcore.forecast(PANEL, 5, "crowd")["forecast"], expected)


@pytest.mark.parametrize("members", [[], ["crowd", "pooled", "ewma"]])
def test_any_models_can_be_averaged(members):
    def variances(models):
        table = volcore.compare(PANEL, models, 5).forecasts
        return table.pivot(index=["series", "origin"], columns="model", values="forecast") ** 2

    average = variances([*members, "crowd+pooled+ewma"])["crowd+pooled+ewma"]
    np.testing.assert_allclose(average, variances(["crowd", "pooled", "ewma"]).mean(axis=1))


@pytest.mark.parametrize("model", ["crowd", "pooled", "crowd+pooled"])
def test_the_forecast_is_the_contests_on_that_day(model):
    latest = volcore.forecast(PANEL[:401], 5, model)
    table = volcore.compare(PANEL, [model], 5, test_start=PANEL.index[400]).forecasts
    replayed = table[table["origin"] == PANEL.index[400]]
    figures = ["forecast", "lower", "upper"]
    np.testing.assert_allclose(latest[figures], replayed[figures])


def test_a_default_model_that_always_fails_is_dropped_without_a_second_run(monkeypatch):
    walks, walk = [], run.walk
    monkeypatch.setattr(run, "walk", lambda name, *rest: walks.append(name) or walk(name, *rest))
    monthly = PANEL["S0"].set_axis(pd.date_range("2021-01-31", periods=600, freq="ME"))
    result = volcore.compare(monthly, risk=True)
    assert "Every fit of pretrained failed" in result.summary() and walks.count("har") == 1
    for table in (result.scores, result.forecasts, result.risk, result.runs):
        assert "pretrained" not in set(table["model"])
