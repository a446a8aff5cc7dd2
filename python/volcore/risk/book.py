"""A book's risk on each day of a replay, from what was known that night.

Its standard deviation comes from the covariance. Its tail comes from scenarios: each past day's
shocks, of all the series together, times that night's volatilities. They keep whatever the tails
share, and are mixed with the shared shape as one series' shocks are.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from volcore.arrays import Flags, Floats, Integers
from volcore.engine.record import RECORD_DAYS
from volcore.engine.table import Block
from volcore.risk.covariance.followers import on_leaders
from volcore.risk.covariance.structure import WINDOW_DAYS, Structure
from volcore.risk.joint import JointReturns
from volcore.risk.tails import SHAPE_PERIODS
from volcore.risk.value_at_risk import RISK_HORIZONS, Shocks, losses_in_deviations

STRUCTURE_DAYS = 21  # between fits of the covariance's structure, in a replay
_LARGEST_SHOCK = 10  # in a spread
_LEAST_LISTED = 0.8  # of the gross book, for a day to be tested
_FLAT = 1e-4  # of the gross risk, under which a book has cancelled
_CLEAR = 2  # times the variance that chance gives
_LEAST_PRESENT = 0.5  # of the book's gross risk, for a past day to be a scenario


@dataclass(frozen=True)
class BookRisk:
    """In the book's units. Horizons are the risk horizons, and figures are (VaR, ES)."""

    deviations: Floats  # horizon × day
    figures: Floats  # level × horizon × day × figure
    losses: Floats  # horizon × day: what followed, of the positions that had a forecast
    testable: Flags  # by day: those were most of the book, and had some risk
    contributions: Floats  # horizon × series × figure, on the last day and at the first level
    correlations: Floats  # on the last day, one day ahead, of the series asked for


class _JointShocks:
    """Horizon × day × series: each series' shocks by the fit that is in use, NaN where none."""

    def __init__(
        self,
        joint: JointReturns,
        blocks: Sequence[Block],
        stints: Sequence[Iterable[Shocks]],
        first: int,
    ) -> None:
        self.start = max(first - RECORD_DAYS, 0)
        self._dates, self._blocks = joint.dates[self.start :], blocks
        self._stints = list(map(iter, stints))
        self._stops = np.zeros(len(blocks), int)  # the origin at which each one's fit ends
        self.values = np.full((len(RISK_HORIZONS), len(self._dates), len(blocks)), np.nan)

    def advance(self, origins: Integers) -> None:
        """To the fits that serve these origins, one for each series."""
        for column in np.flatnonzero(origins >= self._stops).tolist():
            shocks = next(s for s in self._stints[column] if s.track.origins.stop > origins[column])
            dates = self._blocks[column].history.dates[shocks.track.rows]
            _, days, rows = np.intersect1d(self._dates, dates, True, return_indices=True)
            self.values[:, :, column] = np.nan
            self.values[:, days, column] = shocks.values[:, rows]
            self._stops[column] = shocks.track.origins.stop


def book_risk(
    joint: JointReturns,
    blocks: Sequence[Block],
    stints: Sequence[Iterable[Shocks]],
    book: Floats,
    days: Integers,
    levels: Sequence[float],
    mapped: Integers,
) -> BookRisk:
    """On consecutive `days` of the joint calendar. `stints` has each block's `shocks_of`."""
    volatilities = np.array(
        [
            joint.forecasts(blocks, days, h) * np.sqrt(h / joint.periods_per_year)
            for h in RISK_HORIZONS
        ]
    )
    gains = np.array([np.expm1(joint.sums_ahead(days, h)) * book for h in RISK_HORIZONS])
    origins = np.array([joint.latest_origins(block, days) for block in blocks]).T
    shocks = _JointShocks(joint, blocks, stints, days[0])
    deviations, losses = np.full((2, len(RISK_HORIZONS), len(days)), np.nan)
    figures = np.full((len(levels), *deviations.shape, 2), np.nan)
    listed, sizes, testable = joint.listed()[days], np.abs(book), np.zeros(len(days), bool)
    for run in _runs(len(days)):
        shocks.advance(origins[run.start])
        if not (held := origins[run.start] >= 0).any():
            continue
        day, own = days[run.start], volatilities[:, run][..., held]
        past = joint.values[max(day + 1 - WINDOW_DAYS, 0) : day + 1, held]
        structures = Structure.fit(past, RISK_HORIZONS)
        marginals = np.array([s.times(book[held], v) for s, v in zip(structures, own, strict=True)])
        deviations[:, run] = np.sqrt(np.maximum(marginals @ book[held], 0))
        rows = slice(max(day - RECORD_DAYS - shocks.start, 0), days[run][-1] + 1 - shocks.start)
        exposure = on_leaders(book[held], structures[0].links)
        scenarios = [
            _Scenarios(values[rows, held], exposure * volatility, horizon)
            for values, volatility, horizon in zip(shocks.values, own, RISK_HORIZONS, strict=True)
        ]
        curvatures = _over(marginals**2 @ book[held], deviations[:, run] ** 3)
        largest = own.max(axis=2)  # the ratio runs away where a book all but cancels
        curvatures = curvatures.clip(-largest, largest)
        multiples = list(_multiples(scenarios, curvatures, levels))
        figures[:, :, run] = np.concatenate(multiples, axis=2) * deviations[:, run, None]
        losses[:, run] = -gains[:, run][..., held].sum(axis=2)
        is_whole = listed[run] @ (held * sizes) >= _LEAST_LISTED * sizes.sum()
        testable[run] = is_whole & (deviations[0, run] > _FLAT * own[0] @ sizes[held])

    shares = _over(book * marginals[:, -1], deviations[:, -1:] ** 2)
    departures = np.array([each.departures(1 - levels[0]) for each in scenarios])
    shares += _over(departures, figures[0, :, -1, 1:])
    correlations = structures[0].correlations(volatilities[0, -1], mapped)
    return BookRisk(
        deviations, figures, losses, testable, shares[..., None] * figures[0, :, -1:], correlations
    )


