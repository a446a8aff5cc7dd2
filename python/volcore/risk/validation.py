"""A validator's tests of a risk table, and the grade that they give."""

from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.risk.breaches import TEST_SIZE, breach_tests, is_breach
from volcore.risk.shortfall import acerbi_szekely, pooled_test

GRADES = ("fail", "watch", "pass", "untested")  # the worst first
FAILING = 0.01  # several tests make one grade, so each must be clearer than usual


def backtests(rows: pd.DataFrame) -> pd.DataFrame:
    """Of `tested_rows`: a row per series, level and horizon, on periods that do not overlap."""
    columns = rows[["var", "es", "loss"]].to_numpy()
    groups: Any = rows.groupby(["series", "level", "horizon"], observed=True, sort=False).indices
    tests = []
    for (series, level, horizon), positions in groups.items():
        var, es, loss = columns[positions[::-horizon][::-1]].T
        labels = {"series": series, "level": level, "horizon": horizon}
        tests.append(labels | _tests(var, es, loss, 1 - level))
    none = np.empty(0)
    names = ["series", "level", "horizon", *_tests(none, none, none, FAILING)]
    return pd.DataFrame(tests, columns=names)


def _tests(var: Floats, es: Floats, loss: Floats, tail: float) -> dict[str, Any]:
    breaches = is_breach(loss, var)
    tests = breach_tests(breaches, tail) | {"es_z": np.nan, "es_p": np.nan}
    if tests["zone"] != "untested":
        ratios = loss[breaches] / np.maximum(es[breaches], 1e-6 * loss[breaches])
        tests["es_z"], tests["es_p"] = acerbi_szekely(ratios, len(loss), tail)
    tests["objections"], tests["grade"] = _graded(tests, tail)
    return tests


def _graded(tests: dict[str, Any], tail: float) -> tuple[str, str]:
    """Too few breaches cost capital, but endanger nobody, so they can only be watched."""
    if tests["zone"] == "untested":
        return "", "untested"
    too_many = tests["breaches"] > tail * tests["periods"]
    p_values = {
        "too many breaches": tests["kupiec_p"] if too_many else 1,
        "too few breaches": 1 if too_many else max(tests["kupiec_p"], FAILING),
        "clustered breaches": tests["christoffersen_p"],
        "ES too small": tests["es_p"],
        f"{tests['zone']} zone": {"green": 1, "yellow": FAILING, "red": 0}[tests["zone"]],
    }
    objections = ", ".join(name for name, p_value in p_values.items() if p_value < TEST_SIZE)
    return objections, grade_of(min(p_values.values()))


def grade_of(p_value: float) -> str:
    if np.isnan(p_value):
        return "untested"
    return "fail" if p_value < FAILING else "watch" if p_value < TEST_SIZE else "pass"


def daily_counts(rows: pd.DataFrame) -> pd.DataFrame:
    """Of `tested_rows`, by level, horizon and origin: how many are `periods` and `breaches`."""
    groups = rows.groupby(["level", "horizon", "origin"])["breach"]
    return pd.DataFrame({"periods": groups.size(), "breaches": groups.sum()})


def pooled_tests(counts: pd.DataFrame) -> pd.DataFrame:
    """Of `daily_counts`: `level, horizon, days, breach_rate, p_value, grade`."""
    tests = []
    groups: Any = counts.groupby(["level", "horizon"])
    for (level, horizon), days in groups:
        shares = (days["breaches"] / days["periods"]).to_numpy()
        p_value = pooled_test(shares, horizon, 1 - level)
        tests.append((level, horizon, len(shares), shares.mean(), p_value, grade_of(p_value)))
    columns = ["level", "horizon", "days", "breach_rate", "p_value", "grade"]
    return pd.DataFrame(tests, columns=columns)


def by_year(counts: pd.DataFrame) -> pd.DataFrame:
    """Of `daily_counts`: `level, horizon, year, periods, breaches, breach_rate`."""
    days = counts.reset_index()
    days["year"] = pd.DatetimeIndex(days.pop("origin")).year
    years = days.groupby(["level", "horizon", "year"], as_index=False).sum()
    return years.assign(breach_rate=years["breaches"] / years["periods"])
