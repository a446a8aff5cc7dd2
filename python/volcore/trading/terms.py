"""What trading costs, and how large a trade is."""

from dataclasses import dataclass
from math import inf
from typing import Literal, get_args

from volcore.errors import InputError, require_days, require_positive

Size = Literal["premium", "vega"]

#: The default stake as a share of the capital. At 20% volatility the two are the same trade.
_USUAL_STAKES = {"premium": 0.1, "vega": 0.005}


@dataclass(frozen=True)
class Terms:
    cost: float = 0.0  # a fraction of the premium each way, on top of the quoted spread
    round_trip: bool = False  # close and reopen, even in the same contract
    delay: int = 0  # days from a signal to its trade
    hedge: bool = False
    spread: float = 1.0  # the share of the way from the mid to the quote that a fill gives up
    commission: float = 0.0  # money for each contract bought or sold
    multiplier: float = 100.0  # units of the underlying in a contract
    hedge_cost: float = 0.0  # a fraction of the value of the forwards traded
    size: Size = "premium"
    stake: float | None = None  # money: the premium of a trade, or its gain from a volatility point
    capital: float | None = None

    def __post_init__(self) -> None:
        fractions = {
            "cost is a fraction of the premium, such as 0.006": self.cost,
            "hedge cost is a fraction of the value traded, such as 0.0002": self.hedge_cost,
        }
        for meaning, value in fractions.items():
            if not 0 <= value < 1:
                raise InputError(f"The {meaning}, and cannot be {value}.")
        require_days("delay", self.delay)
        if self.delay < 0:
            raise InputError(f"The delay cannot be negative: {self.delay}.")
        if not 0 <= self.spread <= 1:
            raise InputError(f"The share of the spread paid is from 0 to 1, not {self.spread}.")
        if not 0 <= self.commission < inf:
            raise InputError(f"The commission is money for a contract, not {self.commission}.")
        if self.hedge_cost and not self.hedge:
            raise InputError("--hedge-cost needs --hedge.")
        if self.size not in get_args(Size):
            raise InputError(f"Trades are sized by premium or vega, not {self.size!r}.")
        for name in ("multiplier", "stake", "capital"):
            if (amount := getattr(self, name)) is not None:
                require_positive(f"The {name}", amount)

    @property
    def staked(self) -> float:
        return self.stake or (self.capital * _USUAL_STAKES[self.size] if self.capital else 1.0)

    @property
    def base(self) -> float:
        """The money of which returns are fractions."""
        return self.capital or self.staked

    @property
    def fee(self) -> float:
        """The commission on a call and a put, in their price's units."""
        return 2 * self.commission / self.multiplier
