"""What positions in the daily straddle earn and cost, as fractions of a fixed stake."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats, Integers
from volcore.errors import InputError, require_days
from volcore.trading.market import Market
from volcore.trading.signals import calls_from, positions_from
from volcore.trading.straddles import Status, Straddles


@dataclass(frozen=True)
class Terms:
    """`cost` is a fraction of the premium each way, on top of the quoted spread."""

    cost: float = 0.0
    round_trip: bool = False  # close and reopen daily, even in the same contract
    delay: int = 0  # days from a signal to its trade
    hedge: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.cost < 1:
            raise InputError(
                f"The cost is a fraction of the premium, such as 0.006, and cannot be {self.cost}."
            )
        require_days("delay", self.delay)
        if self.delay < 0:
            raise InputError(f"The delay cannot be negative: {self.delay}.")


@dataclass(frozen=True)
class Account:
    """The parts of each day's result. All are 0 on a day without a closed trade."""

    gross: Floats
    hedge: Floats
    drift: Floats
    spread: Floats
    turnover: Floats  # premium bought and sold

    def net(self, cost: float) -> Floats:
        return self.gross + self.hedge - self.drift - self.spread - cost * self.turnover


@dataclass(frozen=True)
class Book:
    """Prices positions. The last axis of `positions` and of `origins` runs over consecutive days.

    Modelled prices drift, so there the mean long return of the training span is taken off every
    trade. That span is the `train` days that end `validation` days before a choice is made.
    """

    straddles: Straddles
    terms: Terms
    train: int
    validation: int

    def known_net(self, positions: Floats, origins: Integers) -> Floats:
        """Each position's net payoff as far as it is known on the day after the last origin."""
        today = origins[..., -1:] + 1
        rows = np.minimum(origins + self.terms.delay, today)
        known = rows + self.straddles.held[rows] <= today
        account = self._account(positions * (rows < today), rows, known & (rows < today), today)
        return account.net(self.terms.cost)

    def trades(self, forecasts: pd.DataFrame, market: Market, chosen_on: Integers) -> pd.DataFrame:
        """The ledgers of a forecast table's models, which each have a row for the last days."""
        origins, ledgers = np.arange(len(self.straddles))[-len(chosen_on) :], {}
        for model, rows in forecasts.groupby("model", observed=True, sort=False):
            positions = positions_from(calls_from(rows, market))[origins]
            ledger = ledgers[model] = self.ledger(positions, origins, chosen_on).set_index("date")
            in_sample = (rows["status"] == "in-sample").to_numpy()[: len(ledger)]
            ledger.loc[in_sample, "status"] = Status.IN_SAMPLE.value
        return pd.concat(ledgers, names=["strategy"]).reset_index()

    def ledger(self, positions: Floats, origins: Integers, chosen_on: Integers) -> pd.DataFrame:
        """A row a day from the first trade on. `chosen_on` is each origin's day of choice."""
        straddles, terms = self.straddles, self.terms
        count = len(origins) - terms.delay
        rows, positions = origins[terms.delay :], positions[:count]
        account = self._account(positions, rows, np.ones(count, bool), chosen_on[:count])
        status = straddles.status[rows]
        if terms.hedge:
            unhedged = straddles.closed[rows] & np.isnan(straddles.hedge[rows])
            status = np.where(unhedged, Status.UNHEDGED.value, status)
        skipped = np.isin(status, [Status.NO_STRADDLE, Status.ADJUSTED])
        status = np.where(~skipped & (positions == 0), Status.NO_FORECAST.value, status)
        closed = straddles.closed[rows] & (positions != 0)
        exit_rows = np.where(closed, rows + straddles.held[rows], 0)
        money = {"gross": account.gross}
        if terms.hedge:
            money["hedge"] = account.hedge
        if straddles.modelled:
            money["drift"] = account.drift
        money |= {
            "cost": account.spread + terms.cost * account.turnover,
            "net": account.net(terms.cost),
            "turnover": account.turnover,
        }
        is_open = status == Status.OPEN
        return pd.DataFrame(
            {
                "date": straddles.dates[rows],
                "exit_date": np.where(
                    closed, straddles.dates[exit_rows], np.datetime64("NaT", "D")
                ),
                "expiry": straddles.expiry[rows],
                "strike": straddles.strike[rows],
                "position": np.where(skipped, 0, positions).astype(np.int64),
                "entry": straddles.entry[rows],
                "exit": straddles.exit[rows],
                **{name: np.where(is_open, np.nan, part + 0.0) for name, part in money.items()},
                "status": status.astype(str),
            }
        )

    def describe(self) -> dict[str, Any]:
        """The prices, and what the long straddle returned before costs over all their days."""
        straddles = self.straddles
        long = pd.Series(straddles.returns).dropna()
        spreads = pd.Series(2 * straddles.entry_spread / straddles.entry)
        quoted = spreads[spreads > 0]
        return {
            "modelled": straddles.modelled,
            "before_costs": quoted.empty and not self.terms.cost,
            "median_spread": None if quoted.empty else quoted.median(),
            "long_straddle": {"days": len(long), "mean": long.mean(), "sd": long.std()},
        }

    def _account(self, positions: Floats, rows: Integers, known: Flags, today: Integers) -> Account:
        straddles = self.straddles
        closed = straddles.closed[rows] & known
        entry = straddles.entry[rows]
        units = np.nan_to_num(positions / entry)

        # What one day would sell and the next buy back is neither sold nor bought.
        kept = straddles.kept[rows[..., :-1]] & (not self.terms.round_trip)
        kept = kept & (units[..., :-1] * units[..., 1:] > 0)
        size = np.abs(units)
        carried = kept * np.minimum(size[..., :-1], size[..., 1:])
        opening, closing = size.copy(), size
        opening[..., 1:] -= carried
        closing[..., :-1] -= carried

        def of_closed(values: Floats) -> Floats:
            return np.where(closed, np.nan_to_num(values), 0)

        sold = np.where(straddles.status == Status.SETTLED, 0, straddles.exit)
        return Account(
            gross=positions * of_closed(straddles.returns[rows]),
            hedge=positions * of_closed(self._hedge_returns()[rows]),
            drift=positions * of_closed(self._drift(today)),
            spread=opening * of_closed(straddles.entry_spread[rows])
            + closing * of_closed(straddles.exit_spread[rows]),
            turnover=opening * of_closed(entry) + closing * of_closed(sold[rows]),
        )

    def _hedge_returns(self) -> Floats:
        return self.terms.hedge * self.straddles.hedge / self.straddles.entry

    def _drift(self, today: Integers) -> Floats:
        if not self.straddles.modelled:
            return np.zeros(today.shape)
        long = pd.Series(self.straddles.returns + self._hedge_returns())
        means = long.rolling(self.train, min_periods=1).mean().to_numpy()
        return means[today - self.validation - 1]


def count_entries(trades: pd.DataFrame) -> pd.DataFrame:
    """By strategy: entries = closed + estimated + open, and the days that were skipped."""
    outcome = trades["status"].str.partition(":")[0].replace([Status.OK, Status.MODELLED], "closed")
    counts = pd.crosstab(trades["strategy"], outcome)
    counts = counts.reindex(columns=["closed", "estimated", "open", "skipped"], fill_value=0)
    return counts.assign(entries=counts.sum(axis=1) - counts["skipped"])
