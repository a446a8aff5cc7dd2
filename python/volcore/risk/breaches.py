"""Backtests of value at risk: Kupiec's, Christoffersen's and the Basel traffic light."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags, Floats, Integers

ZONES = ("green", "yellow", "red")
TEST_SIZE = 0.05
_ZONE_EDGES = (0.95, 0.9999)
_ZONE_PERIODS = 250
_ROUNDING = 1e-9


def is_breach(loss: Floats, var: Floats) -> Flags:
    return loss > var + _ROUNDING * np.abs(var)


def kupiec(periods: int, hits: Any, tail: float) -> Any:
    """The likelihood ratio for a breach rate other than `tail`."""
    misses = periods - hits
    return 2 * (_best_fit(hits, misses) - hits * math.log(tail) - misses * math.log1p(-tail))


def christoffersen(periods: int, hits: Any, repeats: Any) -> Any:
    """The likelihood ratio for a breach depending on the period before. `repeats` follow one."""
    runs, after_calm = hits - repeats, np.maximum(periods - 1 - hits, hits - repeats)
    apart = _best_fit(runs, after_calm - runs) + _best_fit(repeats, runs)
    return 2 * (apart - _best_fit(hits, after_calm))


def exact_p_values(breaches: Flags, tail: float) -> tuple[float, float, float]:
    """Of Kupiec's ratio, of Christoffersen's given the number of breaches, and of their sum.

    Each is the chance of a ratio as large. With so few breaches χ² would be far off.
    """
    repeats = np.sum(breaches[1:] & breaches[:-1])
    return _p_values(len(breaches), int(breaches.sum()), int(repeats), tail)


@lru_cache(maxsize=4096)  # the series of a panel share a few counts
def _p_values(periods: int, seen: int, repeated: int, tail: float) -> tuple[float, float, float]:
    from scipy.special import gammaln

    def log_choose(total: Any, some: Any) -> Any:
        return gammaln(total + 1) - gammaln(some + 1) - gammaln(total - some + 1)

    likely = min(math.ceil(tail * periods + 8 * math.sqrt(tail * periods) + 8), periods)
    hits, repeats = _arrangements(periods, sorted({*range(likely + 1), seen}))
    ways = log_choose(np.maximum(hits - 1, 0), repeats) + log_choose(
        periods - hits + 1, hits - repeats
    )
    chances = np.exp(ways + hits * math.log(tail) + (periods - hits) * math.log1p(-tail))
    rate, dependence = kupiec(periods, hits, tail), christoffersen(periods, hits, repeats)
    same_hits = hits == seen
    own = np.argmax(same_hits & (repeats == repeated))
    given_hits = np.exp(ways[same_hits] - log_choose(periods, seen))

    def as_large(ratios: Floats) -> Flags:
        return ratios >= ratios[own] - _ROUNDING

    return (
        min(chances[as_large(rate)].sum(), 1),
        min(given_hits[as_large(dependence)[same_hits]].sum(), 1),
        min(chances[as_large(rate + dependence)].sum(), 1),
    )


def _arrangements(periods: int, counts: list[int]) -> tuple[Integers, Integers]:
    """Each number of breaches among `counts`, with each number of repeats that it allows."""
    hits, repeats = np.meshgrid(counts, np.arange(max(counts)), indexing="ij")
    possible = (repeats < np.maximum(hits, 1)) & (hits - repeats <= periods - hits + 1)
    return hits[possible], repeats[possible]


def traffic_light(breaches: Flags, tail: float) -> str:
    """The zone of the last 250 periods. At 99%, up to 4 breaches are green and 10 are red."""
    from scipy.special import bdtr

    recent = breaches[-_ZONE_PERIODS:]
    chance = bdtr(recent.sum(), len(recent), tail) if recent.any() else 0.0
    return ZONES[np.searchsorted(_ZONE_EDGES, chance, side="right")]


def tested_rows(risk: pd.DataFrame) -> pd.DataFrame:
    """Those with a forecast out of sample and an outcome, with the column `breach`."""
    rows = risk[risk["var"].notna() & risk["loss"].notna() & (risk["status"] != "in-sample")]
    return rows.assign(breach=is_breach(rows["loss"].to_numpy(), rows["var"].to_numpy()))


def backtest_risk(chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The tests for each series, model and horizon, on periods that do not overlap.

    A chunk is the risk table of some series. All models are tested on the same periods.
    `shortfall_ratio` is the mean of loss over expected shortfall in the breaches, and should be
    near 1.
    """
    tests = pd.DataFrame([row for risk in chunks for row in _chunk_tests(risk)])
    if tests.empty:
        return tests
    own = tests.groupby(["horizon", "series"])["model"].transform("size")
    everyone = tests.groupby("horizon")["model"].transform("nunique")
    return tests[own == everyone].reset_index(drop=True)


def _chunk_tests(risk: pd.DataFrame) -> Iterator[dict[str, Any]]:
    usable = tested_rows(risk)
    for horizon in usable["horizon"].unique():
        table = usable[usable["horizon"] == horizon]
        entrants = table.groupby(["series", "origin"], observed=True)["var"].transform("size")
        common = table[entrants == table["model"].nunique()]
        columns = common[["var", "es", "loss", "level"]].to_numpy()
        groups: Any = common.groupby(["series", "model"], observed=True, sort=False).indices
        for (series, model), positions in groups.items():
            var, es, loss, level = columns[positions[::horizon]].T
            breaches = is_breach(loss, var)
            ratios = loss[breaches] / np.where(es > 0, es, np.nan)[breaches]
            labels = {"series": series, "model": model, "horizon": horizon}
            shortfall = {"shortfall_ratio": ratios.mean() if len(ratios) else np.nan}
            yield labels | breach_tests(breaches, 1 - level[0]) | shortfall


def summarise_backtests(backtests: pd.DataFrame) -> pd.DataFrame:
    """Per horizon and model: the breach rate, and the series that fail a test or light a zone."""
    counts = backtests.assign(
        series=1,
        tested=backtests["zone"].isin(ZONES),
        kupiec_failures=backtests["kupiec_p"] < TEST_SIZE,
        christoffersen_failures=backtests["christoffersen_p"] < TEST_SIZE,
        **{zone: backtests["zone"] == zone for zone in ZONES},
    ).groupby(["horizon", "model"], sort=False)
    failures = ["kupiec_failures", "christoffersen_failures"]
    totals = counts[["series", "periods", "breaches", "tested", *failures, *ZONES]].sum()
    totals.insert(3, "breach_rate", totals["breaches"] / totals["periods"])
    return totals.assign(shortfall_ratio=counts["shortfall_ratio"].mean()).reset_index()


def breach_tests(breaches: Flags, tail: float) -> dict[str, Any]:
    """There is no test, and no zone, until the periods are enough to expect one breach."""
    enough = len(breaches) >= round(1 / tail)
    rate, dependence, both = exact_p_values(breaches, tail) if enough else [math.nan] * 3
    return {
        "periods": len(breaches),
        "breaches": int(breaches.sum()),
        "kupiec_p": rate,
        "christoffersen_p": dependence,
        "conditional_coverage_p": both,
        "zone": traffic_light(breaches, tail) if enough else "untested",
    }


def _best_fit(first: Any, second: Any) -> Any:
    """The log likelihood of two counts at their own frequencies."""
    total = np.maximum(first + second, 1)
    return sum(count * np.log(np.maximum(count, 1) / total) for count in (first, second))
