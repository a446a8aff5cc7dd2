import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from bar_markets import bars, closes
from simulate import prices
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.pretrained import PooledNetwork, load, shipped
from volcore.models.pretrained.examples import batches, subjects_of
from volcore.models.pretrained.features import Inputs
from volcore.models.pretrained.network import forward
from volcore.models.pretrained.training import torch_backend
from volcore.models.storage import read_model, write_model
from volcore.models.target import Target
from volcore.workflows.train import train


def panel(days=800, start="2020-01-06"):
    return pd.concat([prices(days, seed, f"S{seed}", start) for seed in range(3)], axis=1)


def state_weights(model):
    return model.vintages[0].layers["state"][0]


def first_batch(universe):
    rng = np.random.default_rng(0)
    return next(batches(subjects_of(universe, 1.0, rng), 8, rng))


def test_torch_and_numpy_run_the_same_network():
    history = bars(900, reports_every=65)
    events = pd.DataFrame({"series": history.name, "date": history.dates[20::65], "timing": ""})
    implied = pd.DataFrame({history.name: 0.2 + np.abs(history.returns)}, history.dates)
    inputs, _ = first_batch(Universe([history], events=events, implied=implied))
    arrays = shipped().vintages[-1].layers
    layers = {name: tuple(map(torch.tensor, layer)) for name, layer in arrays.items()}
    ours = forward(layers, Inputs(*map(torch.tensor, inputs)), torch_backend(torch.device("cpu")))
    for tensor, array in zip(ours, forward(arrays, inputs), strict=True):
        np.testing.assert_allclose(tensor, array, rtol=5e-3, atol=1e-3)


def test_labels_stop_at_the_end_of_the_data():
    history = closes(np.tile([0.01, -0.01], 40))
    _, labels = first_batch(Universe([history]))
    assert np.isnan(labels[:, -5:]).all()  # no origin after the warm-up has 42 later days
    assert np.isfinite(labels[:, 0]).all()
    assert np.nanmedian(labels) == pytest.approx(1 / 1.25**2)


def test_training_finds_planted_reports():
    histories = [bars(700, seed, reports_every=65) for seed in range(6)]
    model = PooledNetwork(steps=120).fit_pooled(histories, Target())
    values = model.forecast(bars(700, 9, reports_every=65), 300).value[:, 0]
    eves = np.arange(19, 700, 65)[5:] - 300
    assert values[eves].mean() > 1.5 * np.median(values)
    assert model.trained_until == histories[0].dates[-1]


def test_the_seed_decides_the_weights_and_nothing_global_moves():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (
        state_weights(PooledNetwork(steps=2, seed=seed).fit_pooled([bars(200)], Target()))
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_fine_tuning_on_old_data_keeps_the_later_cut_off_and_claims_nothing():
    before = state_weights(shipped()).copy()
    result = train(panel(start="1991-01-01"), steps=2)
    assert result.model.trained_until == shipped().trained_until
    assert result.scores.empty
    assert "Not checked" in result.summary()
    np.testing.assert_array_equal(state_weights(shipped()), before)


def test_fine_tuning_starts_from_a_vintage_that_has_seen_nothing_later():
    data = panel(start="2011-01-03")
    model = train(data, steps=1, check_share=0).model
    assert model.trained_until == data.index[-1]
    start = shipped().vintages[2].layers["state"][0]
    np.testing.assert_allclose(state_weights(model), start, atol=2e-3)


def test_fine_tuning_learns_from_the_events_and_implied_volatility_that_it_is_given():
    data = panel(400)
    events = pd.DataFrame({"date": data.index[30::60], "series": "S0"})
    implied = 0.2 + np.log(data).diff().abs().dropna()
    given = train(data, events=events, implied=implied, steps=2, check_share=0)
    layers = [r.model.vintages[0].layers for r in (given, train(data, steps=2, check_share=0))]
    start = shipped().vintage_for(given.model.trained_until).layers
    assert not np.array_equal(layers[0]["implied"][0], start["implied"][0])
    np.testing.assert_array_equal(layers[1]["implied"][0], start["implied"][0])
    assert layers[0]["reaction"][1][0] != layers[1]["reaction"][1][0]
    assert given.settings["events"] == len(events)


def test_the_command_writes_a_model_and_reports_a_short_series(cli, tmp_path):
    data = panel().assign(NEW=prices(30, start="2022-06-01"))
    data.rename_axis("date").to_csv(tmp_path / "prices.csv")
    run = cli("train", tmp_path / "prices.csv", "--steps", 3, "--out", tmp_path, "--json", status=3)
    facts = json.loads(run.stdout)
    assert list(facts["failures"]) == ["NEW"]
    assert {row["model"] for row in facts["scores"]} == {"gjr-t", "pretrained", "fine-tuned"}
    assert facts["cutoff"] < facts["trained_until"] == f"{data.index[-1]:%Y-%m-%d}"
    assert str(load(tmp_path / "model.safetensors").trained_until) == facts["trained_until"]
    assert "--save" in cli("train", tmp_path / "prices.csv", status=2).stderr


def test_a_saved_model_forecasts_the_same(tmp_path):
    model = train(panel(200), tmp_path / "mine.safetensors", start=None, steps=2).model
    copy, history = load(tmp_path / "mine.safetensors").fit(None, model.target), bars(300)
    assert copy.name == "mine"
    np.testing.assert_array_equal(
        copy.forecast(history, 99).value, model.forecast(history, 99).value
    )


def test_another_kind_or_shape_of_model_is_refused(tmp_path):
    shipped().save(path := tmp_path / "model.safetensors")
    stored = read_model(path)
    cut = {**stored.arrays, "mix.bias": stored.arrays["mix.bias"][:, 1:]}
    for change, cause in [({"kind": "cnn-joint"}, "cnn-joint"), ({"arrays": cut}, "damaged")]:
        write_model(replace(stored, **change), path)
        with pytest.raises(InputError, match=cause):
            load(path)
