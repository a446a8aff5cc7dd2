"""Each day's annualised variance, from returns, the day's range or intraday data."""

from collections.abc import Callable

import numpy as np

from volcore import volatility
from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError

_BAR = ("open", "high", "low", "close")
_RATIO_DECAY = 0.999

#: Each measure's formula for one period, and the columns that it takes.
MEASURES: dict[str, tuple[Callable[..., Floats], tuple[str, ...]]] = {
    "returns": (np.square, ("close",)),
    "parkinson": (volatility.parkinson_variance, ("high", "low")),
    "garman-klass": (volatility.garman_klass_variance, _BAR),
    "rogers-satchell": (volatility.rogers_satchell_variance, _BAR),
    "yang-zhang": (volatility.yang_zhang_variance, _BAR),
    "realised": (np.asarray, ("realised_variance",)),
}


def daily_variance(history: History, measure: str = "returns") -> Floats:
    """NaN on days that lack one of the measure's columns. A volatility series is `realised`."""
    if history.kind == "volatility" and measure == "realised":
        return history.values**2
    formula, needed = MEASURES[measure]
    columns = {**history.fields, "close": history.returns}
    if absent := [name for name in needed if name not in columns]:
        raise InputError(f"The {measure} measure needs {' and '.join(absent)} in the data.")
    return history.periods_per_year * np.maximum(formula(*(columns[name] for name in needed)), 0)


def best_variance(history: History) -> Floats:
    """Each day's least noisy measure: realised variance, else the range, else the squared return.

    The first two are scaled to squared returns by their ratio over the days so far. The range is
    widened to the previous close, so it holds the overnight move and needs no opening price.
    """
    if history.kind == "volatility":
        return daily_variance(history, "realised")
    squared = best = daily_variance(history)
    fields, sharper = history.fields, []
    if "high" in fields and "low" in fields:
        high = np.where(fields["high"] > fields["low"], fields["high"], np.nan)
        sharper.append((np.maximum(high, 0) - np.minimum(fields["low"], 0)) ** 2)
    if "realised_variance" in fields:
        sharper.append(fields["realised_variance"])
    for measure in sharper:
        known = measure > 0
        pairs = np.where(known, [squared, measure], np.nan).T
        wanted, given = volatility.exponential_mean(pairs, _RATIO_DECAY).T
        best = np.where(known, measure * wanted / given, best)
    return best
