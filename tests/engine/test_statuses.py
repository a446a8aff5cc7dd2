"""Doubts about the data reach the statuses, the scores, the headline and every output."""

import json

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import prices
from volcore import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")

CLEAN = pd.concat([prices(1200, seed, f"S{seed}", "2020-01-01") for seed in range(4)], axis=1)


def frozen(first, last):
    closes = CLEAN.copy()
    closes.iloc[first:last, 0] = closes.iloc[first - 1, 0]
    return closes


def with_split(row):
    closes = CLEAN.copy()
    closes.iloc[row:, 0] /= 2
    return closes


def test_halted_days_are_marked_and_not_scored():
    models = ["gjr-t", "ewma", "har"]
    clean, halted = (volcore.compare(c, models, risk=True) for c in (CLEAN, frozen(800, 1000)))
    np.testing.assert_allclose(halted.scores["qlike"], clean.scores["qlike"], rtol=0.1)
    own = halted.forecasts.query("series == 'S0'")
    during = own[own["origin"].between(*CLEAN.index[[805, 999]])]
    assert set(during["status"]) == {"check"} and during["actual"].isna().all()
    assert len(during) == 195 * 9 and during["forecast"].min() > 0.05
    assert set(own[own["origin"] > CLEAN.index[1000]]["status"]) == {"ok"}
    assert halted.risk["var"].min() > 0.5 * clean.risk["var"].min()


@pytest.mark.parametrize("model", ["pretrained", "ewma", "gjr-t", "har"])
def test_in_a_halt_the_last_days_of_trading_set_the_forecast(model):
    now = volcore.forecast(frozen(1000, 1200), 5, model, risk=True).iloc[0]
    then = volcore.forecast(CLEAN[:1000], 5, model, risk=True).iloc[0]
    assert (now["status"], now["origin"]) == ("check", CLEAN.index[-1])
    assert now[["forecast", "var_1"]].tolist() == pytest.approx(
        then[["forecast", "var_1"]].tolist(), rel=0.15
    )


def test_no_score_gains_from_a_repair_that_took_hindsight():
    closes = CLEAN["S0"].copy()
    closes.iloc[900:902] *= 1.7
    result = volcore.compare(closes, ["ewma"], 1, risk=True)
    table = result.forecasts.set_index("origin")[:-1]
    unscored = table.index[table["actual"].isna()]
    assert set(CLEAN.index[900:902]) <= set(unscored) and len(unscored) < 6
    assert table.index[table["status"] == "check"].equals(unscored)
    assert result.risk.set_index("origin").loc[unscored, "loss"].isna().all()


@pytest.mark.parametrize(("row", "status"), [(1190, "check"), (1100, "check"), (700, "ok")])
def test_a_doubt_bears_on_the_forecasts_that_follow_it(row, status):
    result = volcore.outlook(with_split(row), 21, "ewma")
    assert result.forecasts["status"].tolist() == [status, "ok", "ok", "ok"]
    assert ("Check the data of 1 series" in result.verdict) == (status == "check")
    series = volcore.measure_volatility(with_split(row)).series
    assert (series["status"][0] == "check") == (row == 1190)


def test_a_stale_series_is_marked_and_sets_no_headline(cli, tmp_path):
    closes = CLEAN.assign(OLD=CLEAN["S0"][:-60] ** 5, RESTING=CLEAN["S1"][:-6])
    closes.rename_axis("date").to_csv(tmp_path / "prices.csv")
    for command, table in {"forecast": "forecasts", "vol": "series"}.items():
        facts = json.loads(cli(command, tmp_path / "prices.csv", "--json").stdout)
        stale = {row.get("series") or row["name"] for row in facts[table] if row["status"] != "ok"}
        assert stale == {"OLD"} and "OLD" not in facts["verdict"]
        assert {"series": "OLD", "kind": "stale"}.items() <= facts["findings"][-1].items()


