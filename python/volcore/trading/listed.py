"""The study's daily straddle, picked from a chain and followed until it can be closed."""

import numpy as np
import pandas as pd

from volcore.arrays import Dates, Flags, Floats, Integers
from volcore.errors import InputError
from volcore.trading.black import DAYS_PER_YEAR, implied_volatility, parity_forward
from volcore.trading.quotes import Quotes
from volcore.trading.straddles import Status, Straddles, before_holes, hedge_gain

_NEAR = 0.01  # most days have a straddle this close to the money, and the rest are searched in full
SPLIT = np.log(1.4)  # just under the smallest usual split, three for two
_DIVIDENDS = 0.03  # more than interest can lift a near forward above the spot
_BORROWING = 0.05  # more than dividends and borrowing fees keep it below the spot for long
_LASTING = 20  # days over which a gap between forward and spot is no mere bad quote


def listed_straddles(quotes: Quotes, prices: pd.Series | None, adjusted: Dates) -> Straddles:
    """`prices` is the underlying for days on which the chain lacks it.

    Trades held into an `adjusted` date are skipped.
    """
    dates = quotes.dates
    own_spot = quotes.by_day(np.fmax, quotes["underlying"])
    spot = own_spot
    if prices is not None:
        spot = np.where(np.isnan(spot), prices.reindex(pd.DatetimeIndex(dates)), spot)
    if np.isnan(spot).all():
        raise InputError(
            "The chain has no price for the underlying. Give a price file that covers its dates, "
            "as in: volcore backtest prices.csv --options chain.csv"
        )
    opened = _pick(quotes, spot)
    strike, call, put = (opened[name].to_numpy() for name in ("strike", "call", "put"))
    forward = parity_forward(call, put, strike)
    _check_scale(dates, opened["underlying"].to_numpy(), strike, forward, np.isnan(own_spot))
    _check_splits(quotes, spot, adjusted)

    expiry = opened["expiry"].to_numpy().astype("datetime64[D]")
    last_day = _last_trading_day(expiry, dates)
    years = (last_day - dates) / np.timedelta64(DAYS_PER_YEAR, "D")
    implied = implied_volatility(call, forward, strike, years).value
    closed = _close(quotes, opened, last_day, spot)
    entry, exit_, held = call + put, closed["price"].to_numpy(), closed["held"].to_numpy()

    # A price with no bid and ask pays the last relative spread seen.
    usual = (opened["spread"] / entry).ffill().fillna(0).to_numpy()
    unquoted = (opened["spread"].isna() | closed["spread"].isna()).to_numpy()
    reasons = {
        Status.NO_STRADDLE: np.isnan(entry),
        Status.OPEN: np.isnan(exit_),
        Status.SETTLED: closed["settled"].to_numpy(),
        Status.LATE: (held > 1) | before_holes(dates),
        Status.UNQUOTED: unquoted & (usual > 0),
    }
    contract = opened["contract"]
    spot_return = (closed["underlying"] / opened["underlying"] - 1).to_numpy()
    return Straddles(
        dates=dates,
        expiry=expiry,
        strike=strike,
        years=years,
        spot=spot,
        implied=implied,
        entry=entry,
        entry_spread=np.where(opened["spread"].isna(), usual * entry, opened["spread"]),
        exit=exit_,
        exit_spread=np.where(closed["spread"].isna(), usual * exit_, closed["spread"]),
        held=held,
        hedge=hedge_gain(implied, forward, strike, years, spot_return),
        kept=(contract == contract.shift(-1)).to_numpy(bool, na_value=False),
        status=np.select(list(reasons.values()), list(reasons), Status.OK).astype(object),
    ).skipping(adjusted)


def _pick(quotes: Quotes, spot: Floats) -> pd.DataFrame:
    """By day: the nearest expiry after this month, the plainest root, the nearest strike."""
    dates, day = quotes.dates, quotes.day
    next_month = dates.astype("datetime64[M]") + np.timedelta64(1, "M")
    eligible = quotes.expiry >= next_month.astype("datetime64[D]").astype(np.int64)[day]
    nearest = np.full(len(dates), np.iinfo(np.int64).max)
    np.minimum.at(nearest, day, np.where(eligible, quotes.expiry, nearest[0]))
    rows = np.flatnonzero(quotes.expiry == nearest[day])
    rows = rows[np.abs(quotes["strike"][rows] / spot[day[rows]] - 1) < 3 * _NEAR]
    picks = _best(quotes, rows, spot)
    picks = picks[(picks["distance"] < _NEAR) & (picks["root"] == 0)]

    searching = ~np.isnan(spot)
    searching[picks.index] = False
    for reach in (0, np.inf):  # first that expiry, then all the later ones
        if searching.any():
            rows = np.flatnonzero(searching[day] & eligible)
            rows = rows[quotes.expiry[rows] <= nearest[day[rows]] + reach]
            picks = pd.concat([picks, _best(quotes, rows, spot)])
            searching[picks.index] = False
    if picks.empty:
        raise InputError(
            "No day of the chain has a call and a put of one strike that both have a price and "
            "expire after that month."
        )
    return picks.astype({"contract": "Int64"}).reindex(range(len(dates)))


def _best(quotes: Quotes, rows: Integers, spot: Floats) -> pd.DataFrame:
    pairs = _with_underlying(quotes.pairs(rows), spot)
    last_day = _last_trading_day(pairs["expiry"].to_numpy().astype("datetime64[D]"), quotes.dates)
    sound = pairs["has_bids"] & (pairs["put"] < pairs["strike"])  # else there is no parity forward
    pairs = pairs[sound & (last_day > quotes.dates[pairs["day"]])]
    pairs = pairs.assign(distance=(pairs["strike"] / pairs["underlying"] - 1).abs().round(6))
    ranked = pairs.sort_values(["day", "expiry", "root", "distance", "strike"])
    return ranked.drop_duplicates("day").set_index("day")


