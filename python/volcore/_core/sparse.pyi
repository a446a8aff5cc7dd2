from collections.abc import Sequence

from volcore.arrays import Floats, Integers

class SparseFit:
    kept: list[int]
    weights: Floats
    precisions: Floats
    noise_variance: float
    iterations: int
    converged: bool

def fit_nprvm(
    inputs: Floats,
    targets: Floats,
    width: float,
    cut: float,
    gamma: float | None,
    tolerance: float,
    max_iterations: int,
) -> SparseFit: ...
def fit_rvm(
    inputs: Floats, targets: Floats, width: float, tolerance: float, max_iterations: int
) -> SparseFit: ...
def forecast_sliding(
    inputs: Floats,
    targets: Floats,
    length: int,
    shift: int,
    days: int,
    widths: Floats,
    scales: Floats,
    gammas: Sequence[float | None],
    cuts: Sequence[float],
) -> tuple[Floats, Integers]: ...
