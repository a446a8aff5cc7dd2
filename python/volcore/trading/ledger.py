"""What positions in the straddles earn and cost, in money, one trade at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats, Integers
from volcore.data.readers.cadence import weekdays
from volcore.trading.fills import Broker, is_busy
from volcore.trading.straddles import Status, Straddles
from volcore.trading.terms import Terms

GAINS = ("option", "hedge", "interest")
CHARGES = ("drift", "cost")
_WEEK = 7


@dataclass(frozen=True)
class Orders:
    """A strategy's wishes (±1, or 0 for none) on each of the last rows of the market.

    `chosen_on` is the row on which the model that made each was chosen.
    """

    positions: Floats
    chosen_on: Integers


@dataclass(frozen=True)
class Book:
    """Prices positions. The last axis of `positions` and of `origins` runs over consecutive days.

    Modelled prices drift, and by weekday. So there each day of a trade loses that weekday's mean
    long return in the `train` days that end `validation` days before its model is chosen.
    """

    straddles: Straddles
    terms: Terms
    train: int
    validation: int

    def known_net(self, positions: Floats, origins: Integers) -> Floats:
        """Each position's net payoff if it has closed by the day after the last origin, else 0."""
        today = origins[..., -1:] + 1
        rows = np.minimum(origins + self.terms.delay, today)
        fills = self._broker.fills(positions * (rows < today), rows)
        drift = (self._days_held[rows] * self._drifts(today)).sum(axis=-1) * self._broker.sizes[
            rows
        ]
        net = fills.units * (self._gains[rows] - drift) - fills.entry_cost - fills.exit_cost
        net -= np.abs(fills.units) * self._rehedging[rows]
        return np.where(rows + self.straddles.held[rows] <= today, net, 0)

    def daily(self, orders: Orders) -> Floats:
        """The net amount on each row of the market."""
        marks = self.marks(orders)
        return np.bincount(marks["day"], marks["net"], len(self.straddles)).astype(float)

    def marks(self, orders: Orders) -> pd.DataFrame:
        """The straddles' `steps` that the orders hold, with `units`, and the amounts in money.

        The cost of opening falls on a trade's first step. `shock` is what a jump would have gained.
        """
        straddles, terms = self.straddles, self.terms
        positions, chosen_on = self._on_all_rows(orders)
        fills = self._broker.fills(positions, np.arange(len(straddles)))
        steps = straddles.steps[fills.units[straddles.steps["opened"]] != 0]
        opened, day = steps["opened"].to_numpy(), steps["day"].to_numpy()
        units, is_first = fills.units[opened], day == opened + 1
        is_last = day == opened + straddles.held[opened]
        drift = self._drifts(chosen_on[opened])[np.arange(len(day)), self._weekdays[day - 1]]
        amounts = {
            "option": units * steps["option"].to_numpy(),
            "hedge": units * steps["hedge"].to_numpy() * terms.hedge,
            "interest": units * steps["interest"].to_numpy(),
            "drift": units * self._broker.sizes[opened] * drift,
            "cost": is_first * fills.entry_cost[opened]
            + is_last * fills.exit_cost[opened]
            + np.abs(units) * steps["rehedged"].to_numpy() * terms.hedge_cost,
        }
        gains, charges = (np.sum([amounts[n] for n in names], axis=0) for names in (GAINS, CHARGES))
        amounts["net"] = gains - charges
        turnover = is_first * fills.entry_turnover[opened] + is_last * fills.exit_turnover[opened]
        return steps.assign(
            units=units,
            turnover=turnover,
            shock=units * straddles.shock[opened],
            **{name: amount + 0.0 for name, amount in amounts.items()},  # no negative zeros
        )

    def ledger(self, marks: pd.DataFrame) -> pd.DataFrame:
        """`marks` for a reader. `delta` is the position's, in units of the underlying."""
        straddles, opened = self.straddles, marks["opened"].to_numpy()
        columns = {
            "date": straddles.dates[marks["day"]],
            "opened": straddles.dates[opened],
            "expiry": straddles.expiry[opened],
            "strike": straddles.strike[opened],
            **{name: marks[name] for name in ("units", "price", "spot", "forward", "implied")},
            "delta": marks["units"] * marks["delta"],
            **{name: marks[name] for name in self._parts(always=("option", "hedge"))},
            "equity": (self.terms.capital or 0) + marks["net"].cumsum(),
            "status": np.where(marks["is_quoted"], Status.OK.value, Status.MODELLED.value),
        }
        return pd.DataFrame(columns).reset_index(drop=True)

    def trades(self, orders: Orders, marks: pd.DataFrame, reasons: np.ndarray) -> pd.DataFrame:
        """A row a day from the first trade on. `reasons` says why an order is for no position.

        An open trade has the amounts of its marks so far, or none on the day that it opens.
        """
        straddles, last = self.straddles, len(self.straddles) - 1
        positions, _ = self._on_all_rows(orders)
        rows = np.arange(last + 1 - len(reasons) + self.terms.delay, last + 1)
        wanted, held = positions[rows], straddles.held[rows]
        units = self._broker.fills(wanted, rows).units
        status = np.select(
            [~straddles.tradable[rows], is_busy(units != 0, held), wanted == 0],
            [straddles.status[rows], Status.BUSY.value, reasons[: len(rows)]],
            straddles.status[rows],
        )
        closed = straddles.closed[rows] & (units != 0)
        exit_dates = np.minimum(
            straddles.dates[(rows + held).clip(max=last)], straddles.last_day[rows]
        )
        parts = [*self._parts(always=()), "turnover"]
        money = marks.groupby("opened")[parts].sum().reindex(rows, fill_value=0.0)
        money[(rows == last) & (units != 0)] = np.nan
        trades = {
            "date": straddles.dates[rows],
            "exit_date": np.where(closed, exit_dates, np.datetime64("NaT", "D")),
            "expiry": straddles.expiry[rows],
            "strike": straddles.strike[rows],
            "position": np.sign(units).astype(np.int64),
            "entry": straddles.entry[rows],
            "exit": np.where(closed, straddles.exit[rows], np.nan),
            **{name.replace("option", "gross"): money[name].to_numpy() for name in parts},
            "status": status.astype(str),
        }
        return pd.DataFrame(trades)

    def describe(self) -> dict[str, Any]:
        """The prices, and what the long straddle returned before costs over all their days."""
        straddles, terms = self.straddles, self.terms
        long = pd.Series(straddles.returns).dropna()
        spreads = pd.Series(2 * straddles.entry_spread / straddles.entry)
        quoted = spreads[spreads > 0]
        is_free = (quoted.empty or not terms.spread) and not (terms.cost or terms.commission)
        return {
            "modelled": straddles.modelled,
            "before_costs": is_free and not terms.hedge_cost,
            "median_spread": None if quoted.empty else quoted.median(),
            "long_straddle": {"days": len(long), "mean": long.mean(), "sd": long.std()},
        }

    def _parts(self, always: tuple[str, ...]) -> list[str]:
        applies = {
            "hedge": self.terms.hedge,
            "interest": self.straddles.rate,
            "drift": self.straddles.modelled,
        }
        return [n for n in (*GAINS, *CHARGES, "net") if n in always or applies.get(n, True)]

    def _on_all_rows(self, orders: Orders) -> tuple[Floats, Integers]:
        """Each order on the row of its trade."""
        count = len(self.straddles)
        padding = (count - len(orders.positions) + self.terms.delay, 0)
        return np.pad(orders.positions, padding)[:count], np.pad(orders.chosen_on, padding)[:count]

    @cached_property
    def _broker(self) -> Broker:
        return Broker(self.straddles, self.terms)

    @cached_property
    def _step_gains(self) -> Floats:
        steps = self.straddles.steps
        return (steps["option"] + self.terms.hedge * steps["hedge"] + steps["interest"]).to_numpy()

    @cached_property
    def _gains(self) -> Floats:
        return self.straddles.total(self._step_gains)

    @cached_property
    def _rehedging(self) -> Floats:
        return self.terms.hedge_cost * self.straddles.total(self.straddles.steps["rehedged"])

    @cached_property
    def _weekdays(self) -> Integers:
        return weekdays(self.straddles.dates.view(np.int64))

    @cached_property
    def _days_held(self) -> Floats:
        """Day of opening × weekday on which a step begins."""
        begins = self._weekdays[self.straddles.steps["day"] - 1]
        return np.column_stack([self.straddles.total(begins == day) for day in range(_WEEK)])

    def _drifts(self, today: Integers) -> Floats:
        """With a last axis of weekdays."""
        return self._mean_returns[(today - self.validation).clip(0)]

    @cached_property
    def _mean_returns(self) -> Floats:
        """Row × weekday: the mean long return of the steps that ended in its last `train` rows."""
        straddles = self.straddles
        totals, counts = np.zeros((2, len(straddles), _WEEK))
        if straddles.modelled:
            opened, day = (straddles.steps[name].to_numpy() for name in ("opened", "day"))
            cells, counted = (day, self._weekdays[day - 1]), straddles.tradable[opened]
            np.add.at(totals, cells, counted * self._step_gains / self._broker.sizes[opened])
            np.add.at(counts, cells, counted)
        recent = [pd.DataFrame(each).rolling(self.train, 1).sum() for each in (totals, counts)]
        return (recent[0] / recent[1].clip(lower=1)).to_numpy()


def count_entries(trades: pd.DataFrame) -> pd.DataFrame:
    """By strategy: entries = closed + estimated + open, and the days that were skipped."""
    outcome = trades["status"].str.partition(":")[0].replace([Status.OK, Status.MODELLED], "closed")
    counts = pd.crosstab(trades["strategy"], outcome)
    counts = counts.reindex(columns=["closed", "estimated", "open", "skipped"], fill_value=0)
    return counts.assign(entries=counts.sum(axis=1) - counts["skipped"])
