"""A folder holds one run's set, and no file of the user's is lost to it."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import volcore
from simulate import prices
from volcore import InputError
from volcore.data.outputs import digest

CLOSES = prices(600).rename_axis("date")
PLAIN = {"forecasts.csv", "findings.csv", "report.html", "summary.json"}

KILLED_AT_A_MOVE = """
import os, pathlib, signal, sys, volcore
moves, replace = iter(range(int(sys.argv[2]))), pathlib.Path.replace
def mortal(source, destination):
    if next(moves, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(source, destination)
result = volcore.outlook(volcore.load_market("ftse"), model="ewma")
pathlib.Path.replace = mortal
result.save(sys.argv[1])
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def names(folder):
    return {file.name for file in folder.iterdir()}


@pytest.fixture(scope="module")
def plain():
    return volcore.outlook(CLOSES, model="no-change")


@pytest.fixture
def folder(tmp_path):
    """It holds a run with one table more than `plain` has."""
    volcore.outlook(CLOSES, model="garch", risk=True).save(tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("victim", "command"),
    [
        ("p.csv", "train p.csv --save p.csv"),
        ("p.csv", "cnn p.csv --save ./p.csv"),
        ("model.safetensors", "train p.csv --out ."),
        ("d/series.csv", "vol d/series.csv --out d"),
        ("d/series.csv", "vol d --out d"),
        ("forecasts.csv", "compare p.csv --forecasts forecasts.csv --out ."),
        ("risk.csv", "forecast p.csv --risk --out ."),
        ("summary.json", "markets --out ."),
    ],
)
def test_a_users_file_is_refused_before_any_work(cli, tmp_path, monkeypatch, victim, command):
    monkeypatch.chdir(tmp_path)
    Path("d").mkdir()
    for name in {"p.csv", victim}:
        CLOSES.to_csv(name)
    monkeypatch.setattr("volcore.data.panel.Panel.histories", None)
    assert Path(victim).name in cli(*command.split(), status=2).stderr
    assert Path(victim).read_text() == CLOSES.to_csv(lineterminator="\n")


def test_an_earlier_output_that_is_an_input_is_not_replaced(tmp_path):
    volcore.compare(CLOSES, ["ewma"]).save(tmp_path)
    before = contents(tmp_path)
    again = volcore.compare(CLOSES, ["garch"], forecasts=tmp_path / "forecasts.csv")
    with pytest.raises(InputError, match=r"forecasts\.csv is an input"):
        again.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_model_may_replace_an_older_one_but_not_the_one_it_starts_from(tmp_path):
    path = tmp_path / "mine.safetensors"
    for steps in (1, 2):
        volcore.train(CLOSES, path, steps=steps, check_share=0)
    with pytest.raises(InputError, match="is an input"):
        volcore.train(CLOSES, path, start=path, steps=1)


def test_older_tables_go_and_everything_else_stays(folder, plain):
    for name in ("notes.txt", "trades.csv", "model.safetensors"):
        (folder / name).write_text("mine")
    plain.save(folder)
    assert names(folder) == PLAIN | {"notes.txt", "trades.csv", "model.safetensors"}


def test_a_table_that_the_user_has_changed_is_theirs(folder, plain):
    edited = (folder / "risk.csv").read_text().replace("X", "Y")
    (folder / "risk.csv").write_text(edited)
    plain.save(folder)
    assert (folder / "risk.csv").read_text() == edited
    (folder / "forecasts.csv").write_text("mine")
    with pytest.raises(InputError, match="did not write it as it stands"):
        plain.save(folder)


def test_a_summary_without_a_list_of_files_vouches_only_for_what_looks_its_own(folder, plain):
    (folder / "summary.json").write_text(plain.to_json())
    (folder / "scores.csv").write_text("series,model\nmine,too\n")
    with pytest.raises(InputError, match=r"scores\.csv would be replaced"):
        volcore.compare(CLOSES, ["ewma"]).save(folder)
    plain.save(folder)
    assert names(folder) == PLAIN | {"scores.csv"}


def test_a_summary_cannot_send_a_removal_outside_its_folder(folder, plain):
    (outside := folder.parent / "prices.csv").write_text("mine")
    summary = json.loads((folder / "summary.json").read_text())
    summary["files"]["../prices.csv"] = digest(outside)
    (folder / "summary.json").write_text(json.dumps(summary))
    plain.save(folder)
    assert outside.exists()


@pytest.mark.parametrize("locked", ["risk.csv", "report.html", "summary.json"])
def test_a_locked_file_leaves_the_older_set_whole(folder, plain, monkeypatch, locked):
    before, replace = contents(folder), Path.replace

    def refusing(source, destination):
        if folder / locked in (source, destination):
            raise PermissionError(13, "It is open in another program", str(source))
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(InputError, match=f"open in another program.*{locked}"):
        plain.save(folder)
    assert contents(folder) == before and names(folder) == set(before)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="kills a process")
@pytest.mark.parametrize("moves", [0, 2, 7])
def test_a_kill_leaves_no_mix_and_the_next_run_tidies_up(folder, plain, moves):
    before = contents(folder)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_MOVE, folder, str(moves)])
    after = contents(folder)
    assert killed.returncode == -signal.SIGKILL and ("summary.json" in after) == (moves == 0)
    telling = after.keys() - {"findings.csv"}  # which is empty in both runs
    assert len({after[name] == before.get(name) for name in telling}) == 1
    plain.save(folder)
    assert names(folder) == PLAIN


def test_runs_at_once_take_turns_and_leave_matplotlib_alone(tmp_path, plain):
    import matplotlib

    settings = dict(matplotlib.rcParams)
    results = [plain, volcore.outlook(CLOSES, model="ewma", risk=True)] * 3
    with ThreadPoolExecutor(len(results)) as pool:
        list(pool.map(lambda result: result.save(tmp_path), results))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert names(tmp_path) == {*summary["files"], "summary.json"}
    assert set(pd.read_csv(tmp_path / "forecasts.csv")["model"]) == {summary["settings"]["model"]}
    assert dict(matplotlib.rcParams) == settings


def test_files_get_the_usual_permissions(folder):
    (folder / "plain").touch()
    assert len({file.stat().st_mode for file in folder.iterdir()}) == 1


def test_reading_a_folder_skips_volcores_own_output(cli, tmp_path):
    CLOSES.to_csv(tmp_path / "X.csv")
    for out in (tmp_path, tmp_path / "out", tmp_path):
        assert len(json.loads(cli("vol", tmp_path, "--json", "--out", out).stdout)["series"]) == 1
