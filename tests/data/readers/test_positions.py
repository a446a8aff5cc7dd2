import pandas as pd
import pytest

import volcore
from volcore.data.readers.positions import read_book

PANEL = volcore.Panel(
    {"close": pd.DataFrame({"AAPL": [90.0, 100], "BRK.B": [250, None], "005930": [5.0, 5]})}
)
HELD = {"AAPL": 2_000_000, "BRK.B": -500_000}


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "book.csv").write_text(text, encoding=encoding, newline="")
    return read_book(tmp_path / "book.csv", PANEL, **options)


@pytest.mark.parametrize(
    "text",
    [
        "series,value\nAAPL,2000000\nBRK.B,-500000",
        'Ticker,Market Value (USD)\r\n aapl ,"$2,000,000.00"\r\nBRK-B,"($500,000.00)"\r\n\r\n',
        "AAPL 2M\nBRK.B −500k\n",
        "\ufeffWertpapier;value\nAAPL;2.000.000,00 €\nBRK/B;-500.000,00 €\n",
        "value\tsymbol\tside\n2e6\tAAPL\tLong\n5e5\tBRK.B\tSHORT\n",
        "Symbol,Quantity,Market Value\nAAPL,20000,2000000\nBRK.B,-2000,500000\n",
        "Symbol,L/S,Value,Ccy\nAAPL,L,2000000,USD\nBRK.B,S,500000,usd\n",
        "Symbol,Book,Value\nAAPL,Long,2000000\nBRK.B,Short,500000\n",
        "Symbol,Rating,Value\nAAPL,Sell,2000000\nBRK.B,Buy,-500000\n#AAPL,Buy,6\nNet,,15\n",
        "Symbol,Qty\nAAPL,20000\nBRK.B,-2000\n",
        "My book\n\nsymbol,name,qty,value\nAAPL,Apple,1,2000000\nBRK.B,B,1,-500000\nTotal,,,15",
        "series,value\nAAPL,1500000\nBRK.B,-500000\nCash,9\nAAPL,500000\n,\n",
        "date,series,value\n2024-01-05,AAPL,2000000\n2024-01-05,BRK.B,-500000\n",
    ],
)
def test_a_book_as_people_type_it(tmp_path, text):
    book = read(tmp_path, text)
    assert (book.values.to_dict(), book.units) == (HELD, "money")


def test_other_forms(tmp_path):
    frame = pd.DataFrame({"series": list(HELD), "value": list(HELD.values())})
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    frame.to_parquet(tmp_path / "book.parquet")
    files = [tmp_path / "book.xlsx", str(tmp_path / "book.parquet")]
    for source in [HELD, pd.Series(HELD), frame, frame.set_index("series"), *files]:
        assert read_book(source, PANEL).values.to_dict() == HELD
    assert read(tmp_path, frame.to_csv(), "utf-16").values.to_dict() == HELD


def test_a_comma_before_three_digits_groups_them_unless_the_user_says_otherwise(tmp_path):
    text = 'series,value\nAAPL,"2,000"\nBRK.B,500\n'
    assert read(tmp_path, text).values.tolist() == [2000, 500]
    assert read(tmp_path, text, decimal="comma").values.tolist() == [2, 500]


def test_weights_and_numbered_tickers(tmp_path):
    book = read(tmp_path, "ticker,weight\n5930,60%\nAAPL,-40%\n")
    assert (book.values.to_dict(), book.units) == ({"005930": 0.6, "AAPL": -0.4}, "weight")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("series,value\nAAPL,lots\nBRK.B,5\n", "'AAPL' has no size"),
        ("AAPL,lots\nBRK.B,5\n", "need the columns"),
        ("series,value\nAAPL,5\nBRK.B,\n", "'BRK.B' has no value"),
        ("series,value\nAAPL,5\nBRK.B\n", "'BRK.B' has no value"),
        ("series,value\nAAPL,5\n,7\n", "names no series"),
        ("series,value\nAAPL,2,000,000\n", "needs quotes"),
        ("series,position\nAAPL,5\n", "`value`, `weight` or `shares`"),
        ("series,value,side\nAAPL,-5,long\n", "marked as long"),
        ("series,value,side\nAAPL,5,flat\n", "neither long nor short"),
        ("series,value,currency\nAAPL,5,USD\n005930,5,KRW\n", "one currency"),
        ("date,series,value\n2024-01-04,AAPL,5\n2024-01-05,AAPL,5\n", "one date"),
        ("series,weight\nAAPL,60%\nBRK.B,0.4\n", "percent sign"),
        ("series;value\nAAPL;2.000\nBRK.B;-1.500\n", "--positions-decimal"),
        ("series,value\n", "no rows"),
        ("series,value\nAAPL,$5\nBRK.B,€5\n", "one currency"),
        ("series,horizon,value\nAAPL,1,5\nAAPL,10,5\n", "one horizon"),
        ("series,value,note\nAAPL,200,000\n", "split at its commas"),
        ("series\tweight\nAAPL\t1,250\n", "--positions-decimal"),
    ],
)
def test_what_is_ambiguous_is_refused_by_its_cause(tmp_path, text, cause):
    with pytest.raises(volcore.InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("text", ["ticker,Weight (%)\nAAPL,60\n", "ticker,%\nAAPL,60", "AAPL,60%"])
def test_a_percentage_is_a_weight_wherever_its_sign_stands(tmp_path, text):
    book = read(tmp_path, text)
    assert (book.values.to_dict(), book.units) == ({"AAPL": 0.6}, "weight")


def test_cash_is_a_stock_only_by_its_exact_ticker():
    panel = volcore.Panel({"close": pd.DataFrame({"CASH": [1.0]})})
    assert read_book({"Cash": 5, "CASH": 7}, panel).values.to_dict() == {"CASH": 7}
    assert read_book(pd.Series({"CASH": 7}, name="Weights"), panel).units == "weight"
