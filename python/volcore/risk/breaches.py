"""Backtests of value at risk: Kupiec's, Christoffersen's and the Basel traffic light."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Flags

ZONES = ("green", "yellow", "red")
TEST_SIZE = 0.05
_ZONE_EDGES = (0.95, 0.9999)
_ZONE_PERIODS = 250
_ROUNDING = 1e-9


def kupiec(breaches: Flags, tail: float) -> float:
    """The likelihood ratio for a breach rate other than `tail`. χ²(1) if the rate is right."""
    hits, misses = int(breaches.sum()), int((~breaches).sum())
    return 2 * (_best_fit(hits, misses) - hits * math.log(tail) - misses * math.log1p(-tail))


def christoffersen(breaches: Flags) -> float:
    """The likelihood ratio for a breach depending on the period before. χ²(1) if none does."""
    pairs = np.bincount(2 * breaches[:-1] + breaches[1:], minlength=4).reshape(2, 2)
    return 2 * (_best_fit(*pairs[0]) + _best_fit(*pairs[1]) - _best_fit(*pairs.sum(axis=0)))


def traffic_light(breaches: Flags, tail: float) -> str:
    """The zone of the last 250 periods. At 99%, up to 4 breaches are green and 10 are red."""
    from scipy.special import bdtr

    recent = breaches[-_ZONE_PERIODS:]
    chance = bdtr(recent.sum(), len(recent), tail) if recent.any() else 0.0
    return ZONES[np.searchsorted(_ZONE_EDGES, chance, side="right")]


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
    usable = risk[risk["var"].notna() & risk["loss"].notna() & (risk["status"] != "in-sample")]
    for horizon in usable["horizon"].unique():
        table = usable[usable["horizon"] == horizon]
        entrants = table.groupby(["series", "origin"], observed=True)["var"].transform("size")
        common = table[entrants == table["model"].nunique()]
        columns = common[["var", "es", "loss", "level"]].to_numpy()
        groups: Any = common.groupby(["series", "model"], observed=True, sort=False).indices
        for (series, model), positions in groups.items():
            var, es, loss, level = columns[positions[::horizon]].T
            breaches = loss > var + _ROUNDING * np.abs(var)
            ratios = loss[breaches] / np.where(es > 0, es, np.nan)[breaches]
            labels = {"series": series, "model": model, "horizon": horizon}
            shortfall = {"shortfall_ratio": ratios.mean() if len(ratios) else np.nan}
            yield labels | _tests(breaches, 1 - level[0]) | shortfall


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


def _tests(breaches: Flags, tail: float) -> dict:
    """There is no test, and no zone, until the periods are enough to expect one breach."""
    enough = len(breaches) >= round(1 / tail)
    rate = max(kupiec(breaches, tail), 0) if enough else math.nan
    dependence = max(christoffersen(breaches), 0) if enough else math.nan
    return {
        "periods": len(breaches),
        "breaches": int(breaches.sum()),
        "kupiec_p": math.erfc(math.sqrt(rate / 2)),
        "christoffersen_p": math.erfc(math.sqrt(dependence / 2)),
        "conditional_coverage_p": math.exp(-(rate + dependence) / 2),
        "zone": traffic_light(breaches, tail) if enough else "untested",
    }


def _best_fit(*counts: int) -> float:
    """The log likelihood of counts at their own frequencies."""
    return sum(count * math.log(count / sum(counts)) for count in counts if count)
