"""Bad input gets one clear message, and costs no more than the series that it touches."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

import volcore
from price_files import CLOSE, assert_holds, bars, lines, read, write
from volcore import DataWarning, InputError
from volcore.data.readers import limits

CLEAN = CLOSE.to_csv()
FIFTH = f"2021-03-05,{CLOSE['2021-03-05']}"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ("Date,Close\n", "no rows with a date and a number"),
        ("<html><body>Too many requests</body></html>", "no rows with a date and a number"),
        (CLOSE.to_csv(index=False), "no rows with a date and a number"),
        (CLEAN + "2021-03-05,7\n", "2021-03-05 appears more than once.* row 6 and 7 in row 62"),
        (CLEAN.replace("2021-03-05", "2021-02-30"), "'2021-02-30' is not a date"),
        (CLOSE.to_csv(date_format="%d/%m/%Y") + "05/24/2021,9\n", "'05/24/2021' is not a date"),
        (lines("Date,Close", "{d:%F},{c:,.2f}"), "has 3 cells, but the header has 2"),
        (CLEAN.replace(FIFTH, '2021-03-05,"15'), "quote on line 6"),
        (bars().assign(High=2 * CLOSE).to_csv(header=False), "--column"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (bars().to_parquet()[:-20], "cut short"),
        (b"PK\x03\x04 and no more", "cut short"),
        (b"\xd0\xcf\x11\xe0 and no more", "workbook cannot be read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(FIFTH, "2021-03-05,0"), r"Close is 0 on 2021-03-05 \(row 6\)"),
        ("Title\n\n" + CLEAN.replace(FIFTH, "\n2021-03-05,-3"), r"-3 on 2021-03-05 \(row 9\)"),
    ],
    ids=["zero", "negative"],
)
def test_raw_prices_must_be_positive(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, raw=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column": "Last"}, "no column .* named 'Last'. There are 'Close'"),
        ({"series": ["X"]}, "no series is named 'X'. There are: prices"),
        ({"kind": "price"}, "unknown kind"),
        ({"start": "01/02/2021"}, "not a date such as"),
        ({"start": "2022"}, "no values between"),
        ({"start": "2022", "end": "2021"}, "after the end"),
        ({"periods_per_year": np.nan}, "must be positive"),
        ({"date_format": "%d/%m/%Y"}, "does not fit"),
        ({"date_format": "%Q"}, "not usable"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"encoding": "zip"}, "unknown encoding"),
    ],
)
def test_bad_settings(tmp_path, settings, message):
    with pytest.raises(InputError, match=f"(?i){message}"):
        read(tmp_path, CLEAN, **settings)


@pytest.mark.parametrize("data", [CLOSE.to_numpy(), [1.0, 2.0], CLOSE.reset_index(drop=True)])
def test_data_without_dates(data):
    with pytest.raises(InputError, match="dates"):
        volcore.as_panel(data)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2021-03-05,about 1500", "first 'about 1500' in row 6"),
        ("2021-03-05,inf", "left out"),
        ("2021-03-05", "Row 6 is shorter"),
        ("Friday,1500", "without a date .* row 6"),
    ],
)
def test_a_damaged_row_is_left_out_with_a_warning(tmp_path, row, message):
    with pytest.warns(DataWarning, match=message):
        assert_holds(read(tmp_path, CLEAN.replace(FIFTH, row)), CLOSE.drop("2021-03-05"))


def test_one_bad_series_or_file_does_not_lose_the_others(tmp_path):
    write(tmp_path, pd.DataFrame({"A": CLOSE, "B": 0 * CLOSE}).to_csv())
    write(tmp_path, "", "failed.csv")
    with pytest.warns(DataWarning, match="left out"):
        panel = volcore.read_prices(tmp_path)
    assert panel.names == ["A"]
    assert "must be positive" in panel.rejected["B"]
    assert "empty" in panel.rejected["failed.csv"]


def test_a_missing_file_stops_the_run(tmp_path):
    with pytest.raises(InputError, match=r"typo\.csv: No such file"):
        volcore.read_prices([write(tmp_path, CLEAN), tmp_path / "typo.csv"])


@pytest.mark.parametrize(
    "name", ["FILES", "FILE_BYTES", "ROWS", "LINE", "COLUMNS", "SERIES", "PANEL_CELLS"]
)
def test_limits(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, name, limits.Limit(0, "of these"))
    with pytest.raises(InputError, match="limit of 0 of these"):
        read(tmp_path, CLEAN)


def test_a_small_file_of_series_that_share_no_dates():
    days = pd.date_range("1700-01-01", periods=18_000)
    frame = pd.DataFrame({"date": days, "ticker": np.arange(18_000) // 6, "close": 9.0})
    with pytest.raises(InputError, match="share too few dates"):
        volcore.as_panel(frame)


def test_a_file_that_unpacks_out_of_all_proportion(tmp_path):
    with pytest.raises(InputError, match="limit of 200 unpacked bytes"):
        read(tmp_path, gzip.compress(b"0" * 2**20) * 5000)


def test_a_stray_cell_at_the_far_corner_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "Date", "x"
    book.save(file := tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="cells in a sheet"):
        volcore.read_prices(file)


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(DataWarning, match="halt") as caught:
        volcore.measure_volatility(CLOSE.clip(upper=CLOSE.quantile(0.2)))
    assert {warning.filename for warning in caught} == {__file__}


def test_a_column_named_price_among_other_series(tmp_path):
    text = pd.DataFrame({"Gold": 2 * CLOSE, "Price": CLOSE, "Oil": CLOSE / 2}).to_csv()
    with pytest.raises(InputError, match=r"--column 'Price'.*--series"):
        read(tmp_path, text)
    assert_holds(read(tmp_path, text, column="Price"))
    assert read(tmp_path, text, series=["Gold", "Price"]).names == ["Gold", "Price"]


def test_an_unused_adjustment_is_mentioned(tmp_path):
    with pytest.warns(DataWarning, match="may be unadjusted.*adj_vwap"):
        assert_holds(read(tmp_path, lines("date,close,adj_vwap", "{d:%F},{c},1.5")))
