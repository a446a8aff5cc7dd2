"""One series, saved in every way that people save it, reads the same and with no warning."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import volcore
from price_files import CLOSE, assert_holds, bars, continental, lines, read, write
from simulate import prices
from volcore.data.readers.tables.grid import Grid

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = bars().to_csv()
FRENCH_MONTHS = {3: "mars", 4: "avr.", 5: "mai"}
DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d"),
    *("%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y年%m月%d日", "%Y%m%d 16:00:00"),
    *("%m/%d/%Y 4:00:00 PM", "%Y-%m-%dT00:00+02:00", "%Y-%m-%d 23:30:00.000-05:00"),
    *("%d/%m/%Y 16.00.00", "%a %b %d %Y 00:00:00 GMT+0100 (Central European Standard Time)"),
]
TEXTS = {
    "carriage returns": CLEAN.replace("\n", "\r"),
    "titles and footers": f'Daily, "in USD"\n"A\nB"\nFrom,2021-03-01\n\n{CLEAN}\nSum,1,2,3,4\nEnd',
    "units under the header": CLEAN.replace("\n", "\n,USD,USD,USD,USD\n", 1),
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";").replace("\n", ";\n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "aligned with spaces": CLEAN.replace(",", "    "),
    "newest first": bars()[::-1].to_csv(),
    "shuffled": bars().sample(frac=1, random_state=0).to_csv(),
    "a repeated download": CLEAN + CLEAN,
    "dates last": bars().reset_index().iloc[:, ::-1].to_csv(index=False),
    "counted rows": CLOSE.rename("SPX").reset_index().to_csv().replace(",", "Unnamed: 0,", 1),
    "no header": lines("", "{d:%Y-%m-%d},{c}"),
    "an unnamed last column": lines("Date;Close", "{d:%Y-%m-%d};{c};7"),
    "dollars": lines("Date,Close/Last", '{d:%m/%d/%Y},"${c:,.2f}"'),
    "francs": lines("Datum;Kurs", lambda d, c: f"{d:%d.%m.%Y};CHF {c:,.2f}".replace(",", "'")),
    "French": lines(
        "Date;Clôture (EUR)",
        lambda d, c: f"{d.day} {FRENCH_MONTHS[d.month]} {d.year};{continental(c)} €".replace(
            "1.", "1\u202f"
        ),
    ),
    "day numbers": lines("Date,Close", lambda d, c: f"{(d - pd.Timestamp('1899-12-30')).days},{c}"),
    "milliseconds": lines("timestamp,close", lambda d, c: f"{d.timestamp() * 1000:.0f},{c}"),
    "null rows": CLEAN + "2021-05-24,null,null,null,null\n2021-05-25,.,#N/A,,-\n",
    "a long blank start": CLOSE.reindex(pd.bdate_range("2020", CLOSE.index[-1])).to_csv(),
    "dates in parts": lines("Jahr;Monat;Tag;SPX", "{d.year};{d.month};{d.day};{c}"),
    "parts beside the date": lines("Date,Year,Month,SPX", "{d:%F},{d.year},{d.month},{c}"),
    "a named row count": CLOSE.rename("SPX").reset_index().to_csv(index_label="No"),
    "changes beside the series": lines("Date,SPX,Change %", "{d:%F},{c},-0.5%"),
    "R's row names": lines('"Open" "Close"', '"{d:%F}" 1 {c}'),
    "R's row numbers": lines('"Date","Close"', '"7",{d:%F},{c}'),
    "spaces under a title": lines("Title: The S&P 500\n\nDATE  VALUE", "{d:%F}  {c}"),
    "Korean": lines("날짜,종가,거래량", "{d:%F},{c},7"),
    "decoys": lines("Date,Prev Close,Last Price,Close Price,Bid", "{d:%Y-%m-%d},1,2,{c},3"),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text(tmp_path, form):
    assert_holds(read(tmp_path, TEXTS[form]))


@pytest.mark.parametrize("date_format", DATE_FORMATS)
def test_dates_are_the_ones_written(tmp_path, date_format):
    assert_holds(read(tmp_path, bars().to_csv(date_format=date_format)))


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("Date;Open;High;Low;Close", "utf-8-sig"),
        ("Date;Open;High;Low;Close", "utf-16"),
        ("Datum;Eröffnung;Höchst;Tief;Schluss", "cp1252"),
        ("Fecha;Apertura;Máximo;Mínimo;Último", "cp1252"),
        ("Data;Otwarcie;Najwyższy;Najniższy;Zamknięcie", "cp1250"),
        ("Дата;Откр.;Макс.;Мин.;Цена", "cp1251"),
        ("日期;开盘价;最高价;最低价;收盘价(元)", "gbk"),
    ],
)
def test_languages_and_encodings(tmp_path, header, encoding):
    text = header + "\n" + bars().to_csv(sep=";", decimal=",", header=False)
    panel = read(tmp_path, text.encode(encoding))
    assert_holds(panel)
    assert list(panel.fields) == ["open", "high", "low", "close"]


def test_packed_and_binary_files_are_known_by_their_content(tmp_path):
    archive, workbook = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("inner.CSV", CLEAN)
    with pd.ExcelWriter(workbook) as writer:
        pd.DataFrame({"About": ["these prices"]}).to_excel(writer, sheet_name="Notes")
        bars().to_excel(writer, startrow=3, startcol=1)
    packed = [gzip.compress(CLEAN.encode()), archive.getvalue(), workbook.getvalue()]
    for content in [*packed, bars().to_parquet(), bars().tz_localize("Asia/Tokyo").to_parquet()]:
        assert_holds(read(tmp_path, content))


def test_other_sheets_are_mentioned_and_can_be_chosen(tmp_path):
    with pd.ExcelWriter(file := tmp_path / "book.xlsx") as writer:
        CLOSE.to_excel(writer, sheet_name="A")
        (2 * CLOSE).to_excel(writer, sheet_name="B")
    with pytest.warns(volcore.DataWarning, match="--sheet"):
        assert_holds(volcore.read_prices(file))
    assert_holds(volcore.read_prices(file, sheet="B"), 2 * CLOSE)


def test_a_folder_of_series_and_a_folder_of_days(tmp_path):
    (by_name := tmp_path / "names").mkdir()
    (by_day := tmp_path / "days").mkdir()
    write(by_name, CLEAN, "BRK.B.csv")
    write(by_name, lines("Date,Value", "{d:%Y-%m-%d},{c}", CLOSE[5:]), "late.txt")
    for date, close in CLOSE[:4].items():
        rows = f"symbol,date,close\nA,{date:%F},{close}\nB,{date:%F},{2 * close}"
        write(by_day, rows, f"{date:%d}.csv")
    panel = volcore.read_prices(by_name)
    assert panel.names == ["BRK.B", "late"]
    assert_holds(panel, CLOSE[5:], "late")
    assert_holds(volcore.read_prices(by_day), 2 * CLOSE[:4], "B")


def test_two_digit_years_cross_the_century(tmp_path):
    close = prices(40, start="1999-12-10").round(2)
    assert_holds(read(tmp_path, close[::-1].to_csv(date_format="%m/%d/%y")), close)


@pytest.mark.parametrize("date_format", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_calendar_settles_dates_that_are_valid_either_way(tmp_path, date_format):
    monthly = CLOSE.set_axis(pd.date_range("2015-01-01", periods=60, freq="MS"))
    for close in (CLOSE[:8], monthly):
        assert_holds(read(tmp_path, close.to_csv(date_format=date_format)), close)
    with pytest.raises(volcore.InputError, match="--date-format"):
        read(tmp_path, monthly[:12].to_csv(date_format=date_format))
    assert_holds(
        volcore.read_prices(tmp_path / "prices.csv", date_format=date_format), monthly[:12]
    )


def test_another_column_settles_the_decimal_mark(tmp_path):
    whole = CLOSE.round()
    row = '{d:%F},"{c:,.0f}",'
    panel = read(tmp_path, lines("Date,Price,Change %", row + "0.5%", whole))
    assert_holds(panel, whole)
    assert "Numbers such as '1,502' were read as 1502." in panel.reading.notes
    assert_holds(read(tmp_path, lines("Date,Price,Change %", row + '"0,5%"', whole)), whole / 1000)


def test_a_mark_that_nothing_settles_needs_the_option(tmp_path):
    close = (CLOSE / CLOSE.median() * 1000).round()
    text = lines("Date;Close", lambda d, c: f"{d:%F};{continental(c)[:-3]}", close)
    with pytest.raises(volcore.InputError, match="--decimal"):
        read(tmp_path, text)
    assert_holds(read(tmp_path, text, decimal="comma"), close)


def test_year_first_dates_in_a_ragged_panel(tmp_path):
    long = pd.concat({"late": CLOSE[30:], "early": CLOSE}, names=["ticker"]).reset_index()
    panel = read(tmp_path, long.to_csv(index=False, date_format="%y/%m/%d"))
    assert_holds(panel, CLOSE, "early")
    assert "Dates such as '21/04/12' were read as 2021-04-12." in panel.reading.notes


def test_stacked_headers_in_parquet_and_in_merged_cells(tmp_path):
    stacked = pd.concat({"A": bars(), "BRK-B": 2 * bars()}, axis=1)
    stacked.to_excel(tmp_path / "book.xlsx")
    stacked.swaplevel(axis=1).to_parquet(tmp_path / "table.parquet")
    for file in tmp_path.iterdir():
        assert_holds(volcore.read_prices(file), 2 * CLOSE, "BRK-B")


def test_thousands_that_begin_late_in_a_file(tmp_path):
    close = prices(400).round(2) + np.linspace(500, 1000, 400).round()
    assert close[:250].max() < 1000 < close.max()
    assert_holds(read(tmp_path, lines("Date,Close", '{d:%F},"{c:,.2f}"', close)), close)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 1000),
    scale=st.sampled_from([0.1, 10, 1e4]),
    shape=st.sampled_from(["wide", "long", "field first", "ticker first"]),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    date_format=st.sampled_from(DATE_FORMATS),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Exported prices\n\n"]),
    step=st.sampled_from([1, -1]),
)
def test_panels_round_trip(
    tmp_path_factory,
    seed,
    scale,
    shape,
    separator,
    decimal,
    date_format,
    encoding,
    line_end,
    title,
    step,
):
    series = {
        name: bars(scale * prices(70 - 9 * at, seed + at, start=f"20{10 + seed % 9}-0{at + 1}-15"))
        for at, name in enumerate(["LOW", "Nestlé, S.A.", "0005.HK"])
    }
    stacked = pd.concat(series, axis=1, names=["Ticker", "Price"], sort=True).rename_axis("Date")
    frame = {
        "wide": stacked.xs("Close", axis=1, level="Price"),
        "long": pd.concat(series, names=["Symbol", "Date"]),
        "field first": stacked.swaplevel(axis=1),
        "ticker first": stacked,
    }[shape][::step]
    if shape == "long":
        frame = frame.reset_index(level="Symbol")
    text = title + frame.to_csv(sep=separator, decimal=decimal, date_format=date_format)
    panel = read(tmp_path_factory.mktemp("trip"), text.replace("\n", line_end).encode(encoding))
    assert set(panel.names) == set(series)
    for name, own in series.items():
        assert_holds(panel, own["Close"], name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_footers_and_encodings_are_not_read_row_by_row(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(Grid, "fetch", None)
    text = f"Société Générale\n{CLEAN}\nRows,60\nAs of,2021-05-22\n© Données, à titre indicatif\n"
    assert_holds(read(tmp_path, text.encode(encoding)))


def test_rows_of_metadata_do_not_name_the_series(tmp_path):
    text = lines(",DAX,DAX_FLAGS\nunit,Points,\nlast update,2022-01-04 15:59:01,", "{d:%F},{c},")
    assert read(tmp_path, text).names == ["DAX"]


def test_stray_text_is_not_read_row_by_row(tmp_path, monkeypatch):
    monkeypatch.setattr(Grid, "fetch", None)
    with pytest.warns(volcore.DataWarning, match="'closed'"):
        assert_holds(read(tmp_path, CLOSE.to_csv() + "2021-05-24,closed\n"))


def test_dates_in_parts_keep_the_columns_numbers(tmp_path):
    text = lines("Year,Month,Day,A,B", "{d.year},{d:%b},{d.day},{c},7")
    assert_holds(read(tmp_path, text, column="4"))
