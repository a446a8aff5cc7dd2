"""`fit_dcc`: GARCH margins, and then the dynamics of their correlation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.labels import as_columns, in_time_order
from volcore.errors import InputError
from volcore.risk.covariance.dcc import DynamicCorrelation
from volcore.workflows.garch.fit import fit_garch
from volcore.workflows.garch.result import GarchFit


@dataclass(frozen=True, eq=False)
class DccFit:
    """`dynamics` has `a`, `b`, `loglikelihood` and `converged`. `margins` has each series' fit."""

    dynamics: DynamicCorrelation
    margins: dict[Any, GarchFit] = field(repr=False)
    _shocks: Floats = field(repr=False)

    def forecast(self, horizon: int = 1) -> pd.DataFrame:
        """The annualised covariance over the next `horizon` days, in the returns' units squared."""
        sizes = np.array([margin.forecast(horizon)[-1] for margin in self.margins.values()])
        matrix = self.dynamics.after(self._shocks, horizon) * np.outer(sizes, sizes)
        return pd.DataFrame(matrix, list(self.margins), list(self.margins))


def fit_dcc(
    returns: Any, model: Any = "gjr", distribution: Any = "t", *, composite: bool | None = None
) -> DccFit:
    """DCC(1,1) on day × series returns, with margins as in `fit_garch`.

    It uses the days on which every series has a return. The likelihood is `composite`, over
    neighbouring columns, by default for more than 50 series.
    """
    returns = in_time_order(returns)
    values = as_columns(returns)
    names = list(getattr(returns, "columns", range(values.shape[1])))
    values = np.asfortranarray(values[~np.isnan(values).any(axis=1)])
    if len(set(names)) < max(len(names), 2):
        raise InputError("DCC needs two or more series, each with a name of its own.")
    if len(values) <= len(names) + 1:
        raise InputError(f"DCC needs more days than series, and all share only {len(values):,}.")
    margins = {
        n: fit_garch(own, model, distribution) for n, own in zip(names, values.T, strict=True)
    }
    expected = np.array(
        [m.volatility[:-1] / np.sqrt(m.periods_per_year) for m in margins.values()]
    ).T
    shocks = values[1:] / np.where(expected > 0, expected, np.inf)
    return DccFit(DynamicCorrelation.fit(shocks, composite), margins, shocks)
