"""The manual's examples run as written, and it names every option and function."""

import re
import shlex
from pathlib import Path

import click
import pandas as pd
import pytest

import volcore
from option_markets import jumpy_chain, simulated_chain
from volcore.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NEEDS_OUTSIDE_DATA = ("--ticker", "sse50etf")


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """What the examples assume that a reader has."""
    folder = tmp_path_factory.mktemp("manual")
    stocks = volcore.load_market("stocks", start="2018")["close"]
    stocks[["AAPL", "KO", "XOM"]].to_csv(folder / "prices.csv")
    stocks[["AAPL", "KO", "XOM"]].to_parquet(folder / "prices.parquet")
    (folder / "positions.csv").write_text("series,value\nAAPL,2000000\nXOM,-500000\nKO,750000\n")
    stocks[["JPM", "PG"]].to_csv(folder / "other.csv")
    volcore.load_market("sp500")["close"].to_csv(folder / "dax.csv")
    volcore.load_implied("sp500").main.to_csv(folder / "vdax.csv")
    reports = pd.date_range("2018-02-01", "2023-06-01", freq="13W-THU")
    pd.DataFrame({"date": reports, "series": "AAPL"}).to_csv(folder / "events.csv", index=False)
    chain = simulated_chain(800, spread=0.01, start="2015-01-01")
    chain.to_parquet(folder / "chain.parquet")
    (folder / "chains").mkdir()
    for year, quotes in chain.groupby(chain["date"].dt.year):
        quotes.to_csv(folder / f"chains/{year}.csv", index=False)
    chain.groupby("date")["underlying"].first().rename("close").to_csv(folder / "spx.csv")
    chain.drop(columns="underlying").to_csv(folder / "optionmetrics.csv", index=False)
    for (name, close), volatility in zip(
        stocks[["AAPL", "KO", "XOM"]].iloc[-1].items(), (2, 1, 1.5), strict=True
    ):
        (folder / "today").mkdir(exist_ok=True)
        quotes = jumpy_chain(1, premium=volatility, spread=0.02).assign(ticker=name)
        quotes[["date", "expiry"]] += stocks.index[-1] - quotes["date"][0]
        quotes[["strike", "bid", "ask", "underlying"]] *= close / 100
        quotes.to_csv(folder / f"today/{name}.csv", index=False)
    return folder


def commands(script):
    for line in script.replace("\\\n", "").splitlines():
        if line.startswith("volcore ") and not any(word in line for word in NEEDS_OUTSIDE_DATA):
            words = shlex.split(line, comments=True)[1:]
            yield [a for word in words for a in (Path().glob(word) if "*" in word else [word])]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_the_links_lead_somewhere(page, readers_files, cli, monkeypatch):
    monkeypatch.chdir(readers_files)
    prices = volcore.read_prices("prices.csv")["close"]
    volatility = volcore.rolling_volatility(volcore.log_returns(prices["KO"]))
    index = volcore.rolling_volatility(volcore.log_returns(volcore.load_market("dax")["close"]))
    names = {"volcore": volcore, "prices": prices, "series": volatility}
    names["implied_volatility"] = index
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.S | re.M):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            for command in commands(code):
                assert cli(*command).stdout
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / link if link else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_option_and_function_is_documented():
    manual, context = "".join(map(text_of, PAGES)), click.Context(main)
    options = {
        parameter.opts[0]
        for name in main.list_commands(context)
        for parameter in main.get_command(context, name).params
        if isinstance(parameter, click.Option)
    }
    assert [option for option in options if option not in manual] == []
    reference = text_of(ROOT / "docs/reference.md")
    assert [name for name in volcore.__all__ if f"`{name}" not in reference] == []
