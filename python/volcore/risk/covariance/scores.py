"""How good a covariance forecast was, and whether the differences are more than chance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.scoring.ranking import CONFIDENCE
from volcore.scoring.significance import confidence_set, diebold_mariano

MEASURES = ["loss", "realised_variance", "forecast_variance"]
_FURTHEST = 0.5  # behind an origin's best, in the tests: wild losses would hide in their own noise
_RIDGE = 1e-10  # of each variance, so that a singular forecast loses heavily but finitely


def measures(covariance: Floats, returns: Floats) -> tuple[float, float, float]:
    """On day × series returns: the normal loss per series, and the variances of the
    minimum-variance portfolio.
    """
    from scipy.linalg import cho_factor, cho_solve

    variances = np.diag(covariance)
    factor = cho_factor(
        covariance + np.diag(_RIDGE * np.maximum(variances, 1e-6 * variances.max()))
    )
    distances = np.sum(returns.T * cho_solve(factor, returns.T), axis=0)
    loss = (np.log(np.diag(factor[0])).sum() + distances.mean() / 2) / len(covariance)
    weights = cho_solve(factor, np.ones(len(covariance)))
    return loss, np.mean((returns @ weights / weights.sum()) ** 2), 1 / weights.sum()


def score(
    by_origin: Mapping[str, pd.DataFrame], periods_per_year: float, seed: int
) -> pd.DataFrame:
    """A row per model, the lowest loss first. The p-values are against the first model given."""
    losses, realised, forecast = (
        np.column_stack([table[measure] for table in by_origin.values()]) for measure in MEASURES
    )
    bounded = np.minimum(losses, losses.min(axis=1, keepdims=True) + _FURTHEST)
    scores = pd.DataFrame(
        {
            "model": list(by_origin),
            "loss": losses.mean(axis=0),
            "loss_p": diebold_mariano(bounded, 0, 1),
            "mcs_p": confidence_set(bounded, 1, seed),
            "volatility": np.sqrt(periods_per_year * realised.mean(axis=0)),
            "volatility_p": diebold_mariano(realised, 0, 1),
            "calibration": np.sqrt(np.mean(realised / forecast, axis=0)),
        }
    )
    scores.loc[0, ["loss_p", "volatility_p"]] = np.nan
    scores.insert(4, "in_mcs", ~(scores["mcs_p"] < 1 - CONFIDENCE))
    return scores.sort_values("loss", kind="stable", ignore_index=True)
