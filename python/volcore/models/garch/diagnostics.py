"""Tests of whether a model has left any pattern in its standardised residuals."""

import warnings

import numpy as np
import pandas as pd

from volcore.arrays import Floats

LAGS = 10
TESTS = [
    "Ljung-Box",
    "Ljung-Box, squares",
    "ARCH-LM",
    "Sign bias",
    "Negative size bias",
    "Positive size bias",
    "Joint sign bias",
]


def residual_tests(residuals: Floats, shocks: Floats) -> pd.DataFrame:
    """A `statistic` and a `p_value` by test. Shocks of one size or one sign have none."""
    results = np.full((len(TESTS), 2), np.nan)
    if np.isfinite(shocks).all() and np.ptp(shocks**2) > 1e-6:
        from statsmodels.stats.diagnostic import acorr_ljungbox, het_arch

        results[0], results[1] = (acorr_ljungbox(x, [LAGS]).iloc[0] for x in (shocks, shocks**2))
        with warnings.catch_warnings():  # of a new type of result, which starts as the old one does
            warnings.simplefilter("ignore", FutureWarning)
            results[2] = het_arch(shocks, nlags=LAGS)[:2]
        results[3:] = _sign_bias(residuals, shocks)
    return pd.DataFrame(results, pd.Index(TESTS, name="test"), ["statistic", "p_value"])


def _sign_bias(residuals: Floats, shocks: Floats) -> Floats:
    """Engle and Ng's (1993) regression of each squared shock on the sign and size of the residual
    before it: the three t-values, and the Wald statistic of all three."""
    from statsmodels.regression.linear_model import OLS

    before = residuals[:-1] / residuals.std()
    x = np.column_stack(
        [np.ones_like(before), before < 0, np.minimum(before, 0), np.maximum(before, 0)]
    )
    if np.linalg.matrix_rank(x) < 4:
        return np.full((4, 2), np.nan)
    fit = OLS(shocks[1:] ** 2, x).fit()
    joint = fit.wald_test(np.eye(4)[1:], use_f=False, scalar=True)
    return np.array(
        [*zip(fit.tvalues[1:], fit.pvalues[1:], strict=True), (joint.statistic, joint.pvalue)]
    )
