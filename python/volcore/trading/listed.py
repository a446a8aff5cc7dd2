"""Each day's straddle, picked from a chain and followed until it can be closed."""

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.data.reading import Finding
from volcore.errors import InputError
from volcore.trading.adjustments import check_scale, check_splits
from volcore.trading.black import DAYS_PER_YEAR, implied_by_pair, straddle_price
from volcore.trading.pairs import (
    ambiguity,
    at_the_money,
    bounces,
    checked_pairs,
    misquote_findings,
    parity_forwards,
)
from volcore.trading.plan import Plan
from volcore.trading.quotes import Quotes
from volcore.trading.straddles import (
    LONG_WEEKEND,
    Status,
    Straddles,
    before_holes,
    settlement_rows,
    trade_days,
)

_CONTRACT = ["expiry", "contract"]


class _Shelf:
    """The listings' pairs. Each is made when first asked for, since most never are."""

    def __init__(self, quotes: Quotes, spot: Floats, raw: bool) -> None:
        self.quotes, self._spot, self._raw = quotes, spot[quotes.listings["day"]], raw
        self._is_made = np.zeros(len(quotes.listings), bool)
        self._made: list[pd.DataFrame] = []

    def new_pairs(self, wanted: Flags) -> pd.DataFrame:
        pairs = checked_pairs(self.quotes, wanted & ~self._is_made, self._spot, self._raw)
        pairs["bounce"] = bounces(pairs)
        self._is_made |= wanted
        self._made.append(pairs)
        return pairs

    def want(self, trades: pd.DataFrame, until: Integers) -> None:
        """Make the pairs of each trade's expiry, from its day through its row `until`."""
        wanted = trades[["day", "expiry"]].assign(until=until)
        latest = pd.merge_asof(self.quotes.listings, wanted, on="day", by="expiry")
        self.new_pairs((latest["day"] <= latest["until"]).to_numpy())

    def of_contracts(self, trades: pd.DataFrame) -> pd.DataFrame:
        """The pairs so far of the trades' contracts, by day."""
        listings = self.quotes.listings
        terms = listings["expiry"].factorize()[0] << 44
        wanted = terms[trades.index] | trades["contract"].to_numpy()
        pairs = pd.concat(
            made[(terms[made["listing"].to_numpy()] | made["contract"]).isin(wanted)]
            for made in self._made
        )
        return pairs.join(listings[["day", "expiry"]], on="listing").sort_values("day")


