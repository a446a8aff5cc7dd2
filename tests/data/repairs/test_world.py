"""Real files: their known faults are found, and their real moves stay."""

import numpy as np
import pandas as pd
import pytest

import volcore

pytestmark = pytest.mark.filterwarnings("ignore::volcore.DataWarning")


def returns_of(file, **settings):
    histories = volcore.read_prices(file, **settings).histories()
    return pd.concat({own.name: pd.Series(own.returns, own.dates) for own in histories})


@pytest.mark.parametrize(
    ("file", "series", "date", "kind"),
    [
        ("japan", "8316.T", "2002-12-02", "misprint"),
        ("japan", "8766.T", None, "not positive"),
        ("japan", "8316.T", None, "filler"),
        ("singapore", "Y92.SI", None, "not positive"),
        ("france", "ACA.PA", None, "not positive"),
        ("germany", "MUV2.DE", "2001-09-24", "misprint"),
        ("korea", "007460", "2026-05-08", "suspect jump"),
        ("korea", "007460", None, "halt"),
        ("turkey", "TKFEN.IS", "2025-01-10", "misprint"),
        ("turkey", "BSOKE.IS", "2024-12-02", "split"),
        ("russia", "IRAO.ME", "2015-01-20", "unit change"),
        ("australia_unadjusted", "BHP.AX", "2001-06-29", "split"),
        ("australia_unadjusted", "CSL.AX", "2007-10-18", "split"),
        ("australia_unadjusted", "FLT.AX", "2006-10-23", "misprint"),
        ("australia_unadjusted", "TCL.AX", "1999-12-14", "split"),
        ("australia_unadjusted", "CML.AX", None, "gap"),
        ("australia_unadjusted", "WDS.AX", None, "gap"),
        ("us_former_members", "WIN", "2006-07-18", "gap"),
        ("us_former_members", "FLIR", "1998-12-24", "misprint"),
        ("indices", "^MERV", "2022-07-14", "misprint"),
        ("currencies", "EURCHF", None, "weekend stub"),
    ],
)
def test_known_faults_are_found(shared, file, series, date, kind):
    findings = volcore.read_prices(shared / f"data/world/{file}.parquet", series=series).findings
    if date:
        findings = findings[findings["date"] == date]
    assert kind in set(findings["kind"])


@pytest.mark.parametrize(
    ("file", "share"),
    [("stocks/us_ohlcv_2019_2024", 0.995), ("world/funds", 0.995), ("world/us_small", 0.99)],
)
def test_large_real_moves_are_untouched(shared, file, share):
    given, repaired = (
        returns_of(shared / f"data/{file}.parquet", raw=raw) for raw in (True, False)
    )
    large = given[np.expm1(given).abs() > 0.15]
    assert np.isclose(repaired.reindex(large.index), large).mean() > share


@pytest.mark.parametrize(
    ("file", "month"),
    [
        ("indices/spx.csv", "1987-10"),
        ("world/indices.parquet", "1987-10"),
        ("world/us_industries.parquet", "1987-10"),
        ("world/currencies.parquet", "2015-01"),
        ("world/funds.parquet", "2020-03"),
        ("world/indices.parquet", "2020-03"),
        ("stocks/us_ohlcv_2019_2024.parquet", "2020-03"),
    ],
)
def test_famous_crashes_are_untouched(shared, file, month):
    findings = volcore.read_prices(shared / "data" / file).findings
    changes = findings[findings["kind"].isin(["misprint", "unit change", "split", "gap"])]
    assert month not in set(changes["date"].dt.strftime("%Y-%m"))
