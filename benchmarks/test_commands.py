"""Start-up, and every command through the CLI and the library, beside reading its data."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import volcore
from bar_markets import bars
from option_markets import simulated_chain

VOLCORE = "from volcore.cli import main; main()"
READ = "import sys, pandas; pandas.read_csv(sys.argv[1])"

#: Series × days. The studies of a single series take a long one as their large input.
PANELS = {"small": (3, 1000), "large": (200, 5000)}
SERIES = {"small": (1, 1000), "large": (1, 10_000)}

#: Each command's library call, inputs and further arguments.
COMMANDS = {
    "vol": ("measure_volatility", PANELS, []),
    "forecast": ("outlook", PANELS, []),
    "compare": ("compare", PANELS, []),
    "arima": ("evaluate_arima", PANELS, []),
    "cnn": ("cnn_study", PANELS, []),
    "train": ("train", PANELS, ["--save", "model.safetensors"]),
    "fit-nprvm": ("fit_nprvm", SERIES, []),
    "backtest": ("backtest", None, []),
}


def python(code, *args, cwd=None):
    subprocess.run([sys.executable, "-c", code, *args], cwd=cwd, check=True, capture_output=True)


def bars_table(series, days):
    dates, tables = pd.bdate_range(end="2025-12-31", periods=days), []
    for seed in range(series):
        history = bars(days, seed=seed, reports_every=63)
        close = 100 * np.exp(history.values.cumsum())
        before = close * np.exp(-history.values)
        prices = {name: before * np.exp(history.fields[name]) for name in ("open", "high", "low")}
        columns = {**prices, "close": close, "volume": history.fields["volume"].round()}
        tables.append(pd.DataFrame({"date": dates, "ticker": f"S{seed}", **columns}))
    return pd.concat(tables)


@pytest.fixture(scope="module")
def input_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")

    def written(shapes, size):
        shape = shapes[size] if shapes else ("chain", SERIES[size][1])
        file = folder / "{}x{}.csv".format(*shape)
        if not file.exists():
            table = bars_table(*shape) if shapes else simulated_chain(shape[1], spread=0.01)
            table.to_csv(file, index=False, float_format="%.6g")
        return file

    return written


def test_help(measure):
    measure("`volcore --help`", "volcore", partial(python, VOLCORE, "--help"), rounds=20)


def test_import_click(measure):
    measure("`volcore --help`", "importing click", partial(python, "import click"), target=1 / 2)


@pytest.mark.parametrize("contender", ["volcore", "importing pandas"])
def test_vol_start_up(measure, input_file, contender):
    file = input_file(SERIES, "small")
    run = (VOLCORE, "vol", file) if contender == "volcore" else ("import pandas",)
    measure(
        "`volcore vol`, one series", contender, partial(python, *run), target=1 / 1.5, rounds=15
    )


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
@pytest.mark.parametrize("contender", ["volcore", "reading it with pandas"])
@pytest.mark.parametrize("interface", ["command", "library"])
@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("command", COMMANDS)
def test_commands(measure, input_file, command, size, interface, contender):
    """Both interfaces start from the file. The command's time includes start-up."""
    function, shapes, more = COMMANDS[command]
    file = input_file(shapes, size)

    def library():
        if command == "backtest":
            return volcore.backtest(options=file, jobs=1).summary()
        jobs = {} if command == "vol" else {"jobs": 1}
        return getattr(volcore, function)(volcore.read_prices(file), **jobs).summary()

    if interface == "library":
        job, ours, theirs = f"`{function}()`, {size}", library, partial(pd.read_csv, file)
    else:
        job, theirs = f"`volcore {command}`, {size}", partial(python, READ, file)
        ours = partial(python, VOLCORE, command, file, "--jobs", "1", *more, cwd=file.parent)
    slow = size == "large" and command in ("compare", "cnn", "train") and contender == "volcore"
    measure(job, contender, ours if contender == "volcore" else theirs, rounds=1 if slow else 2)
