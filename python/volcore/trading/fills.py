"""Which of the wanted trades are made, how large they are, and what getting in and out costs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.trading.straddles import Straddles
from volcore.trading.terms import Terms


@dataclass(frozen=True)
class Fills:
    """By day of opening: the straddles held, negative if sold, and what getting in and out took."""

    units: Floats
    entry_cost: Floats
    exit_cost: Floats
    entry_turnover: Floats  # premium bought or sold
    exit_turnover: Floats


@dataclass(frozen=True)
class Broker:
    straddles: Straddles
    terms: Terms

    def fills(self, positions: Floats, rows: Integers) -> Fills:
        """The last axis runs over consecutive `rows` of the straddles."""
        straddles, terms = self.straddles, self.terms
        rows = np.broadcast_to(rows, positions.shape)
        held, is_wanted = straddles.held[rows], (positions != 0) & straddles.tradable[rows]
        is_entered = is_wanted & ~is_busy(is_wanted, held)
        units = np.where(is_entered, positions * terms.staked / self.sizes[rows], 0)
        size, places = np.abs(units), np.arange(positions.shape[-1])

        # What one trade would sell and the next buy back is neither sold nor bought.
        latest = np.maximum.accumulate(np.where(is_entered, places, 0), axis=-1)
        previous = np.roll(latest, 1, axis=-1)
        before, units_before = (np.take_along_axis(each, previous, -1) for each in (rows, units))
        is_kept = straddles.kept[before] & (previous + straddles.held[before] == places)
        is_kept &= (units_before * units > 0) & (not terms.round_trip)
        taken_over = is_kept * np.minimum(np.abs(units_before), size)
        following = np.minimum(places + held, places[-1])
        handed_on = np.take_along_axis(taken_over, following, -1) * (places + held == following)
        opening, closing = size - taken_over, is_entered * (size - handed_on)

        entry, exit_, entry_cost, exit_cost, first_hedge, last_hedge = self._unit_prices
        rolled = terms.hedge_cost * np.abs(first_hedge[rows] - last_hedge[before])
        return Fills(
            units,
            opening * entry_cost[rows] + taken_over * rolled,
            closing * exit_cost[rows],
            opening * entry[rows],
            closing * exit_[rows],
        )

    @cached_property
    def _unit_prices(self) -> Floats:
        """For one straddle, at entry and at exit: the premium traded, the cost, and the hedge."""
        straddles, terms = self.straddles, self.terms
        is_sold = straddles.closed & ~straddles.settled
        premiums = np.array([straddles.entry, np.where(is_sold, straddles.exit, np.nan)])
        spreads = np.array([straddles.entry_spread, straddles.exit_spread])
        hedges = np.nan_to_num([straddles.first("hedged_before"), straddles.last("hedged_after")])
        costs = np.nan_to_num(terms.spread * spreads + terms.cost * premiums + terms.fee)
        return np.vstack([np.nan_to_num(premiums), costs + terms.hedge_cost * abs(hedges), hedges])

    @cached_property
    def sizes(self) -> Floats:
        """What one straddle counts for against the stake."""
        sizes = self.straddles.entry if self.terms.size == "premium" else self.straddles.vega
        return np.where(sizes > 0, sizes, 1)


def is_busy(is_wanted: Flags, held: Integers) -> Flags:
    """Where an earlier trade is still open, if each wanted one is made when none is."""
    busy = np.zeros(is_wanted.shape, bool)
    is_long = (is_wanted & (held > 1)).reshape(-1, is_wanted.shape[-1]).any(axis=0)
    for day in np.flatnonzero(is_long):
        length = (held[..., day] * (is_wanted[..., day] & ~busy[..., day]))[..., None]
        later = busy[..., day + 1 : day + length.max()]
        later |= np.arange(1, later.shape[-1] + 1) < length
    return busy
