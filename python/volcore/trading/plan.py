"""Which straddle is traded, and for how long."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from volcore.errors import MAX_DAYS, InputError, require_days

Hold = int | Literal["expiry"]
Strike = Literal["spot", "forward"]


@dataclass(frozen=True)
class Plan:
    """The defaults are the study's: next month's expiry, the strike at the spot, and one day."""

    days: int | None = None  # calendar days to the expiry that is wanted
    hold: Hold = 1  # trading days
    strike: Strike | None = None
    rate: float = 0.0  # a year, compounded continuously

    def __post_init__(self) -> None:
        if self.days is not None:
            _require_count("days", self.days, "a whole number")
        if self.hold != "expiry":
            _require_count("hold", self.hold, "'expiry' or a whole number")
        if self.strike not in (None, *get_args(Strike)):
            raise InputError(f"The strike is at the spot or the forward, not {self.strike!r}.")
        require_rate(self.rate)

    @property
    def strike_at(self) -> Strike:
        """Once the study's rule is left, the default is the strike with the least delta."""
        return self.strike or ("spot" if (self.days, self.hold) == (None, 1) else "forward")

    @property
    def rows(self) -> int:
        """For which a trade is held, unless it expires first."""
        return MAX_DAYS if self.hold == "expiry" else self.hold


def require_rate(rate: float) -> None:
    if not -0.1 <= rate <= 0.6:
        raise InputError(f"The rate is a decimal from -0.1 to 0.6, such as 0.04, not {rate}.")


def _require_count(name: str, count: object, kind: str) -> None:
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"{name} must be {kind} of at least 1, not {count!r}.")
    require_days(name, int(count))
