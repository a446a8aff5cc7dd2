"""The market's side of the screen: a row for each listing of the last days, and what to doubt."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from volcore.arrays import Floats, Integers
from volcore.data.history import History
from volcore.data.panel import Panel
from volcore.data.reading import Finding
from volcore.trading.adjustments import SPLIT
from volcore.trading.calendars import Sessions
from volcore.trading.pairs import ambiguity, at_the_money, checked_pairs, misquote_findings
from volcore.trading.quotes import Quotes
from volcore.trading.term_structure import at_the_forward
from volcore.workflows.screen.history import RECORD_DAYS

_WIDE = 0.25  # a straddle's spread, as a share of its mid
_CARRY = 0.1  # of the move implied to expiry, from which early exercise is worth something
_GRACE = 2  # weekdays by which prices may lag the quotes: today's close, and a holiday
_LARGE_MOVE = 2 / 16  # of a year's volatility: two daily standard deviations
_NO_PAIR = "No later expiry has a call and a put of one strike that both have a price."


def named_listings(quotes: Quotes) -> pd.DataFrame:
    """With each one's `series` by name, its `date`, and whether it `is_today` for that series."""
    listings = quotes.listings
    return listings.assign(
        series=quotes.frame["series"].cat.categories[listings["series"]],
        date=quotes.dates[listings["day"]],
        is_today=listings["day"] == listings.groupby("series")["day"].transform("max"),
    )


def implied_rows(
    quotes: Quotes, listings: pd.DataFrame, panel: Panel | None, rate: float | None, raw: bool
) -> tuple[pd.DataFrame, list[Finding], dict[str, str]]:
    """The listings that have an implied volatility, today's findings, and the series with none."""
    years, is_today = listings["years"].to_numpy(), listings["is_today"].to_numpy()
    age = listings.groupby("series")["day"].transform("max") - listings["day"]
    is_live = ((listings["last_day"] > listings["date"]) & (age <= RECORD_DAYS)).to_numpy()
    spot, last_close = quotes.by_listing(np.fmax, "underlying"), _last_closes(listings, panel)
    pairs = checked_pairs(quotes, is_live, spot, raw)
    rows = listings.assign(spot=spot, last_close=last_close)
    rows = rows.join(at_the_forward(pairs, years, rate), how="inner")
    rows = rows.dropna(subset="implied").sort_values(["series", "date", "expiry"])
    basis = np.log(rows["forward"] / rows["spot"].fillna(rows["last_close"])).abs()
    rows["early_exercise"] = basis.between(_CARRY * rows["implied"] * np.sqrt(rows["years"]), SPLIT)

    has_wrong = listings.index.isin(pairs["listing"][pairs["is_misquoted"]]) & is_today
    doubted = pairs[has_wrong[pairs["listing"]]]
    _, wrong = at_the_money(doubted, rows["forward"].reindex(doubted["listing"]).to_numpy())
    findings = misquote_findings(wrong, quotes)
    lost = listings[is_live & is_today & ~listings.index.isin(rows.index)]
    for series, date, expiry in zip(
        lost["series"], lost["date"].to_numpy(), lost["expiry"], strict=True
    ):
        detail = f"no strike of {expiry:%Y-%m-%d} has a price for both a call and a put"
        findings.append(Finding("unquoted expiry", "dropped", detail, series, date))

    today = rows[rows["is_today"]]
    failures = dict.fromkeys(
        sorted({*listings["series"].unique()} - {*today["series"].unique()}), _NO_PAIR
    )
    for row in today[today["is_ambiguous"]].to_dict("records"):
        failures[row["series"]] = ambiguity(row["date"], row["strike"], row["expiry"])
    return rows[~rows["is_ambiguous"] & ~rows["series"].isin(list(failures))], findings, failures


def sessions_left(
    rows: pd.DataFrame, histories: Mapping[str, History], calendar: Sessions
) -> Integers:
    """A series without prices trades on weekdays, or daily if its chain is dated on a weekend."""
    today, last_day = (
        rows[name].to_numpy().astype("datetime64[D]") for name in ("date", "last_day")
    )
    counts = np.empty(len(rows), np.int64)
    alike = defaultdict(list)  # most series share their dates, and are counted together
    for name, own in rows.groupby("series").indices.items():
        per_year = 252 if np.is_busday(today[own]).all() else 365
        history = histories.get(str(name)) or History(
            "", today[:0], np.zeros(0), "returns", per_year
        )
        alike[history.dates.tobytes(), history.periods_per_year].append((history, own))
    for members in alike.values():
        own = np.concatenate([own for _, own in members])
        counts[own] = calendar.between(members[0][0], today[own], last_day[own])
    return counts


def doubts(
    today: pd.DataFrame, histories: Mapping[str, History]
) -> Iterator[tuple[str, str, pd.Series]]:
    """A status, a kind of finding, and its detail for each row concerned. Later ones prevail."""
    expiry = today["expiry"].dt.strftime("%Y-%m-%d")
    wide = today["spread"][today["spread"] > _WIDE]
    detail = (
        "the spread of the "
        + expiry
        + " straddle is "
        + wide.map("{:.0%} of its mid".format).astype(str)
    )
    yield "check", "wide spread", detail[wide.index]
    distance = np.log(today["strike"] / today["forward"]).abs()
    is_far = distance > today["implied"] * np.sqrt(today["years"])
    yield "check", "far strike", "no strike of " + expiry[is_far] + " is near the forward"

    ends = today["series"].map({name: h.dates[-1] for name, h in histories.items() if len(h)})
    ends, date = ends.astype(today["date"].dtype).fillna(today["date"]), today["date"]
    lag = np.busday_count(ends.to_numpy().astype("M8[D]"), date.to_numpy().astype("M8[D]"))
    is_old, move = lag > _GRACE, np.log(today["spot"] / today["last_close"]).abs()
    has_moved = (lag > 0) & move.between(_LARGE_MOVE * today["forecast"], SPLIT)
    detail = "its prices lack the last day's move of {:.1%}"
    yield "check", "unseen move", move[has_moved].map(detail.format).astype(str)
    yield (
        "stale",
        "stale prices",
        ends[is_old].dt.strftime("its prices end on %Y-%m-%d").astype(str),
    )
    detail = f"its quotes end before the others', which run to {date.max():%Y-%m-%d}"
    yield "stale", "stale quotes", pd.Series(detail, today.index[date < date.max()])


def _last_closes(listings: pd.DataFrame, panel: Panel | None) -> Floats:
    """For each series' last day. Earlier closes may have been adjusted since."""
    if panel is None or panel.kind != "prices":
        return np.full(len(listings), np.nan)
    closes = panel.main.iloc[-RECORD_DAYS:].ffill().iloc[-1]
    return closes.reindex(listings["series"]).where(listings["is_today"].to_numpy()).to_numpy()
