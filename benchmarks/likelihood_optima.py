"""How our optima compare with arch's and statsmodels' on real stocks.

python benchmarks/likelihood_optima.py garch|arima PRICES [FIRST]

It takes every few series, from the one numbered FIRST, or 0.
"""

import sys
import warnings
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.tools.numdiff import approx_fprime, approx_hess3
from statsmodels.tsa.arima.model import ARIMA

import volcore

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from garch_oracle import arch_twin

IN_ARCH = ["garch", "gjr", "egarch", "aparch", "figarch"]
CHOICES = [
    *(
        {"model": m, "distribution": d}
        for m, d in product(IN_ARCH, ["normal", "t", "skew-t", "ged"])
    ),
    *({"model": m, "mean": mean} for mean, m in product(["constant", "ar"], IN_ARCH)),
    *({"model": m, "p": 2, "q": 2} for m in IN_ARCH[:4]),
]


def garch(histories):
    """Counts of stocks. volcore is given decimal returns, and arch percent.

    `same` have one interior optimum in both. Of those, `agree` have all standard errors within 2%
    of arch's, and `finer` of those that arch's likelihood gives with steps to scale.
    """
    rows = []
    for choice, history in product(CHOICES, histories[::4][:100]):
        percent = 100 * history.returns
        theirs = arch_twin(percent, **choice).fit(disp="off", show_warning=False)
        ours = volcore.fit_garch(history.returns, **choice)
        gain = ours.loglikelihood - ours.observations * np.log(100) - theirs.loglikelihood
        row = {"model": ours.name, "matched": gain > -0.05, "higher": gain > 0.05}
        ours = volcore.fit_garch(percent, **choice)  # for errors in arch's units
        errors, params = ours.standard_errors.to_numpy(), ours.params.to_numpy()
        is_near = (np.abs(params - theirs.params.to_numpy()) < 0.01 * errors).all()
        if is_near and ours.is_interior and "corner" not in ours.stop_reason:
            agrees = np.allclose(errors, theirs.std_err, rtol=0.02, atol=0)
            finer = agrees or np.allclose(errors, finer_errors(theirs, params, errors), 0.02, 0)
            row |= {"same": True, "agree": agrees, "finer": finer}
        rows.append(row)
    return pd.DataFrame(rows).groupby("model", sort=False).sum().astype(int).to_string()


def finer_errors(result, params, scales):
    model = result.model

    def by_day(steps):
        fixed = model.fix(params + steps * scales)
        shape = fixed.params.to_numpy()[len(params) - model.distribution.num_params :]
        known = ~np.isnan(fixed.resid)
        variances = fixed.conditional_volatility[known] ** 2
        return model.distribution.loglikelihood(shape, fixed.resid[known], variances, True)

    origin = np.zeros(len(params))
    best = by_day(origin)
    scores = approx_fprime(origin, by_day, 1e-5, centered=True)
    inverse = np.linalg.inv(approx_hess3(origin, lambda x: np.sum(by_day(x) - best), 1e-4))
    return scales * np.sqrt(np.diag(inverse @ scores.T @ scores @ inverse))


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
    family, path, first = [*sys.argv[1:], 0][:3]
    warnings.simplefilter("ignore")
    histories = volcore.read_prices(path).histories()[int(first) :]
    print({"garch": garch, "arima": arima}[family](histories))
