from volcore.arrays import Floats

def quantiles(
    opening: Floats, entering: Floats, leaving: Floats, share: float, run: float, /
) -> Floats: ...
def spreads(opening: Floats, entering: Floats, leaving: Floats, cap: float, /) -> Floats: ...
def tail_losses(
    opening: Floats,
    entering: Floats,
    leaving: Floats,
    own_weight: float,
    shape_weight: float,
    point_weight: float,
    shape: Floats,
    share: float,
    furthest: float,
    scales: Floats,
    curvatures: Floats,
    /,
) -> Floats: ...
