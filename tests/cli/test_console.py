"""What the command does with a console, a pipe and absurd options."""

import os
import subprocess
import sys

import click
import pandas as pd
import pytest

from simulate import prices
from volcore.cli import main

VOLCORE = [sys.executable, "-c", "from volcore.cli import main; main()"]
QUICK = {
    "backtest": "--market sp500 --train 30 --validation 10 --strategies ar,copy",
    "fit-nprvm": "--market ftse --train 30 --validation 10 --end 1992",
    "compare": "--market ftse --models ewma",
    "forecast": "--market ftse",
    "vol": "--market ftse",
    "arima": "--market ftse",
    "cnn": "--market ftse --epochs 1",
}


@pytest.fixture
def file(tmp_path):
    closes = pd.concat([prices(300, 0, "贵州茅台"), prices(300, 1, "=X")[-9:]], axis=1, sort=True)
    closes.rename_axis("date").to_parquet(tmp_path / "prices.parquet")
    return tmp_path / "prices.parquet"


def test_a_narrow_console_and_a_missing_font_lose_nothing(file, tmp_path):
    command = [*VOLCORE, "forecast", file, "--out", tmp_path / "out"]
    run = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert run.returncode == 3 and rb"\u8d35\u5dde\u8305\u53f0" in run.stdout
    assert len(run.stderr.splitlines()) == 1 and b"Failed: '=X'" in run.stderr
    assert "贵州茅台" in (tmp_path / "out/forecasts.csv").read_text(encoding="utf-8")


def test_a_closed_pipe_changes_neither_the_files_nor_the_status(file, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*VOLCORE, "forecast", file, "--out", tmp_path / "out"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.returncode == 3 and b"Traceback" not in run.stderr
    assert (tmp_path / "out/summary.json").exists()


def whole_number_options():
    for name in QUICK:
        for option in main.commands[name].params:
            if isinstance(option.type, click.types.IntParamType):
                yield name, option.opts[0]


@pytest.mark.parametrize("value", [10**7, 10**20])
@pytest.mark.parametrize(("command", "option"), list(whole_number_options()))
def test_a_huge_number_gives_a_refusal_or_a_result(cli, command, option, value):
    run = cli(command, *QUICK[command].split(), option, value, status=(0, 2))
    assert run.stdout if run.exit_code == 0 else "Error: " in run.stderr
