"""Vendors' own names, stamps and keys."""

import numpy as np
import pandas as pd
import pytest

import volcore
from price_files import CLOSE, assert_holds, bars, lines, read, traded_bars, write
from volcore.data.readers.forecasts import read_forecasts
from volcore.report.formats import write_csv

pytestmark = pytest.mark.filterwarnings("error")

BARS = traded_bars(60).round(4)
FIELDS = list(BARS)


def assert_holds_the_bars(panel):
    for field in FIELDS:
        np.testing.assert_allclose(panel[field].iloc[:, 0], BARS[field])


@pytest.mark.parametrize(
    "header",
    [
        "datadate prcod prchd prcld prccd cshtrd",
        "date OPENPRC ASKHI BIDLO PRC VOL",
        "DlyCalDt DlyOpen DlyHigh DlyLow DlyPrc DlyVol",
        "Date OPEN_PRC HIGH_1 LOW_1 TRDPRC_1 ACVOL_UNS",
    ],
)
def test_highs_and_lows(tmp_path, header):
    text = header.replace(" ", ",") + "\n" + BARS.to_csv(header=False)
    assert_holds_the_bars(read(tmp_path, text))


def test_the_bars_beside_a_total_return():
    names = {"open": "OPENPRC", "high": "ASKHI", "low": "BIDLO", "close": "PRC"}
    crsp = BARS.rename(columns=names).assign(RET=BARS["close"].pct_change())
    [found], [expected] = (volcore.as_panel(frame).histories() for frame in (crsp, BARS))
    for field in ("open", "high", "low"):
        np.testing.assert_allclose(found.fields[field], expected.fields[field], atol=1e-12)


def test_polygons_letters(tmp_path):
    stamps = BARS.index.tz_localize("America/New_York").as_unit("ms").astype("int64")
    frame = BARS.set_axis(list("ohlcv"), axis=1).assign(vw=BARS["close"], t=stamps, n=7)
    panel = read(tmp_path, frame[["v", "vw", "o", "c", "h", "l", "t", "n"]].to_csv(index=False))
    assert_holds_the_bars(panel)
    assert_holds(panel, BARS["close"])


@pytest.mark.parametrize("order", ["open high low close", "low high open close"])
def test_bars_without_a_header(tmp_path, order):
    assert_holds_the_bars(read(tmp_path, BARS[[*order.split(), "volume"]].to_csv(header=False)))


def test_bars_without_a_header_may_lack_a_cell(tmp_path):
    frame = BARS.assign(high=BARS["high"].where(BARS.index != BARS.index[3]))
    assert_holds(read(tmp_path, frame.to_csv(header=False)), BARS["close"])


def test_an_adjusted_close_without_a_header(tmp_path):
    frame = BARS[FIELDS[:4]].assign(adjusted=0.9 * BARS["close"], volume=BARS["volume"])
    assert_holds(read(tmp_path, frame.to_csv(header=False)), 0.9 * BARS["close"])


def test_stamps_that_turn_from_milliseconds_to_microseconds(tmp_path):
    def row(date, close):
        return f"{int(date.timestamp()) * (10**3 if date.month < 5 else 10**6)},{close}"

    assert_holds(read(tmp_path, lines("open_time,close", row)))


@pytest.mark.parametrize(
    ("zone", "hour"),
    [
        ("Asia/Tokyo", 0),
        ("Asia/Kolkata", 0),
        ("Europe/London", 0),
        ("Pacific/Auckland", 0),
        ("America/New_York", 0),
        ("America/New_York", 16),
    ],
)
def test_unix_times_keep_their_local_date(tmp_path, zone, hour):
    def row(date, close):
        return f"{date.replace(hour=hour).tz_localize(zone).timestamp():.0f},{close}"

    assert_holds(read(tmp_path, lines("time,close", row)))


def test_unix_times_around_1970(tmp_path):
    close = CLOSE.set_axis(pd.bdate_range("1969-11-20", periods=len(CLOSE)))
    text = lines("time,close", lambda d, c: f"{d.timestamp() + 52200:.0f},{c}", close)
    assert_holds(read(tmp_path, text), close)


@pytest.mark.parametrize("form", ["%y%m%d", "%d%m%y"])
def test_dates_of_six_digits(tmp_path, form):
    assert_holds(read(tmp_path, CLOSE.to_csv(date_format=form)))


def test_each_issue_of_a_company_is_a_series(tmp_path):
    keys = ["001004,01", "001004,02", "012141,01"]
    parts = [lines("", f"{key},{{d:%Y%m%d}},{{c}}", CLOSE * at) for at, key in enumerate(keys, 1)]
    panel = read(tmp_path, "gvkey,iid,datadate,prccd\n" + "".join(parts))
    assert panel.names == ["001004-01", "001004-02", "012141-01"]
    assert_holds(panel, 2 * CLOSE, "001004-02")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["贵州茅台", "五粮液"], "utf-8"),
        (["Hermès", "Kering"], "utf-8"),
        (["Hermès", "Kering"], "cp1252"),
    ],
)
def test_names_keep_their_letters(tmp_path, names, encoding):
    text = pd.DataFrame(dict(zip(names, [CLOSE, 2 * CLOSE], strict=True))).to_csv()
    assert read(tmp_path, text.encode(encoding)).names == names


def test_shift_jis(tmp_path):
    text = "日付,始値,高値,安値,終値,出来高\n" + BARS.to_csv(header=False)
    assert_holds_the_bars(read(tmp_path, text.encode("shift_jis")))


def test_an_encoding_can_be_named(tmp_path):
    text = lines("Date,Close", "{d:%F},£{c}")
    assert_holds(read(tmp_path, text.encode("cp1252"), encoding="cp1252"))
    assert_holds(read(tmp_path, bars().to_csv().encode("utf-16-be"), encoding="utf-16-be"))


def test_volcore_reads_its_own_csv_back(tmp_path):
    file, names = tmp_path / "own.csv", ["@ES", "=X", "'til"]
    wide = pd.DataFrame(dict.fromkeys(names, CLOSE))
    long = wide.melt(var_name="ticker", value_name="close", ignore_index=False)
    for table in (wide, long):
        write_csv(table.reset_index(), file)
        assert volcore.read_prices(file).names == names
    write_csv(pd.DataFrame({"series": names, "origin": CLOSE.index[0], "forecast": 0.2}), file)
    assert list(read_forecasts(file, names, ["forward"])["series"]) == names


def test_hidden_folders_are_skipped(tmp_path):
    (hidden := tmp_path / ".data" / ".ipynb_checkpoints").mkdir(parents=True)
    write(hidden, CLOSE.to_csv(), "KO-checkpoint.csv")
    write(hidden.parent, CLOSE.to_csv(), "KO.csv")
    assert volcore.read_prices(hidden.parent).names == ["KO"]
