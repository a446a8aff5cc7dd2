"""What is being forecast."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError, require_days
from volcore.models.measures import MEASURES, daily_variance
from volcore.volatility import rolling_mean, rolling_volatility

TargetKind = Literal["forward", "rolling", "change", "direction"]

_ROUNDING = 1e-12  # a relative move this small is arithmetic noise, whose sign depends on units


@dataclass(frozen=True)
class Target:
    """For an origin t and each horizon h, in annualised decimal volatility:

    - `forward`: the root of the mean variance over days t+1 … t+h, by the daily `measure`;
    - `rolling`: the volatility of the trailing `window` days, as it stands on day t+h;
    - `change`: that, less its value on day t;
    - `direction`: the sign of the change, +1 for a rise and −1 otherwise.

    A volatility series is its own `rolling` value. `level` is the coverage asked of intervals.
    """

    kind: TargetKind = "forward"
    horizons: tuple[int, ...] = (1,)
    window: int = 21
    level: float = 0.9
    measure: str = "returns"

    def __post_init__(self) -> None:
        if not self.horizons or min(self.horizons) < 1:
            raise InputError(f"Horizons must be 1 or more, not {list(self.horizons)}.")
        if not 0 < self.level < 1:
            raise InputError(f"The interval level must lie between 0 and 1, not {self.level}.")
        require_days("The window", self.window)
        if self.window < 2:
            raise InputError(f"The window must be at least 2, not {self.window}.")
        if self.measure not in MEASURES:
            raise InputError(
                f"Unknown measure {self.measure!r}. Choose from {', '.join(MEASURES)}."
            )
        if self.measure != "returns" and self.kind != "forward":
            raise InputError(f"The {self.measure} measure applies to the forward target only.")

    def warm_up(self, history: History) -> int:
        """How many rows come before the first `current` value."""
        return 0 if history.kind == "volatility" else self.window - 1

    def current(self, history: History) -> Floats:
        """Each row's trailing volatility."""
        if history.kind == "volatility":
            return history.values
        return rolling_volatility(history.returns, self.window, history.periods_per_year)

    def changes(self, history: History) -> Floats:
        """Each row's move in `current` since the row before."""
        current = self.current(history)
        return _difference(current, shifted(current, -1))

    def outcomes(self, history: History) -> Floats:
        """Origin × horizon. An outcome that falls past the end of `history` is NaN."""
        if self.kind == "forward":
            variance = daily_variance(history, self.measure)
            means = [shifted(rolling_mean(variance, h), h) for h in self.horizons]
            return np.sqrt(np.maximum(means, 0)).T
        current = self.current(history)
        later = np.column_stack([shifted(current, h) for h in self.horizons])
        return self.from_rolling(later, current)

    def from_rolling(self, later: Floats, current: Floats) -> Floats:
        """Origin × horizon values of the trailing volatility, in this target's own terms."""
        if self.kind in ("forward", "rolling"):
            return later
        change = _difference(later, current[:, None])
        return change if self.kind == "change" else np.sign(change) - (change == 0)


def shifted(values: Floats, ahead: int) -> Floats:
    """Row t takes the value of row t + `ahead`."""
    padding = np.full(min(abs(ahead), len(values)), np.nan)
    return np.concatenate([values[ahead:], padding] if ahead > 0 else [padding, values[:ahead]])


def _difference(later: Floats, earlier: Floats) -> Floats:
    change = later - earlier
    return np.where(np.abs(change) <= _ROUNDING * earlier, 0.0, change)
