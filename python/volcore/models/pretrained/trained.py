"""A trained pooled network, and its forecasts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from volcore.arrays import Dates, Floats, Integers
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.pretrained.features import MIN_DAYS, check_history, describe
from volcore.models.pretrained.horizons import (
    LONGEST,
    between_horizons,
    interpolation,
    mean_over,
)
from volcore.models.pretrained.network import PROBABILITIES, forward
from volcore.models.pretrained.surroundings import Situation, Surroundings
from volcore.models.pretrained.vintages import Vintage, read_vintages, write_vintages
from volcore.models.protocol import Forecast, PanelModel
from volcore.models.target import Target

WEIGHTS = Path(__file__).with_name("pretrained.safetensors")

_ORIGINS_AT_ONCE = 1024
_STILL_SHARE = 0.8  # of an interval's lower tail, beyond which outcomes of 0 make it one-sided
#: The share of outcomes that each quantile stands for.
_QUANTILE_SHARES = np.diff([0, *(PROBABILITIES[1:] + PROBABILITIES[:-1]) / 2, 1])


class _Ahead(NamedTuple):
    """The target's horizon × origin, in the returns' own units."""

    variances: Floats  # the mean of the days that the target counts
    announced: Floats  # the total that known events add to the whole horizon
    multiples: Floats  # for each probability, realised over forecast volatility
    still: Floats  # the log-odds of an outcome of exactly 0


@dataclass(frozen=True, eq=False)
class TrainedNetwork(PanelModel):
    """Both a model and its fit, since `fit` only sets the target.

    Each origin gets the newest of the `vintages` whose training ended before it, or else the first.
    """

    name: str
    vintages: Sequence[Vintage]
    target: Target = field(default_factory=Target)
    surroundings: Surroundings = field(default_factory=Surroundings, repr=False)

    @property
    def trained_until(self) -> np.datetime64:
        return self.vintages[0].trained_until

    def vintage_for(self, origin: np.datetime64) -> Vintage:
        earlier = [vintage for vintage in self.vintages if vintage.trained_until < origin]
        return earlier[-1] if earlier else self.vintages[0]

    def read_panel(self, universe: Universe) -> TrainedNetwork:
        return replace(self, surroundings=Surroundings.of(universe))

    def notes(self) -> list[str]:
        return self.surroundings.notes()

    def fit(self, history: History, target: Target) -> TrainedNetwork:
        check_target(target)
        return TrainedNetwork(self.name, self.vintages, target, self.surroundings)

    def forecast(self, history: History, first: int) -> Forecast:
        """With an interval, and the events' own move, on the `forward` target.

        It is NaN from rows that have too few days before them.
        """
        check_history(history)
        if (early := MIN_DAYS - 1 - first) > 0:
            return self.forecast(history, first + early).after_gap(early)
        situation = self.surroundings.around(history)
        parts = [self._ahead(situation, *batch) for batch in self._batches(history.dates, first)]
        ahead = _Ahead(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
        if self.target.kind != "forward":
            return Forecast(self._trailing(history, first, ahead))
        value = np.sqrt(history.periods_per_year * ahead.variances)
        lower, upper = value * _interval(ahead, self.target.level)
        event = None
        if any(situation.diaries):
            event = np.sqrt(np.where(ahead.announced > 0, ahead.announced, np.nan)).T
        return Forecast(value.T, lower.T, upper.T, event)

    def _batches(self, dates: Dates, first: int) -> Iterator[tuple[Vintage, Integers]]:
        """The origins from `first` on, in runs that one vintage serves."""
        while first < len(dates):
            vintage = self.vintage_for(dates[first])
            stop = min(first + _ORIGINS_AT_ONCE, len(dates))
            for current, following in pairwise(self.vintages):
                if current is vintage:
                    stop = min(stop, int(dates.searchsorted(following.trained_until, "right")))
            yield vintage, np.arange(first, stop)
            first = stop

    def _ahead(self, situation: Situation, vintage: Vintage, origins: Integers) -> _Ahead:
        inputs, levels, due_by_day = describe(situation, origins)
        outputs = forward(vintage.layers, inputs)
        horizons = self.target.horizons
        days = LONGEST if self.target.kind == "forward" else self.target.window
        variances = mean_over(horizons, days) @ vintage.lifted(outputs.unannounced, inputs.garch.T)
        announced = np.zeros(variances.shape)
        for kind, due in due_by_day.items():  # by the day, since a horizon may end within a run
            totals = np.cumsum(np.pad(due.T, ((1, 0), (0, 0))), axis=0) * outputs.reactions[kind]
            ends = np.array(horizons)
            starts = np.maximum(ends - days, 0)
            announced += totals[ends]
            variances += (totals[ends] - totals[starts]) / (ends - starts)[:, None]
        between = between_horizons(horizons)
        multiples, still = between @ outputs.quantiles, between @ outputs.still
        return _Ahead(variances * levels**2, announced * levels**2, multiples, still)

    def _trailing(self, history: History, first: int, ahead: _Ahead) -> Floats:
        """The trailing volatility is concave in the unknown variance, so its mean is taken over
        the quantiles. A direction is right most often at the median.
        """
        target = self.target
        start = max(first - target.window, 0)
        unknown = np.zeros((len(history) - start, len(target.horizons)))
        shares = PROBABILITIES == 0.5 if target.kind == "direction" else _QUANTILE_SHARES
        expected = np.zeros(unknown.shape)
        for share, multiple in zip(shares[shares > 0], ahead.multiples[shares > 0], strict=True):
            unknown[first - start :] = (ahead.variances * multiple**2).T
            expected += share * complete_window(history[start:], target, unknown)
        return expected[first - start :]

    def save(self, path: str | Path, dtype: type = np.float32) -> None:
        """Write one safetensors file, which `load` opens without torch."""
        write_vintages(self.vintages, path, dtype)


def load(path: str | Path) -> TrainedNetwork:
    """A model that `volcore train` wrote, named after its file."""
    return TrainedNetwork(Path(path).stem, read_vintages(path))


class _ShippedVintages(tuple[Vintage, ...]):
    """A worker has them in its own copy of the package, so no task need carry them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _shipped_vintages, ()


