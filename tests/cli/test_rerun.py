"""A run is repeated from its summary, which is not trusted."""

import json
import shutil
from pathlib import Path

import click
import pandas as pd
import pytest

import volcore
from simulate import prices
from volcore import DataWarning, InputError
from volcore.cli import main
from volcore.data.invocation import PLACEMENT

SAME = "The result is the same as the recorded one."
CLOSES = pd.concat([prices(700, seed, name) for seed, name in enumerate("ABC")], axis=1)


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    (folder := tmp_path / "study").mkdir()
    CLOSES.rename_axis("date").to_csv(folder / "p.csv")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def record(cli):
    """Saves a quick run's summary, after a change to its record of the run."""

    def saved(change=lambda run: None, command="forecast p.csv --model ewma"):
        summary = json.loads(cli(*command.split(), "--json").stdout)
        change(summary["run"])
        Path("run.json").write_text(json.dumps(summary))
        return "run.json"

    return saved


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_contest_is_repeated_byte_for_byte_from_anywhere(cli, study, monkeypatch, format):
    options = "--series A,C --start 2001-03 --refit-every 100,har=50 --train-days 0 --horizons 5"
    cli(*f"compare p.csv --models garch,har {options} --format {format} --out one".split())
    settings = summary_in("one")["settings"]
    assert (settings["series"], settings["start"]) == (["A", "C"], "2001-03")
    assert settings["refit_every"] == {"garch": 100, "har": 50} and settings["train_days"] is None
    monkeypatch.chdir(study.parent)
    assert SAME in cli("rerun", study / "one", "--out", "two").stderr
    for name in ("forecasts", "scores"):
        one, two = (Path(out, f"{name}.{format}") for out in (study / "one", "two"))
        assert one.read_bytes() == two.read_bytes()
    assert summary_in("two")["run"] == summary_in(study / "one")["run"]


@pytest.mark.parametrize(
    "command",
    [
        "markets",
        "vol . --window 5 --raw",
        "forecast --market ftse --risk --train-days 0 --model gjr",
        "arima p.csv --series A --max-p 1 --max-q 0",
        "fit-nprvm --market ftse --train 30 --validation 10 --end 1992 --cuts 0.3,0.6",
        "backtest --market sp500 --train 30 --validation 10 --strategies copy --round-trip",
    ],
)
def test_other_commands_are_repeated(cli, record, command):
    assert SAME in cli("rerun", record(command=command)).stderr


def test_a_contest_saved_by_the_library_is_repeated():
    panel = volcore.read_prices("p.csv", series="B", end=pd.Timestamp("2003-06-30"))
    result = volcore.compare(panel, ["har"], iter([2, 3]), refit_every={"har": 90}, train_days=None)
    result.save("out")
    pd.testing.assert_frame_equal(volcore.rerun("out").forecasts, result.forecasts)
    volcore.compare(CLOSES, ["ewma"], 1).save("out")
    with pytest.raises(InputError, match="Python objects as data"):
        volcore.rerun("out")


def test_a_study_that_has_moved_finds_its_inputs(cli, record, study, monkeypatch):
    record()
    monkeypatch.chdir(study.parent)
    assert SAME in cli("rerun", Path(shutil.move(study, "moved"), "run.json")).stderr


def test_a_changed_input_is_named_and_needs_consent(cli, record):
    file = record()
    CLOSES[:-1].rename_axis("date").to_csv("p.csv")
    assert "p.csv is changed" in cli("rerun", file, status=2).stderr
    said = cli("rerun", file, "--allow-changed").stderr
    assert "p.csv is changed" in said and "differs from the recorded one" in said
    assert SAME not in said
    Path("p.csv").unlink()
    assert "p.csv is missing" in cli("rerun", file, status=2).stderr


def test_side_files_and_new_files_in_a_folder_are_inputs_too(cli, record):
    Path("prices").mkdir()
    CLOSES["A"].rename_axis("date").to_csv("prices/A.csv")
    file = record(command="forecast prices --inputs p.csv")
    shutil.copy("prices/A.csv", "prices/D.csv")
    Path("p.csv").write_text("date,x\n")
    said = cli("rerun", file, status=2).stderr
    assert "prices/D.csv is new" in said and "p.csv is changed" in said


def test_another_result_or_version_is_a_warning(record):
    summary = json.loads(Path(file := record()).read_text())
    summary["forecasts"][0]["forecast"] *= 1.001
    Path(file).write_text(json.dumps(summary | {"version": "0.0"}))
    with pytest.warns(DataWarning) as caught:
        volcore.rerun(file)
    assert "made by volcore 0.0" in str(caught[0].message)
    assert str(caught[1].message).endswith("recorded one in forecasts.")


def test_the_record_is_not_replaced_by_its_repeat(cli):
    cli("markets", "--out", "out")
    assert "is an input" in cli("rerun", "out", "--out", "out", status=2).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda run: run.update(command="rerun"), "no command that can be repeated"),
        (lambda run: run.update(command="os.system"), "no command that can be repeated"),
        (lambda run: run.update(options=[]), "no valid 'options'"),
        (lambda run: run["options"].update(out="made"), "cannot set 'out'"),
        (lambda run: run["options"].update(scheduler=None), "cannot set 'scheduler'"),
        (lambda run: run.update(command="train", options={"save": "made"}), "cannot set 'save'"),
        (lambda run: run["options"].update(files=["p.csv", "--out=made"]), "No such file"),
        (lambda run: run["options"].update(model="ewma --out made"), "is no model"),
        (lambda run: run["options"].update(model="p.csv"), "p.csv"),
        (lambda run: run["options"].update(model={"a": 1}), "is not text"),
        (lambda run: run["options"].update(model="a\0"), "null character"),
        (lambda run: run["options"].update(level="high"), "not a valid float"),
        (lambda run: run.update(directory="\0", inputs={"\0": 1}), "is missing"),
    ],
)
def test_a_summary_sets_nothing_but_the_commands_own_options(cli, record, change, message):
    assert message in cli("rerun", record(change), status=2).stderr
    assert not Path("made").exists()


@pytest.mark.parametrize("text", ["", "[]", '{"run": 1}', "[" * 100_000], ids=len)
def test_what_is_no_summary_is_refused(cli, text):
    Path("run.json").write_text(text)
    assert "run.json: " in cli("rerun", "run.json", status=2).stderr


def test_every_option_can_be_typed_again_and_none_that_writes_can_be_set():
    for command in main.commands.values():
        for option in command.params:
            is_output = isinstance(option.type, click.Path)
            assert option.name in PLACEMENT or not (option.callback or is_output), option