def _runs(days: int) -> list[slice]:
    """Those that one structure serves. Tonight and last night each have their own."""
    starts = {0, max(days - 2, 0), *range(days - 1, 0, -STRUCTURE_DAYS)}
    return [slice(*ends) for ends in pairwise([*sorted(starts), days])]


class _Scenarios:
    """The gains that each past day's shocks would bring, at each origin of a run.

    The origins are the last rows of `shocks`, and `risks` holds the positions times their
    volatilities. The book's shocks get the spread that its series' own have.
    """

    def __init__(self, shocks: Floats, risks: Floats, horizon: int) -> None:
        present: Flags = ~np.isnan(shocks)
        self._shocks, self._risks, self._horizon = np.where(present, shocks, 0), risks, horizon
        sizes = _over(np.abs(risks), np.abs(risks).sum(axis=1, keepdims=True))
        shares = sizes @ present.T
        self._shares = np.where(shares > _LEAST_PRESENT, shares, np.nan)
        self._known = known = slice(0, max(len(shocks) - len(risks) + 1 - horizon, 0))
        bounded = self._shocks[known].clip(-_LARGEST_SHOCK, _LARGEST_SHOCK)
        counts = present[known].sum(axis=0)
        own_spreads = np.sqrt(_over(np.sum(bounded**2, axis=0), counts))
        wanted = _over(sizes @ own_spreads, sizes @ (counts > 0))
        gains = risks @ bounded.T / self._shares[:, known]
        spreads = np.sqrt(_over(np.nansum(gains**2, axis=1), np.sum(~np.isnan(gains), axis=1)))
        self.values = risks @ self._shocks.T / self._shares * _over(wanted, spreads)[:, None]

    def departures(self, tail: float) -> Floats:
        """At the last origin: what each position loses in the book's worst scenarios, beyond its
        usual share. They sum to 0, and are weighted as the scenarios are against the shared shape.

        A few scenarios are noisy, so only what clearly exceeds their noise is believed.
        """
        usable = ~np.isnan(self._shares[-1, self._known])
        gains = self._shocks[self._known][usable] * self._risks[-1]
        totals = gains.sum(axis=1)
        worst = np.argsort(totals, kind="stable")[: round(tail * len(totals))]
        if not len(worst) or not totals.any():
            return np.zeros(gains.shape[1])
        usual = totals @ gains / (totals @ totals)
        periods = len(totals) / self._horizon
        beyond = totals[worst].mean() * usual - gains[worst].mean(axis=0)
        noise = np.var(gains - np.outer(totals, usual), axis=0).sum() * self._horizon / len(worst)
        believed = max(1 - _CLEAR * noise / (beyond @ beyond or np.inf), 0)
        return believed * beyond * periods / (periods + SHAPE_PERIODS)


def _multiples(
    scenarios: Sequence[_Scenarios], curvatures: Floats, levels: Sequence[float]
) -> Iterator[Floats]:
    """For each origin, the losses in standard deviations. Each has a record of its own."""
    shocks = np.array([each.values for each in scenarios])
    origins, rows = shocks.shape[1:]
    for origin in range(origins):
        so_far = shocks[:, origin, : rows - origins + origin + 1]
        yield losses_in_deviations(so_far, levels, np.ones(1), curvatures[:, origin, None])


def _over(numerator: Floats, denominator: np.ndarray) -> Floats:
    """0 where a book has no risk to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
