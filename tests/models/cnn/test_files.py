"""Saved models. The files in saved/ must open in every release: add to them, never replace one."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from volcore.data.history import History
from volcore.errors import InputError
from volcore.models import storage
from volcore.models.cnn import load
from volcore.models.storage import read_model, write_model

SAVED = Path(__file__).with_name("saved")
JOINT = SAVED / "format1-joint-rolling.safetensors"
EXPECTED = json.loads((SAVED / "expected.json").read_text())
SERIES = History(
    "B", np.datetime64("2001-01-01") + np.arange(30, dtype="m8[D]"), np.array(EXPECTED["returns"])
)


@pytest.mark.parametrize(("name", "forecasts"), EXPECTED["forecasts"].items())
def test_a_file_from_any_release_forecasts_as_it_did(name, forecasts, tmp_path):
    model = load(SAVED / f"{name}.safetensors")
    np.testing.assert_allclose(model.forecast(SERIES, 27).value, forecasts, rtol=1e-12)
    model.save(tmp_path / "again")
    again = load(tmp_path / "again")
    np.testing.assert_allclose(again.forecast(SERIES, 27).value, forecasts, rtol=1e-12)
    assert replace(again, networks={}) == replace(model, networks={})


def test_opening_a_model_imports_no_torch():
    code = "import sys, volcore.models.cnn as c; c.load(sys.argv[1]); exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, JOINT]).returncode == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (pickle.dumps({"weights": [1.0]}), "not a volcore model"),
        (JOINT.read_bytes()[:-10], "damaged"),
        (JOINT.read_bytes()[:-4] + b"\x01\x02\x03\x04", "checksum"),
        (JOINT.read_bytes().replace(b'\\"window\\": 6', b'\\"window\\": 7'), "checksum"),
        (safetensors.numpy.save({"w": np.ones(2)}), "did not write it"),
        (safetensors.numpy.save({"w": np.ones(2)}, {"volcore": "[]"}), "damaged"),
    ],
    ids=["empty", "pickle", "cut short", "weight", "setting", "foreign", "no header"],
)
def test_a_bad_file_is_refused(content, message, tmp_path):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "model")


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="no model file"):
            load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage, "FORMAT", storage.FORMAT + 1)
        load(JOINT).save(tmp_path / "model")
    with pytest.raises(InputError, match="Upgrade volcore"):
        load(tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "other"}, "'other' model"),
        ({"arrays": {}}, "missing"),
        ({"settings": {}}, "missing"),
    ],
)
def test_a_sound_file_with_the_wrong_contents_is_refused(change, message, tmp_path):
    write_model(replace(read_model(JOINT), **change), tmp_path / "model")
    with pytest.raises(InputError, match=message):
        load(tmp_path / "model")


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        load(JOINT).save(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
