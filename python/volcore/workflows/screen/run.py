"""From a chain and a price history to the table of expiries."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.outputs import paths_among
from volcore.data.readers.chains import ChainSource
from volcore.data.readers.chains.columns import ColumnNames
from volcore.data.readers.events import read_events
from volcore.data.readers.frames import DataOrFile
from volcore.data.readers.settings import ReadingKeywords
from volcore.data.readers.traded import PriceSource
from volcore.data.reading import Finding, Reading, listed
from volcore.engine.executors import Jobs
from volcore.engine.problem import extended, require_any
from volcore.models.protocol import Model
from volcore.trading.calendars import Sessions
from volcore.trading.plan import require_rate
from volcore.trading.quotes import Quotes
from volcore.workflows.screen.forecasts import COLUMNS, ToExpiry
from volcore.workflows.screen.history import LEAST_DAYS, STANDING, standing
from volcore.workflows.screen.implied import doubts, implied_rows, named_listings, sessions_left
from volcore.workflows.screen.moves import event_moves
from volcore.workflows.screen.result import Screen
from volcore.workflows.screen.sources import aligned, closes_of, prices_within, read_sources

_EXPIRIES = [
    *("series", "date", "expiry", "sessions", "forward", "strike", "implied"),
    *("forecast", "lower", "upper", "ratio", *STANDING),
    *("spread", "early_exercise", "model", "status"),
]


def screen(
    data: PriceSource = None,
    *,
    options: ChainSource = None,
    ticker: str | Sequence[str] = (),
    date: Any = None,
    model: str | Path | Model | None = None,
    events: DataOrFile | Sequence[Any] | None = None,
    level: float = 0.9,
    rate: float | None = None,
    calendar: str | None = None,
    columns: ColumnNames | None = None,
    reading: ReadingKeywords | None = None,
    seed: int = 0,
    jobs: Jobs = None,
) -> Screen:
    """Set each expiry's implied volatility against a forecast to that expiry.

    `options` is a chain of any number of underlyings, and `data` their price history, which is cut
    at the chain's date. `ticker` downloads what is not given. The day screened is each underlying's
    last, up to `date`, and the chain's earlier days show how unusual it is. `model`, `events` and
    `level` are as in `outlook`, and `reading` holds keywords of `read_prices`.
    """
    require_rate(rate or 0)
    counter, reading = Sessions(calendar), reading or {}
    tickers = [name.upper() for name in (ticker.split(",") if isinstance(ticker, str) else ticker)]
    chain, panel, failures = read_sources(data, options, tickers, columns, date, reading)
    quotes = Quotes.of(chain.quotes)
    listings = named_listings(quotes)
    last_dates = listings.groupby("series")["date"].max()
    if (panel := panel or prices_within(quotes)) is not None:
        panel = aligned(panel, dict(zip(last_dates.index, last_dates.to_numpy(), strict=True)))
    histories = closes_of(panel)
    rows, findings, unquoted = implied_rows(quotes, listings, panel, rate, bool(reading.get("raw")))
    failures |= unquoted
    require_any(range(len(rows)), failures)
    rows["sessions"] = sessions_left(rows, histories, counter)

    notes: list[str] = []
    today = rows[rows["is_today"]].reindex(columns=[*rows, *COLUMNS, "ratio", *STANDING])
    if panel is not None:
        forecaster = ToExpiry(panel, list(histories.values()), model, events, level, seed, jobs)
        today, notes = _with_forecasts(rows, forecaster), forecaster.notes
        failures |= {name: why for name, why in forecaster.failures.items() if name in last_dates}
    today["status"] = today["status"].astype(object).fillna("ok").astype(str)
    for status, kind, details in doubts(today, histories):
        today.loc[details.index, "status"] = status
        doubted = today[["series", "date"]].join(details.rename("detail"), how="inner")
        for series, day, detail in doubted.drop_duplicates().itertuples(index=False):
            findings.append(Finding(kind, "doubted", detail, series, day.to_datetime64()))
    Reading(findings=findings).warn()
    moves = None
    if events is not None:
        moves = event_moves(today, read_events(events, sorted({*last_dates.index, *histories})))
    findings, files = chain.reading.findings + findings, chain.reading.files + paths_among(events)
    return Screen(
        today[_EXPIRIES].reset_index(drop=True),
        moves,
        notes,
        failures,
        settings={"level": level, "rate": rate, "calendar": calendar},
        reading=extended(panel.reading if panel else Reading(), findings, files),
    )


def _with_forecasts(rows: pd.DataFrame, forecaster: ToExpiry) -> pd.DataFrame:
    """Today's rows, with the forecast, the ratio, and that ratio's standing."""
    panel = forecaster.panel
    has_prices = rows["series"].isin(panel.names)
    for name in rows["series"][~has_prices].unique():
        unknown = f"No price series has its name. There are: {listed(panel.names)}."
        forecaster.failures[name] = panel.rejected.get(name, unknown)
    require_any(range(has_prices.sum()), forecaster.failures)
    today, earlier = rows[rows["is_today"]], rows[~rows["is_today"] & has_prices]
    today = today.join(forecaster.latest(rows[rows["is_today"] & has_prices]))
    is_long = earlier["date"].nunique() >= LEAST_DAYS
    earlier = earlier.assign(forecast=forecaster.earlier(earlier) if is_long else np.nan)
    for each in (today, earlier):
        each["ratio"] = each["implied"] / each["forecast"].where(each["forecast"] > 0)
    return today.join(standing(today, earlier))