def _close(quotes: Quotes, opened: pd.DataFrame, last_day: Dates, spot: Floats) -> pd.DataFrame:
    """By day of opening: the contract's next quote, or else its value at expiry, or else NaN."""
    count = len(opened)
    trades = opened[["contract"]].dropna().astype(np.int64).rename_axis("opened").reset_index()
    day, strike = quotes.day, quotes["strike"]

    # Nearly every trade closes on the next day, so those rows are looked at first.
    yesterday = opened[["expiry", "strike"]].shift()
    rows = np.flatnonzero(quotes.expiry == yesterday["expiry"].to_numpy()[day])
    rows = rows[np.isclose(strike[rows], yesterday["strike"].to_numpy()[day[rows]], atol=0)]
    exits = trades.assign(day=trades["opened"] + 1).merge(quotes.pairs(rows))
    waiting = trades[~trades["opened"].isin(exits["opened"]) & (trades["opened"] < count - 1)]
    if len(waiting):
        terms = opened.loc[waiting["opened"]]
        rows = np.flatnonzero(np.isin(quotes.expiry, terms["expiry"].to_numpy(np.int64)))
        rows = rows[np.isin(np.float32(strike[rows]), terms["strike"].to_numpy(np.float32))]
        later = pd.merge_asof(
            waiting,
            quotes.pairs(rows).sort_values("day"),
            left_on="opened",
            right_on="day",
            by="contract",
            direction="forward",
            allow_exact_matches=False,
        )
        exits = pd.concat([exits, later.dropna(subset="day").astype({"day": np.int64})])
    exits = exits[quotes.dates[exits["day"]] <= last_day[exits["opened"]]]
    exits = _with_underlying(exits, spot).set_index("opened").reindex(range(count))

    # Expiry counts as known once its day has come. On a holiday the close before it settles.
    known = np.searchsorted(quotes.dates, last_day)
    before = np.searchsorted(quotes.dates, last_day, side="right") - 1
    latest_spot = pd.Series(spot).ffill().to_numpy()
    final = latest_spot[np.maximum(before, np.minimum(np.arange(count) + 1, count - 1))]
    settled = exits["day"].isna().to_numpy() & (known < count)
    return pd.DataFrame(
        {
            "price": np.where(settled, abs(final - opened["strike"]), exits["call"] + exits["put"]),
            "spread": np.where(settled, 0, exits["spread"]),
            "underlying": np.where(settled, final, exits["underlying"]),
            "held": exits["day"].fillna(pd.Series(known)).astype(np.int64) - np.arange(count),
            "settled": settled,
        }
    )


def _with_underlying(pairs: pd.DataFrame, spot: Floats) -> pd.DataFrame:
    own = pairs["underlying"].to_numpy()
    return pairs.assign(underlying=np.where(np.isnan(own), spot[pairs["day"]], own))


def _last_trading_day(expiry: Dates, dates: Dates) -> Dates:
    """Friday for a Saturday expiry, unless the market has its weekends open."""
    if np.is_busday(dates).mean() < 0.8:  # more than the odd special session
        return expiry
    return np.busday_offset(expiry, 0, roll="backward")


def _check_scale(
    dates: Dates, spot: Floats, strike: Floats, forward: Floats, from_prices: Flags
) -> None:
    """Refuse an underlying that is adjusted while the strikes are not."""
    quoted = np.flatnonzero(~np.isnan(strike))
    basis = pd.Series(np.log(np.maximum(forward[quoted] / spot[quoted], 1e-9)))
    lasting = basis.rolling(min(_LASTING, len(basis)), center=True).median().to_numpy()
    given = from_prices[quoted]
    wrong = (np.abs(lasting) > SPLIT) | ((lasting > _DIVIDENDS) & given)
    if given.any() and basis[given].median() < -_BORROWING:
        wrong |= given & (basis.to_numpy() < -_BORROWING)
    if wrong.any():
        row = quoted[wrong.argmax()]
        raise InputError(
            f"On {dates[row]} the underlying is {spot[row]:.6g}, but the nearest strike is "
            f"{strike[row]:.6g} and its options imply {forward[row]:.6g}. The underlying looks "
            "like another security, or adjusted for splits or dividends, which strikes are not. "
            "Give it as it traded: in the chain, or from a price file's unadjusted column with "
            "--column."
        )


def _check_splits(quotes: Quotes, spot: Floats, adjusted: Dates) -> None:
    """In a crash the listed strikes stay. In a split they jump with the underlying."""
    rows = np.flatnonzero(~np.isnan(spot))
    jumps = np.diff(np.log(spot[rows]))
    declared = np.diff(np.searchsorted(np.sort(adjusted), quotes.dates[rows], side="right")) > 0
    suspect = (np.abs(jumps) > SPLIT) & ~declared
    if not suspect.any():
        return
    ends = [quotes.by_day(reduce, quotes["strike"])[rows] for reduce in (np.fmin, np.fmax)]
    splits = suspect & (np.diff(np.log(ends)) * np.sign(jumps) > SPLIT).all(axis=0)
    if splits.any():
        listed = ",".join(map(str, quotes.dates[rows[1:][splits]]))
        raise InputError(
            f"The underlying and the strikes jump together on {listed}, as in a split, so a "
            f"contract cannot be followed across. Pass --skip-dates {listed}"
        )
