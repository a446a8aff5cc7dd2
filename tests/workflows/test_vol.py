"""The range and EWMA estimators against their formulas, and `volcore vol`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import CLOSE, bars, write
from simulate import dated
from volcore.volatility import RANGE_ESTIMATORS, yang_zhang_variance


def brownian_bars(days, session=0.01, overnight=0.005, steps=1000):
    rng = np.random.default_rng(0)
    moves = rng.normal(0, session / np.sqrt(steps), (days, steps + 1))
    moves[:, 0] = rng.normal(0, overnight, days)
    path = 100 * np.exp(moves.cumsum().reshape(days, -1))
    columns = {"Open": path[:, 0], "High": path.max(1), "Low": path.min(1), "Close": path[:, -1]}
    return pd.DataFrame({name: dated(column) for name, column in columns.items()})


BARS = brownian_bars(1000)


def textbook(frame, estimator, n):
    """The variance of the last `n` days, as the papers write it."""
    o, h, low, c = (frame[name].to_numpy()[-n:] for name in ("Open", "High", "Low", "Close"))
    satchell = np.mean(np.log(h / c) * np.log(h / o) + np.log(low / c) * np.log(low / o))
    k = 0.34 / (1.34 + (n + 1) / (n - 1))
    night = np.log(o / frame["Close"].to_numpy()[-n - 1 : -1])
    return {
        "parkinson": np.mean(np.log(h / low) ** 2) / np.log(16),
        "garman-klass": np.mean(0.5 * np.log(h / low) ** 2 - np.log(4 / np.e) * np.log(c / o) ** 2),
        "rogers-satchell": satchell,
        "yang-zhang": night.var(ddof=1) + k * np.log(c / o).var(ddof=1) + (1 - k) * satchell,
    }[estimator]


@pytest.mark.parametrize("estimator", RANGE_ESTIMATORS)
def test_range_estimators_match_their_formulas(estimator):
    found = volcore.range_volatility(BARS, estimator, window=10)
    for end in (11, 500, 1000):
        assert found.iloc[end - 1] ** 2 == pytest.approx(252 * textbook(BARS[:end], estimator, 10))
    assert found.isna().sum() == (10 if estimator == "yang-zhang" else 9)
    measured = volcore.measure_volatility(BARS, 10, estimator).volatility
    np.testing.assert_allclose(measured.iloc[10:, 0], found[10:])


@pytest.mark.parametrize("estimator", RANGE_ESTIMATORS)
def test_range_estimators_recover_a_planted_volatility(estimator):
    planted = np.hypot(0.01, 0.005) if estimator == "yang-zhang" else 0.01
    found = volcore.range_volatility(BARS, estimator, window=999, periods_per_year=1)
    assert found.iloc[-1] == pytest.approx(planted, rel=0.05)


def test_the_daily_yang_zhang_terms_average_to_the_whole_days_variance():
    logs = np.log(BARS.div(BARS["Close"].shift(), axis=0)).dropna().to_numpy().T
    assert yang_zhang_variance(*logs).mean() == pytest.approx(0.01**2 + 0.005**2, rel=0.1)


def test_parkinson_on_a_constant_range():
    found = volcore.range_volatility({"high": np.full(30, 102.0), "low": np.full(30, 100.0)})
    assert isinstance(found, np.ndarray)
    assert found[-1] == pytest.approx(0.188791, abs=1e-6)


def test_panels_in_any_form_keep_their_labels():
    expected = volcore.range_volatility(BARS, "yang-zhang")
    stacked = pd.concat({"A": BARS, "B": 3 * BARS}, axis=1)
    for data in (stacked, stacked.swaplevel(axis=1)[::-1], volcore.as_panel(stacked)):
        found = volcore.range_volatility(data, "yang-zhang")
        np.testing.assert_allclose(found["B"], expected)
        assert list(found.index) == list(BARS.index)


def test_a_split_is_no_overnight_move_where_there_is_an_adjusted_close():
    raw = BARS.mul(np.where(np.arange(1000) < 500, 2, 1), axis=0).assign(adj_close=BARS["Close"])
    found, expected = (volcore.range_volatility(frame, "yang-zhang") for frame in (raw, BARS))
    np.testing.assert_allclose(found, expected)


def test_an_impossible_bar_is_named_and_spoils_only_its_windows():
    frame = BARS.copy()
    frame.loc["2001-06-01", "Close"] *= 1.2
    with pytest.warns(volcore.DataWarning, match="close above the high at 2001-06-01"):
        assert volcore.range_volatility(frame, window=5).isna().sum() == 4 + 5


def test_ewma_weighs_the_squared_returns():
    returns = volcore.log_returns(CLOSE).dropna()
    weights = 0.9 ** np.arange(len(returns))[::-1]
    expected = np.sqrt(252 * np.average(returns**2, weights=weights))
    assert volcore.ewma_volatility(returns, 0.9).iloc[-1] == pytest.approx(expected)
    result = volcore.measure_volatility(CLOSE, estimator="ewma", decay=0.9)
    assert result.series["volatility"].item() == pytest.approx(expected)


def test_the_command_reads_standard_input_and_says_what_it_understood(cli):
    text = CLOSE.mask(CLOSE.index == "2021-05-10").to_csv()
    [series] = json.loads(cli("vol", "-", "--json", stdin=text).stdout)["series"]
    returns = np.diff(np.log(CLOSE.drop("2021-05-10")))
    assert series["volatility"] == pytest.approx(returns[-21:].std(ddof=1) * np.sqrt(252))
    assert (series["observations"], series["last_value"]) == (59, CLOSE.iloc[-1])
    shown = cli("vol", "-", stdin=text).stdout
    assert "column 'Close'" in shown
    assert "1 without a value" in shown


def test_a_series_that_lacks_the_estimators_prices_fails_alone(cli, tmp_path):
    files = write(tmp_path, bars().to_csv(), "a.csv"), write(tmp_path, CLOSE.to_csv(), "b.csv")
    result = cli("vol", *files, "--estimator", "parkinson", "--out", tmp_path / "out", status=3)
    assert "b has no high or low" in result.stderr
    assert set(pd.read_csv(tmp_path / "out/volatility.csv")["series"]) == {"a"}
    cli("vol", files[1], "--estimator", "parkinson", status=2)


def test_names_stay_text(cli, tmp_path):
    file = write(
        tmp_path, pd.DataFrame(dict.fromkeys(["=cmd()", "<script>", "../x"], CLOSE)).to_csv()
    )
    cli("vol", file, "--out", out := tmp_path / "out")
    assert list(pd.read_csv(out / "series.csv")["name"]) == ["'=cmd()", "<script>", "../x"]
    assert "<script>" not in (out / "report.html").read_text()
    assert sorted(tmp_path.iterdir()) == [out, file]


def test_one_source_of_data_is_needed(cli):
    assert "Give one of" in cli("vol", status=2).stderr
    assert "Give one of" in cli("vol", "a.csv", "--market", "dax", status=2).stderr


def test_the_command_loads_no_heavy_library():
    script = (
        "import sys; from volcore.cli import main;"
        "main(['vol', '--market', 'ftse'], standalone_mode=False);"
        "assert not {'torch', 'scipy', 'sklearn', 'statsmodels', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
