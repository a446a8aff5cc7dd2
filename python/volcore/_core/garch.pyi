from volcore.arrays import Floats

MAX_INPUTS: int

def fit(
    returns: Floats, inputs: Floats, asymmetric: bool, student: bool
) -> tuple[tuple[float, float, float, float, Floats, float, float], float, bool]: ...
def next_variances(
    returns: Floats,
    inputs: Floats,
    omega: float,
    alpha: float,
    gamma: float,
    beta: float,
    weights: Floats,
    nu: float,
    start_variance: float,
    /,
) -> Floats: ...