@pytest.mark.parametrize("command", ["forecast", "compare"])
def test_too_few_days_for_value_at_risk_are_a_failure(cli, tmp_path, command):
    CLEAN.assign(NEW=CLEAN["S0"][-400:]).rename_axis("date").to_csv(tmp_path / "prices.csv")
    options = ["--risk", "--risk-level", 0.998, "--json"]
    facts = json.loads(cli(command, tmp_path / "prices.csv", *options, status=3).stdout)
    assert list(facts["failures"]) == ["NEW"] and "value at risk" in facts["failures"]["NEW"]


@pytest.mark.parametrize(
    "command",
    [
        "vol",
        "forecast",
        "compare --models ewma",
        "train --steps 1 --check-share 0",
        "arima",
        "cnn --epochs 1",
        "fit-nprvm --train 30",
        "backtest --implied vix --strategies copy",
    ],
)
def test_every_command_passes_on_all_findings(cli, tmp_path, command):
    closes = volcore.load_market("sp500", start="2013")["close"].copy()
    closes.iloc[100:1500:20] *= 100
    closes[::-1].to_csv(tmp_path / "prices.csv")
    run = cli(*command.split(), tmp_path / "prices.csv", "--out", tmp_path / "out")
    findings = pd.read_csv(tmp_path / "out/findings.csv")
    assert list(findings) == ["series", "date", "kind", "action", "detail"]
    repaired = findings["date"][findings["action"] != "noted"]
    assert repaired.tolist() == list(closes.index[100:1500:20].astype(str))
    assert len(findings) == 71  # and the reversed order
    assert len(json.loads((tmp_path / "out/summary.json").read_text())["findings"]) == 71
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(date in page for date in repaired) and "Findings in the data: 70 " in run.stdout


@pytest.mark.parametrize("model", ["har", "gjr-t"])
class TestOutsideInputs:
    implied = 100 * volcore.ewma_volatility(volcore.log_returns(CLEAN["S0"]), 0.9).rename("iv")[1:]

    @pytest.mark.parametrize("value", [-999, 0, -1, 9999])
    @pytest.mark.parametrize("row", [-1, -300])
    def test_a_bad_value_is_not_used(self, model, value, row):
        day = self.implied.index[row]
        spoilt = self.implied.mask(self.implied.index == day, value)
        with pytest.warns(DataWarning, match="bad input"):
            result = volcore.outlook(CLEAN["S0"], model=model, inputs=spoilt)
        without = volcore.forecast(CLEAN["S0"], model=model, inputs=self.implied.drop(day))
        assert result.forecasts.equals(without) and result.findings["date"].tolist() == [day]

    def test_a_stale_one_gives_way_to_the_plain_model(self, model):
        result = volcore.outlook(CLEAN["S0"], model=model, inputs=self.implied[:-250])
        plain = volcore.forecast(CLEAN["S0"], model=model)
        figures = ["origin", "forecast"]
        assert result.forecasts[figures].equals(plain[figures])
        assert result.findings["kind"].tolist() == ["stale input"]

    def test_a_hole_is_passed_over_in_a_contest(self, model):
        holed = self.implied.drop(self.implied.index[800:1050])
        result = volcore.compare(CLEAN["S0"], [model], 5, inputs=holed)
        table = result.forecasts.pivot(index="origin", columns="model", values="forecast")
        is_plain = table[model] == table[f"{model}-x"]
        assert is_plain[CLEAN.index[815:1050]].all() and result.failed_fits.empty
        assert not is_plain[CLEAN.index[1052:]].any()

    def test_signed_inputs_and_flags_are_left_alone(self, model):
        returns = volcore.log_returns(CLEAN["S1"])
        inputs = pd.DataFrame({"return": returns, "flag": (returns > 0.02) * 1.0})
        assert volcore.outlook(CLEAN["S0"], model=model, inputs=inputs).findings.empty

    def test_an_input_named_like_a_bar_is_no_bar(self, model):
        named, other = (
            volcore.forecast(CLEAN["S0"], model=model, inputs=self.implied.rename(name))
            for name in ("high", "iv")
        )
        assert named.equals(other)

    @pytest.mark.parametrize("step", [21, 170])
    def test_a_sparse_input_holds_until_its_next_value(self, model, step):
        sparse = self.implied[20:-15:step]
        assert volcore.outlook(CLEAN["S0"], model=model, inputs=sparse).findings.empty
