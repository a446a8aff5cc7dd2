"""The covariance as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from volcore.data.panel import Panel
from volcore.errors import InputError
from volcore.workflows.covariance.latest import covariance

_HUGE = 0.25  # no series gains so much on a quarter of its days


class ForecastCovariance(EmpiricalCovariance):
    """`covariance_` is one day's, as a mean over the `horizon` days after the last row.

    `fit` takes day × series simple returns in decimals, oldest first and NaN where there is none.
    It repairs nothing. `score`, `mahalanobis` and `error_norm` are scikit-learn's own.
    """

    store_precision = False
    assume_centered = True

    def __init__(self, horizon: int = 1, model: Any = None) -> None:
        self.horizon = horizon
        self.model = model

    def fit(self, X: Any, y: None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        if (values <= -1).any() or (np.mean(values > _HUGE, axis=0) > 0.25).any():
            raise InputError("Expected simple returns in decimals, and not percentages or prices.")
        dates = getattr(X, "index", None)
        if isinstance(dates, pd.DatetimeIndex):
            dates = dates.tz_localize(None).normalize()
            if not (dates.is_unique and dates.is_monotonic_increasing):
                raise InputError("Expected one row for each day, oldest first.")
        else:  # so late that the newest weights serve them
            dates = pd.bdate_range(end="2100-01-01", periods=len(values))
        names = list(
            getattr(self, "feature_names_in_", map("column {}".format, range(values.shape[1])))
        )
        panel = Panel({"returns": pd.DataFrame(np.log1p(values), dates, names)}, "returns")
        annual = covariance(panel, self.horizon, self.model)
        if len(annual) < len(names):
            raise InputError(f"{min({*names} - {*annual})} has too few returns for a forecast.")
        self.covariance_ = annual.to_numpy() / panel.periods_per_year
        self.location_ = np.zeros(len(names))
        return self