def listed_straddles(
    quotes: Quotes, prices: pd.Series | None, adjusted: Dates, plan: Plan, raw: bool = False
) -> tuple[Straddles, list[Finding]]:
    """`prices` is the underlying for days on which the chain lacks it.

    Trades held into an `adjusted` date are skipped. The findings are the misquotes that would have
    been traded or marked.
    """
    dates, own_spot = quotes.dates, quotes.by_day(np.fmax, "underlying")
    spot = own_spot
    if prices is not None:
        spot = np.where(np.isnan(spot), prices.reindex(pd.DatetimeIndex(dates)), spot)
    if np.isnan(spot).all():
        raise InputError(
            "The chain has no price for the underlying. Give a price file that covers its dates, "
            "as in: volcore backtest prices.csv --options chain.csv"
        )
    shelf, rows = _Shelf(quotes, spot, raw), np.arange(len(dates))
    picks, passed_over = _pick(shelf, spot, plan)
    opened = picks.set_index("day").reindex(rows)
    strike, call, put = (opened[name].to_numpy(float) for name in ("strike", "call", "put"))
    check_scale(
        dates, opened["underlying"].to_numpy(), strike, strike + call - put, np.isnan(own_spot)
    )
    check_splits(quotes, spot, adjusted)

    expiry, last_day = (opened[c].to_numpy().astype("M8[D]") for c in ("expiry", "last_day"))
    is_opened, due = ~np.isnan(strike), np.minimum(rows + plan.rows, len(dates))
    final, is_true = settlement_rows(dates, last_day)
    is_true &= ~np.isnan(spot[np.minimum(final, rows[-1])])
    # On its last day a contract settles, unless the underlying has no close then.
    last_quote = np.searchsorted(dates, last_day, side="right") - 1
    last_quote -= is_true & (dates[last_quote] == last_day)
    pairs, by_quote = _exits(shelf, picks, due, last_quote)
    settled = is_opened & (by_quote < 0) & (final < len(dates))
    ends = np.where(by_quote < 0, final, by_quote)
    held = np.where(is_opened, ends - rows, 1)

    days = trade_days(is_opened, held).join(picks.set_index("day")[_CONTRACT], on="opened")
    days = days.merge(pairs, "left", [*_CONTRACT, "day"])
    is_wrong = days["is_misquoted"].eq(True)
    findings = misquote_findings(pd.concat([passed_over, days[is_wrong]]), quotes)
    for row in days[days["is_ambiguous"].eq(True)][:1].to_dict("records"):
        raise InputError(ambiguity(dates[row["day"]], row["strike"], row["expiry"]))
    at = days["opened"].to_numpy()
    settles = settled[at] & (days["day"] == ends[at]).to_numpy()
    days.loc[is_wrong | settles, ["call", "put", "spread", "underlying", "bounce"]] = np.nan
    years = (last_day[at] - dates[days["day"]]) / np.timedelta64(DAYS_PER_YEAR, "D")
    marks = _marks(days, spot, strike[at], np.where(settles, 0, years), plan.rate)

    # A price with no bid and ask pays the last relative spread seen.
    last = days.assign(price=marks["price"]).drop_duplicates("opened", keep="last")
    last = last.set_index("opened").reindex(rows)
    usual = (opened["spread"] / (call + put)).ffill().fillna(0)
    is_unquoted = opened["spread"].isna() | (last["spread"].isna() & ~settled)
    reasons = {
        Status.NO_STRADDLE: ~is_opened,
        Status.OPEN: ends == len(dates),
        Status.SETTLED: settled & ((due < final) | ~is_true),
        Status.LATE: ~settled & ((ends > due) | before_holes(dates)[ends - 1]),
        Status.UNQUOTED: (is_unquoted & (usual > 0)).to_numpy(),
    }
    contract = opened.groupby(_CONTRACT).ngroup().to_numpy()
    straddles = Straddles(
        dates=dates,
        expiry=expiry,
        last_day=last_day,
        strike=strike,
        spot=spot,
        entry_spread=opened["spread"].fillna(usual * (call + put)).to_numpy(),
        exit_spread=last["spread"].fillna(usual * last["price"]).to_numpy(),
        held=held,
        settled=settled,
        kept=np.append(contract, np.nan)[ends] == contract,
        status=np.select(list(reasons.values()), list(reasons), Status.OK).astype(object),
        marks=marks,
        rate=plan.rate,
    )
    return straddles.skipping(adjusted), findings


def _pick(shelf: _Shelf, spot: Floats, plan: Plan) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each day's pair, from its best expiry that has one; and the misquotes passed over."""
    listings = shelf.quotes.listings
    day, rank = listings["day"].to_numpy(), _expiry_ranks(shelf.quotes, plan)
    growth = np.exp(plan.rate * listings["years"].to_numpy())
    searching, found, passed_over = ~np.isnan(spot), [], []
    for among in (rank == 1, rank > 1):  # most days need only their first choice
        pairs = shelf.new_pairs(among & searching[day])
        centre = pairs["underlying"].to_numpy()
        if plan.strike_at == "forward":
            centre = parity_forwards(pairs, growth)[pairs["listing"].to_numpy()]
        best, wrong = at_the_money(pairs, centre)
        found.append(best.join(listings.assign(rank=rank)))
        passed_over.append(wrong)
        searching[found[-1]["day"]] = False
    picks, wrong = pd.concat(found), pd.concat(passed_over)
    if picks.empty:
        doubt = f" {len(wrong):,} pairs are misquoted; --raw takes them." if len(wrong) else ""
        raise InputError(
            "No day of the chain has a call and a put of one strike that both have a price and "
            f"expire on a later day.{doubt}"
        )
    return picks.sort_values(["day", "rank"]).drop_duplicates("day"), wrong