@cache
def _shipped_vintages() -> _ShippedVintages:
    return _ShippedVintages(read_vintages(WEIGHTS))


@cache
def shipped() -> TrainedNetwork:
    """The model named `pretrained`."""
    return TrainedNetwork(WEIGHTS.stem, _shipped_vintages())


def check_target(target: Target) -> None:
    if max(target.horizons) > LONGEST:
        raise InputError(
            f"This model forecasts up to {LONGEST} days ahead, not {max(target.horizons)}. "
            "gjr-t and har go further."
        )
    if target.measure != "returns":
        raise InputError(f"This model forecasts squared returns, not the {target.measure} measure.")


def _interval(ahead: _Ahead, level: float) -> Floats:
    """Its two ends, as multiples of the forecast.

    For a price that often stands still, a lower end above 0 would miss too much and one of 0
    nothing. So the interval then starts at 0, and leaves all its misses above.
    """
    tail = (1 - level) / 2
    ends = _quantile_weights(tail, 1 - tail, level) @ ahead.multiples.reshape(
        len(PROBABILITIES), -1
    )
    lower, upper, one_sided = np.maximum(ends, 0).reshape(3, *ahead.still.shape)
    is_still = ahead.still > _log_odds(_STILL_SHARE * tail)
    return np.array([np.where(is_still, 0, lower), np.where(is_still, one_sided, upper)])


@lru_cache
def _quantile_weights(*probabilities: float) -> Floats:
    """Turns the network's quantiles into these. In log-odds, the tails are exponential."""
    return interpolation(_log_odds(np.array(probabilities)), _log_odds(PROBABILITIES))


def _log_odds(probability: Floats | float) -> Floats:
    return np.log(probability / (1 - probability))
