"""Gaussian kernel matrices."""

from typing import Any

import numpy as np
import pandas as pd

from volcore._core import kernel
from volcore.arrays import Floats
from volcore.data.labels import as_columns
from volcore.errors import InputError, require_positive

#: Sixty years of days. A fit holds up to 16 bytes per pair of points, which is 3.6 GB here.
MAX_POINTS = 15_000


def gaussian_kernel(x: Any, y: Any = None, width: float = 1.0) -> Any:
    """exp(−‖xᵢ − yⱼ‖² / 2·width²) for the rows of `x` and of `y` (`x` again if omitted).

    `width` is in the points' own units. Entries under e⁻⁴⁰ are exactly 0.
    """
    require_positive("width", width)
    left = _points(x)
    right = left if y is None else _points(y)
    if left.shape[1] != right.shape[1]:
        raise InputError(f"x has {left.shape[1]} columns, but y has {right.shape[1]}.")
    if len(left) * len(right) > MAX_POINTS**2:
        raise InputError(
            f"A {len(left):,} × {len(right):,} kernel matrix is past the limit of "
            f"{MAX_POINTS:,} × {MAX_POINTS:,} entries."
        )
    matrix = np.empty((len(left), len(right)))
    if y is None:
        kernel.among(left, width, matrix)
    else:
        kernel.between(left, right, width, matrix)
    rows, columns = _labels(x), _labels(x if y is None else y)
    if rows is None and columns is None:
        return matrix
    return pd.DataFrame(matrix, rows, columns, copy=False)


def require_fit_in_memory(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(
            f"A kernel fit on {points:,} points would need {16e-9 * points**2:,.1f} GB. "
            f"The limit is {MAX_POINTS:,} points: train on fewer."
        )


def _points(data: Any) -> Floats:
    points = np.ascontiguousarray(as_columns(data))
    if not np.isfinite(points).all():
        row = np.isfinite(points).all(axis=1).argmin()
        raise InputError(f"Row {row} holds a missing or infinite value. Drop such rows first.")
    return points


def _labels(data: Any) -> Any:
    return data.index if isinstance(data, pd.Series | pd.DataFrame) else None
