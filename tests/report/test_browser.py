"""The page in a real browser."""

import shutil

import pytest

import volcore
from simulate import as_prices, factor_returns

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def data():
    return as_prices(factor_returns(400, 30)).rename(columns={"S0": HOSTILE})


def opened(browser, result, folder):
    """It fails on any error, dialog, or request for another file."""
    result.save(folder)
    page, events = browser.new_page(), []
    for event in ("pageerror", "dialog", "request"):
        page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
    page.goto((folder / "report.html").as_uri())
    assert events == [(folder / "report.html").as_uri()]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


def sorted_by(table, heading, column=1):
    table.get_by_role("columnheader", name=heading).first.click()
    return table.locator(f"tbody td:nth-child({column})").all_inner_texts()


def test_the_risk_page_is_whole_and_its_tables_sort(browser, data, tmp_path):
    held = {name: (-3) ** (number % 13) for number, name in enumerate(data)}
    with pytest.warns(volcore.DataWarning, match="leave out"):
        page = opened(browser, volcore.portfolio_risk(data, held | {"GONE": 5}), tmp_path)
    charts = " ".join(page.locator("img").evaluate_all("all => all.map(image => image.alt)"))
    assert "Contributions" in charts and "Correlations" in charts
    assert page.locator("svg").count() == 30

    table = page.locator("h2:has-text('Positions, by') + div table")
    falling = [float(cell.replace(",", "")) for cell in sorted_by(table, "value", 2)]
    assert falling == sorted([*held.values(), 5], reverse=True)
    assert [float(cell.replace(",", "")) for cell in sorted_by(table, "value", 2)] == falling[::-1]
    assert sorted_by(table, "own VaR")[-1] == sorted_by(table, "own VaR")[-1] == "GONE"
    assert sorted_by(table, "series")[:4] == [HOSTILE, "GONE", "S1", "S2"]


def test_the_forecast_page_has_every_series_and_sorts_by_a_horizon(browser, data, tmp_path):
    result = volcore.outlook(data)
    names = sorted_by(opened(browser, result, tmp_path).locator("table").first, "21 days")
    expected = result.forecasts.query("horizon == 21").sort_values("forecast", ascending=False)
    assert names == expected["series"].tolist()
