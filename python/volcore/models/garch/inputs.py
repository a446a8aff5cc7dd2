"""Outside inputs, as terms of the variance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from volcore._core import garch
from volcore.arrays import Floats
from volcore.data.labels import as_columns, in_time_order
from volcore.errors import InputError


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
        term[:] = column[latest] if name == "realised_variance" else column[latest] ** 2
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
    if len({*names, "omega", "alpha", "gamma", "beta", "nu"}) < len(names) + 5:
        raise InputError(f"Inputs need distinct names that no parameter has, not {names}.")
    return dict(zip(names, columns.T, strict=True))
