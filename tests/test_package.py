"""What holds for the package as a whole: its names, its types, and the data that it takes."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import volcore
from option_markets import simulated_chain
from simulate import prices

SOURCE = Path(__file__).parents[1] / "python/volcore"


def test_no_two_classes_share_a_name():
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in SOURCE.rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    names = Counter(node.name.lstrip("_") for node in nodes)
    assert len(names) > 50 and [name for name, count in names.items() if count > 1] == []


def test_no_two_files_of_a_folder_differ_only_by_an_ending():
    files = {file.with_suffix("") for file in SOURCE.rglob("*.py")}
    longer = {file.with_name(file.name + end) for file in files for end in ("s", "ing", "er")}
    assert files and not files & longer


def test_every_export_loads_and_each_workflows_result_is_among_them():
    exported = [getattr(volcore, name) for name in volcore.__all__]
    for result in (volcore.outlook(prices(300)), volcore.measure_volatility(prices(300))):
        assert type(result) in exported and result.verdict in result.summary()


def test_a_type_checker_sees_real_signatures(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text(
        "import volcore\n"
        "volcore.no_such_thing(1)\n"
        "volcore.forecast(volcore.load_market('ftse'), levle=0.9)\n"
        "volcore.compare(volcore.load_market('ftse')).verdict + 1\n"
        "volcore.backtest(options='chain.csv', train=60).scores.head()\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    output = subprocess.run(command, capture_output=True, text=True, cwd=SOURCE.parents[1]).stdout
    assert {line.split(":")[1] for line in output.splitlines() if "error:" in line} == {*"234"}


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas], ids=["polars", "arrow"])
def test_polars_and_arrow_go_in_wherever_pandas_does(convert):
    def other(frame):
        return convert(frame.rename_axis("date").reset_index())

    closes = pd.concat([prices(700, 0, "A"), prices(700, 1, "B")], axis=1)
    returns = volcore.log_returns(closes)
    bars = pd.DataFrame({"high": 1.01 * closes["A"], "low": closes["A"] / 1.02})
    calls = {
        lambda data: volcore.forecast(data)["forecast"]: closes,
        lambda data: volcore.forecast(closes, model="har", inputs=data)["forecast"]: bars[["low"]],
        volcore.log_returns: closes[::-1],
        volcore.rolling_volatility: returns,
        volcore.range_volatility: bars,
        lambda data: volcore.fit_garch(data).params: returns[["A"]],
        lambda data: volcore.select_arima(data, 1, 1).forecast(3): closes[["A"]],
        volcore.delay_embed: closes[["A"]],
    }
    for call, frame in calls.items():
        np.testing.assert_array_equal(call(other(frame)), call(frame))

    chain = simulated_chain(60)
    mine = pd.DataFrame({"origin": chain["date"].unique(), "forecast": np.resize([1.0, -1.0], 60)})
    ours, theirs = (
        volcore.backtest(options=read(chain), forecasts=read(mine), strategies="copy").trades
        for read in (convert, pd.DataFrame)
    )
    pd.testing.assert_frame_equal(ours, theirs)
