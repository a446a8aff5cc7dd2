"""The bundled markets, and real downloads where they are at hand."""

import json

import numpy as np
import pytest

import volcore
from volcore.data.bundled import load_implied

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")


def test_downloads_read_as_their_manifest_says(shared, cli):
    folder = shared / "price-files"
    entries = json.loads((folder / "manifest.json").read_text())
    assert len(entries) >= 25
    possible = [entry for entry in entries if entry["first_date"] <= entry["last_date"]]
    assert len(possible) >= len(entries) - 1  # one entry mixes the figures of two files
    for entry in possible:
        kind = ["--kind", "returns"] if entry["layout"] == "ken_french" else []
        found = json.loads(cli("vol", folder / entry["file"], "--json", *kind).stdout)
        first = found["series"][0]
        expected = {key: entry[key] for key in ("observations", "first_date", "last_date")}
        expected |= {"column": entry["value_column"], "name": entry["series"] or first["name"]}
        assert {key: first[key] for key in expected} == expected
        assert first["last_value"] == pytest.approx(entry["last_value"], rel=1e-12)
        kinds = {"implied_vol": "volatility", "intraday": "prices"}
        assert found["kind"] == kinds.get(entry["kind"], entry["kind"])
        if entry["last_vol21"]:
            at_252 = first["volatility"] * np.sqrt(252 / first["periods_per_year"])
            assert at_252 == pytest.approx(entry["last_vol21"], rel=1e-8)


@pytest.mark.parametrize("name", ["ftse", "dax"])
def test_the_dates_given_to_the_european_indices_match_another_source(shared, name):
    other = volcore.read_prices(shared / "data/indices" / f"{name}.csv").main.iloc[:, 0]
    ratio = (volcore.load_market(name).main.iloc[:, 0] / other).dropna()
    assert len(ratio) > 1700
    assert ((ratio - 1).abs() < 0.001).mean() > 0.99


def test_bundled_markets(cli):
    listed = json.loads(cli("markets", "--json").stdout)["markets"]
    assert [(market["name"], market["series"]) for market in listed] == [
        ("ftse", 1),
        ("dax", 1),
        ("sp500", 1),
        ("stocks", 20),
        ("simulated", 1),
    ]
    assert (volcore.load_market("ftse").histories()[0].returns != 0).all()  # no repeated holidays
    assert load_implied("sp500").main.loc["2018-02-05", "VIX"] == pytest.approx(0.3732)
    assert "Choose from ftse" in cli("vol", "--market", "nikkei", status=2).stderr
