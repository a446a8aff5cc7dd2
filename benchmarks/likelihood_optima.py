"""How our optima compare with arch's and statsmodels' on real stocks.

python benchmarks/likelihood_optima.py garch|arima PRICES
"""

import sys
import warnings
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from arch import arch_model
from statsmodels.tsa.arima.model import ARIMA

import volcore


def garch(histories):
    """Our log likelihood less arch's, which is given percent returns."""
    rows = []
    for history, model, shocks in product(histories[::4][:100], ["garch", "gjr"], ["normal", "t"]):
        percent = 100 * history.returns
        theirs = arch_model(percent, mean="Zero", o=int(model == "gjr"), dist=shocks).fit(
            disp="off"
        )
        for unit in (1, 0.01, 100):
            ours = volcore.fit_garch(unit * percent, model, shocks)
            gain = ours.loglikelihood + len(percent) * np.log(unit) - theirs.loglikelihood
            rows.append((model, shocks, unit, gain > -0.01, gain > 0.01, gain))
    table = pd.DataFrame(rows, columns=["model", "shocks", "unit", "matched", "higher", "gain"])
    summary = {"matched": "sum", "higher": "sum", "gain": ["min", "max"]}
    return table.groupby(["model", "shocks", "unit"]).agg(summary)


def arima(histories):
    """Our AIC less statsmodels' best, and its likelihood at our parameters less ours."""
    rows = []
    for history in histories[::11][:40]:
        series = volcore.rolling_volatility(history.returns)[20:1770]
        ours = volcore.select_arima(series)
        p, d, q = ours.order
        data = {"endog": np.diff(series, d), "trend": "n" if d else "c"}
        grid = []
        for i, j in product(range(4), repeat=2):
            with suppress(np.linalg.LinAlgError):  # statsmodels' search can leave the valid region
                model = ARIMA(**data, order=(i, 0, j), concentrate_scale=i + j > 0)
                grid.append(model.fit(cov_type="none").aic)
        exact = ARIMA(**data, order=(p, 0, q))
        exact.ssm.tolerance = 0  # or its filter stops updating its gain early
        rows.append((ours.aic - min(grid), exact.loglike(ours.params.values) - ours.loglikelihood))
    return pd.DataFrame(rows, columns=["aic", "likelihood"]).agg(["count", "min", "median", "max"])


if __name__ == "__main__":
    family, path = sys.argv[1:]
    warnings.simplefilter("ignore")
    print({"garch": garch, "arima": arima}[family](volcore.read_prices(path).histories()))