def _expiry_ranks(quotes: Quotes, plan: Plan) -> Floats:
    """Each listing's place in its day's order of preference, from 1. NaN if it is not traded.

    The study takes the nearest expiry after this month. A day that lists none takes its latest.
    """
    listings, dates = quotes.listings, quotes.dates
    day, last_day = listings["day"].to_numpy(), listings["last_day"].to_numpy().astype("M8[D]")
    left = last_day - dates[day]
    next_date = np.append(dates[1:], dates[-1] + 1)[day]
    has_a_session = (last_day >= next_date) | (left > LONG_WEEKEND)
    life = pd.Series(left.astype(float)).where(has_a_session)
    if plan.days is not None:
        order = (life - plan.days).abs()
    else:
        month = dates[day].astype("datetime64[M]")
        is_later = life.notna() & (listings["expiry"].to_numpy().astype("datetime64[M]") > month)
        order = life.where(is_later, -life.mask(is_later.groupby(day).transform("any")))
    return order.groupby(day).rank("first").to_numpy()


def _exits(
    shelf: _Shelf, picks: pd.DataFrame, due: Integers, latest: Integers
) -> tuple[pd.DataFrame, Integers]:
    """The traded contracts' pairs, and the first row from `due` through `latest` with a sound one.

    That row is −1 where there is none.
    """
    exits = np.full(len(due), -1)
    waiting = picks
    for until in (np.minimum(due, latest), latest):  # nearly every trade closes when it is due
        shelf.want(waiting, until[waiting["day"]])
        pairs = shelf.of_contracts(picks)
        trades = waiting[_CONTRACT].assign(opened=waiting["day"], due=due[waiting["day"]])
        sound = pairs.loc[~pairs["is_misquoted"], [*_CONTRACT, "day"]]
        first = pd.merge_asof(
            trades, sound, left_on="due", right_on="day", by=_CONTRACT, direction="forward"
        )
        first = first[first["day"] <= until[first["opened"]]]
        exits[first["opened"]] = first["day"]
        waiting = picks[(exits < 0)[picks["day"]] & (due < latest)[picks["day"]]]
        if waiting.empty:
            break
    return pairs, exits


def _marks(
    days: pd.DataFrame, spot: Floats, strike: Floats, years: Floats, rate: float
) -> pd.DataFrame:
    """A day without a quote is priced at the last implied volatility and the last rate of carry.

    With no `years` left, that is the intrinsic value.
    """
    call, put, growth = days["call"].to_numpy(), days["put"].to_numpy(), np.exp(rate * years)
    forward, implied = implied_by_pair(call, put, strike, years, growth)
    own = days["underlying"].fillna(pd.Series(spot).ffill()[days["day"]].set_axis(days.index))
    with np.errstate(divide="ignore", invalid="ignore"):
        known = pd.DataFrame({"carry": np.log(forward / own) / years, "implied": implied})
    known = known.replace([np.inf, -np.inf], np.nan).groupby(days["opened"]).ffill().fillna(0)
    is_quoted, implied = ~np.isnan(call), known["implied"].to_numpy()
    forward = np.where(is_quoted, forward, own * np.exp(known["carry"] * years))
    price = np.where(
        is_quoted, call + put, straddle_price(implied, forward, strike, years) / growth
    )
    return days[["opened", "day"]].assign(
        price=price,
        spot=own,
        forward=forward,
        bounce=days["bounce"].fillna(0),
        implied=implied,
        is_quoted=is_quoted | (years == 0),
    )
