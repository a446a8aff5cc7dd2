"""NPRVM and RVM as scikit-learn regressors."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from volcore._core import kernel, sparse
from volcore.arrays import Floats
from volcore.errors import require_positive
from volcore.kernels import gaussian_kernel, require_fit_in_memory

_ROUNDING = 1e-13  # a spread this small beside the values themselves is no spread


class _SparseRegressor(RegressorMixin, BaseEstimator, ABC):
    """Centres and scales the data, so that the core's fit is the same in any units."""

    width: float | None
    tol: float
    max_iter: int

    @abstractmethod
    def _fit_core(self, points: Floats, targets: Floats) -> sparse.SparseFit:
        """Fit points in units of the width to targets of unit variance."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        y = np.asarray(y, dtype=float)
        require_fit_in_memory(len(X))
        require_positive("tol", self.tol)
        require_positive("max_iter", self.max_iter)
        self.width_ = self._widths(X)
        self._centre = X.mean(axis=0)
        self._points = self._scaled(X)
        self._scale = float(_spread(y))
        self.intercept_ = float(y.mean() if self._scale else y[0])
        fit = self._fit_core(self._points, (y - self.intercept_) / (self._scale or np.inf))
        if not fit.converged:
            message = f"No convergence in {fit.iterations} iterations: raise max_iter or the width."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.relevance_ = np.array(fit.kept, dtype=np.intp)
        self.relevance_vectors_ = X[self.relevance_]
        self.dual_coef_ = self._scale * fit.weights
        self.noise_std_ = self._scale * fit.noise_variance**0.5
        self.n_iter_ = fit.iterations
        self._penalties = fit.noise_variance * fit.precisions
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictive mean and, if asked, the standard deviation of a new observation."""
        check_is_fitted(self)
        points = self._scaled(validate_data(self, X, dtype=np.float64, reset=False))
        vectors = self._points[self.relevance_]
        mean = self.intercept_ + kernel.weighted_sum(points, vectors, self.dual_coef_, 1.0)
        if not return_std:
            return _labelled(mean, X)
        return _labelled(mean, X), _labelled(np.sqrt(self._variance(points, vectors)), X)

    def _variance(self, points: Floats, vectors: Floats) -> Floats:
        """Noise, plus doubt about the weights, plus the targets' variance where data runs out.

        The first two alone are smallest far from every training point, where least is known.
        """
        # R from QR has RᵀR = KᵀK + σ²A, without squaring the condition number.
        design = np.vstack([gaussian_kernel(self._points, vectors), np.diag(self._penalties**0.5)])
        whiten = np.linalg.inv(np.linalg.qr(design, mode="r"))
        blocks = np.array_split(points, 1 + len(points) // 4096)
        doubt = [((gaussian_kernel(block, vectors) @ whiten) ** 2).sum(axis=1) for block in blocks]
        neighbours = kernel.weighted_sum(points, self._points, np.ones(len(self._points)), 1.0)
        unseen = np.exp(-neighbours)
        return self.noise_std_**2 * (1 + np.concatenate(doubt)) + self._scale**2 * unseen

    def _widths(self, X: Floats) -> Floats:
        features = X.shape[1]
        if self.width is not None:
            require_positive("width", self.width)
            return np.full(features, float(self.width))
        spread = _spread(X)
        # Half a standard deviation resolves a curve. In many dimensions all points lie far apart,
        # and the width has to grow toward their typical distance from the centre.
        return np.where(spread > 0, spread * features / np.sqrt(features + 3), np.inf)

    def _scaled(self, X: Floats) -> Floats:
        return np.ascontiguousarray((X - self._centre) / self.width_)


class NPRVM(_SparseRegressor):
    """Kernel regression made sparse by a Jeffreys prior, fitted by EM (Figueiredo 2003).

    `width` is the Gaussian kernel's s in the inputs' units; by default each input gets its own,
    from its spread. A weight w on the standardised target is pruned once 1/w² exceeds `alpha_max`;
    the default prunes only negligible ones. `gamma` swaps in a Laplacian prior of that strength.

    After `fit`: `relevance_` (indices of the vectors kept), `relevance_vectors_`, `dual_coef_`,
    `intercept_`, `noise_std_`, `width_` (one per input) and `n_iter_`.
    """

    def __init__(
        self,
        width: float | None = None,
        alpha_max: float = 1e4,
        gamma: float | None = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
    ) -> None:
        self.width = width
        self.alpha_max = alpha_max
        self.gamma = gamma
        self.tol = tol
        self.max_iter = max_iter

    def _fit_core(self, points: Floats, targets: Floats) -> sparse.SparseFit:
        require_positive("alpha_max", self.alpha_max)
        if self.gamma is not None:
            require_positive("gamma", self.gamma)
        return sparse.fit_nprvm(
            points, targets, 1.0, self.alpha_max, self.gamma, self.tol, self.max_iter
        )


class RVM(_SparseRegressor):
    """The relevance vector machine, by fast marginal likelihood (Tipping and Faul 2003).

    It stops once no step gains `tol` in log likelihood. `width` and the fitted attributes are as
    for `NPRVM`.
    """

    def __init__(
        self, width: float | None = None, tol: float = 1e-5, max_iter: int = 100_000
    ) -> None:
        self.width = width
        self.tol = tol
        self.max_iter = max_iter

    def _fit_core(self, points: Floats, targets: Floats) -> sparse.SparseFit:
        return sparse.fit_rvm(points, targets, 1.0, self.tol, self.max_iter)


def _spread(values: Floats) -> Floats:
    spread = values.std(axis=0)
    return np.where(spread > _ROUNDING * np.abs(values).max(axis=0), spread, 0.0)


def _labelled(values: Floats, X: Any) -> Any:
    return pd.Series(values, X.index) if isinstance(X, pd.DataFrame) else values
