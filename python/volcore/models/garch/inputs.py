"""Outside inputs, as terms of the variance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from volcore._core import garch
from volcore.arrays import Floats
from volcore.data.history import History
from volcore.data.labels import as_columns, in_time_order
from volcore.errors import InputError
from volcore.models.log_variance import log_variance
from volcore.volatility import parkinson_variance

_VARIANCE = "realised_variance"
_UNSCALED_DAYS = 10


def variance_terms(columns: Mapping[str, Floats], days: int) -> Floats:
    """Day × input. Each is squared, unless it is `realised_variance`, and held over its gaps.

    The rows before every input has begun are left out.
    """
    if not columns:
        return np.empty((days, 0))
    if len(columns) > garch.MAX_INPUTS:
        raise InputError(f"GARCH takes at most {garch.MAX_INPUTS} inputs, not {len(columns)}.")
    terms = np.empty((days, len(columns)))
    begun = 0
    for term, (name, column) in zip(terms.T, columns.items(), strict=True):
        latest = np.maximum.accumulate(np.where(np.isnan(column), -1, np.arange(days)))
        begun = max(begun, int((latest < 0).sum()))
        term[:] = column[latest] if name == _VARIANCE else column[latest] ** 2
        if np.isinf(term).any() or (term < 0).any():
            raise InputError(f"The input {name!r} holds an infinite value or a negative variance.")
    return terms[begun:]


def aligned(inputs: Any, returns: Any) -> dict[str, Floats]:
    """A user's inputs by name, on the rows of `returns`: by label if both have labels."""
    if inputs is None:
        return {}
    if isinstance(inputs, pd.Series):
        inputs = inputs.to_frame("x1" if inputs.name is None else inputs.name)
    names = None
    if isinstance(inputs, pd.DataFrame):
        names = [str(name) for name in inputs.columns]
        if isinstance(returns, pd.Series | pd.DataFrame) and not inputs.index.equals(returns.index):
            inputs = in_time_order(inputs)
            if not inputs.index.is_unique:
                raise InputError("The inputs' index repeats a label.")
            inputs = inputs.reindex(returns.index)
    columns = as_columns(inputs)
    if len(columns) != len(returns):
        raise InputError(f"There are {len(returns)} returns but {len(columns)} rows of inputs.")
    names = names or [f"x{number + 1}" for number in range(columns.shape[1])]
    if len(set(names)) < len(names):
        raise InputError(f"Inputs need distinct names, not {names}.")
    return dict(zip(names, columns.T, strict=True))


def realised_measure(history: History) -> dict[str, Floats]:
    """The input of realised GARCH: each day's best measure of its variance, as HAR reads it.

    The first days' scale rests on too few returns, so they take a mean over fewer days than any
    fit needs.
    """
    measure = np.exp(log_variance(history)) / history.periods_per_year
    measure[:_UNSCALED_DAYS] = measure[: 4 * _UNSCALED_DAYS].mean()
    return {_VARIANCE: measure}


def has_realised_measure(history: History) -> bool:
    """Whether most days have a better measure than their squared return."""
    fields, lacking = history.fields, np.full(len(history), np.nan)
    has_range = fields.get("high", lacking) > fields.get("low", lacking)
    return bool(np.mean(has_range | (fields.get(_VARIANCE, lacking) > 0)) > 0.5)


def as_measure(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """The same from a user's inputs: one column, or bars. A zero has no log, and so is a gap."""
    lower = {name.lower(): column for name, column in columns.items()}
    if _VARIANCE in lower:
        columns = {_VARIANCE: lower[_VARIANCE]}
    elif {"high", "low"} <= lower.keys():
        if (lower["low"] <= 0).any() or (lower["high"] < lower["low"]).any():
            raise InputError("A low must be a positive price, and no higher than its high.")
        columns = {_VARIANCE: parkinson_variance(np.log(lower["high"]), np.log(lower["low"]))}
    if len(columns) != 1:
        raise InputError(
            "Realised GARCH needs one measure in `inputs`: realised variance, or high and low."
        )
    return {name: np.where(column == 0, np.nan, column) for name, column in columns.items()}
