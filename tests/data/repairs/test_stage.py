"""What holds for the repair stage as a whole."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import history_of, marked, scaled, traded_bars, write
from volcore.data.history import History, Mark
from volcore.data.repairs import REACH

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")

BARS = traded_bars()
COLUMNS = ["series", "date", "kind", "action", "detail"]


def dirtied(bars, rng):
    """With a fault of some kind in every 15 rows."""
    bars = bars.copy()
    for row in range(10, len(bars) - 15, 15):
        factor, run = rng.choice([0.01, 0.5, 1.7, 10]), slice(row, row + rng.integers(1, 9))
        match rng.integers(5):
            case 0:
                bars = scaled(bars, run, factor)
            case 1:
                bars = scaled(bars, [row], factor, [rng.choice(["close", "low", "high"])])
            case 2:
                bars = scaled(bars, slice(row, None), factor)
                bars = scaled(bars, slice(row, None), 1 / factor, ["volume"])
            case 3:
                bars.iloc[run] = [*[bars["close"].iloc[row - 1]] * 4, 0]
            case 4:
                bars.iloc[run, 0] = bars["close"].iloc[run]
    return bars


@pytest.mark.parametrize("columns", [list(BARS), ["close"]], ids=["bars", "closes"])
@pytest.mark.parametrize("seed", range(8))
def test_rows_beyond_the_reach_change_nothing(seed, columns):
    rng = np.random.default_rng(seed)
    bars = dirtied(traded_bars(seed=seed), rng)[columns]
    other = dirtied(traded_bars(seed=seed + 100, daily=0.05), rng)[columns]
    whole = history_of(bars)
    for cut in rng.integers(40, len(whole) - 20, 12):
        last_judge = whole.dates[cut + REACH - 1]
        changed = history_of(bars.where(bars.index.to_series() <= last_judge, other, axis=0))
        np.testing.assert_array_equal(changed.dates[:cut], whole.dates[:cut])
        np.testing.assert_array_equal(changed.marks[:cut], whole.marks[:cut])
        np.testing.assert_allclose(changed.values[:cut], whole.values[:cut], atol=1e-12)
        for name, field in whole.fields.items():
            unit = changed.fields[name][0] / field[0] if name == "volume" else 1  # shares split
            np.testing.assert_allclose(changed.fields[name][:cut], unit * field[:cut], atol=1e-12)


def test_findings_are_a_table_and_one_warning(tmp_path):
    file = write(tmp_path, scaled(scaled(BARS, [100, 200], 100), [250], 0)[::-1].to_csv())
    with pytest.warns(volcore.DataWarning) as caught:
        panel = volcore.read_prices(file)
    [warning] = caught
    assert "not positive (1), misprint (2)" in str(warning.message)
    assert list(panel.findings) == COLUMNS
    assert list(panel.findings["action"]) == ["dropped", "noted", "repaired", "repaired"]
    assert list(panel.findings["date"].dropna()) == list(BARS.index[[250, 100, 200]])
    assert panel.reading.files == [file.resolve()]


@pytest.mark.filterwarnings("error")
def test_a_reversed_file_is_only_noted():
    assert list(volcore.as_panel(BARS[::-1]).findings["kind"]) == ["reversed"]


def test_what_is_built_by_hand_passes_unchanged():
    panel = volcore.as_panel(volcore.Panel({"close": scaled(BARS, [100], 100)[["close"]]}))
    [history] = panel.histories()
    assert history.returns.max() > 4
    assert (list(panel.findings), len(panel.findings)) == (COLUMNS, 0)
    assert list(History("X", history.dates, history.values)[:3].marks) == [0, 0, 0]


def test_marks_follow_their_series():
    table = pd.DataFrame({"A": BARS["close"], "B": scaled(BARS, slice(200), 2)["close"]})
    panel = volcore.as_panel(table)
    [history] = replace(panel, fields={"close": panel["close"][["B"]][100:]}).histories()
    assert marked(history, Mark.DOUBTED) == [100]


def test_raw_on_the_command_line(cli, tmp_path):
    file = write(tmp_path, scaled(BARS, [295], 1.7).to_csv())
    repaired, raw = (
        json.loads(cli("vol", file, "--json", *options).stdout)["series"][0]["volatility"]
        for options in ([], ["--raw"])
    )
    assert repaired < 0.25 < 2 < raw


def test_the_callers_data_is_not_changed():
    bars = dirtied(BARS, np.random.default_rng(0))
    before = bars.copy()
    volcore.as_panel(bars)
    assert bars.equals(before)
