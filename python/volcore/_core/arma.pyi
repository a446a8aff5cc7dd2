from volcore.arrays import Floats

MAX_ORDER: int

def fit_grid(
    series: Floats, max_p: int, max_q: int, with_mean: bool
) -> list[tuple[Floats, Floats, float, float, float, bool]]: ...
def forecasts(series: Floats, ar: Floats, ma: Floats) -> Floats: ...
