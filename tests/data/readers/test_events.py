import pandas as pd
import pytest

from volcore import InputError
from volcore.data.readers.events import read_events


def rows(text, tmp_path, series=("KO", "BRK.B")):
    (tmp_path / "events.csv").write_text(text)
    events = read_events(tmp_path / "events.csv", list(series))
    return [(name, f"{date:%m-%d}", timing) for name, date, timing in events.to_numpy()]


@pytest.mark.parametrize(
    "text",
    [
        "date,series,timing\n2023-02-14,KO,before open\n2023-02-25,BRK.B,\n2023-02-01,,during\n",
        "Symbol;Earnings Date;Time;EPS\nko;14.02.2023;BMO;0,45\nBRK-B;25.02.2023;TNS;1\n"
        "ALL;01.02.2023;AMC;2\n;01.02.2023;DMH;\nko;14.02.2023;--;0,45\n",
    ],
)
def test_vendors_spellings_give_the_same_events(text, tmp_path):
    expected = [("", "02-01", "during"), ("BRK.B", "02-25", ""), ("KO", "02-14", "before open")]
    assert rows(text, tmp_path) == expected


@pytest.mark.parametrize(
    "text",
    [
        "date\n2023-02-01\n2023-03-22\n",
        "2023-02-01\n2023-03-22\n",
        "Meeting\n1 Feb 2023\n22 Mar 2023",
    ],
)
def test_dates_alone_are_for_all_series(text, tmp_path):
    assert rows(text, tmp_path) == [("", "02-01", ""), ("", "03-22", "")]
    listed = read_events(["2023-02-01", pd.Timestamp("2023-03-22")], ["KO"])
    assert listed["date"].dt.day.tolist() == [1, 22]


def test_a_lone_series_owns_a_lone_name_unless_it_is_another_ticker(tmp_path):
    text = "date,ticker\n2023-02-14,MSFT\n"
    assert rows(text, tmp_path, ["prices"]) == [("prices", "02-14", "")]
    with pytest.raises(InputError, match="No event is for a series"):
        rows(text, tmp_path, ["KO"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,firm\n2023-02-14,KO\n", "'firm' seems to hold series"),
        ("date,series,timing\n2023-02-14,KO,lunch\n", "'lunch' is none of"),
        ("from,to,series\n2023-02-14,2023-02-15,KO\n", "column named `date`"),
    ],
)
def test_what_is_unclear_is_refused(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        rows(text, tmp_path)
