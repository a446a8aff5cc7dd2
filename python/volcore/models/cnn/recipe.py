"""The network's shape and how it is trained. The defaults are the paper's."""

from dataclasses import dataclass
from numbers import Integral

from volcore.errors import InputError, require_positive

PAPER_DEPTH = 6
LEARNING_RATES = {"adadelta": 1.0, "adam": 1e-3, "sgd": 1e-2}
_MOST = {"depth": 12, "filters": 256, "epochs": 100_000}


@dataclass(frozen=True)
class Recipe:
    """`window` is how many days a forecast sees, at most 2 ** `depth`.

    Leave either at 0 to have it follow from the other, and `learning_rate` at 0 for the
    optimiser's usual one.
    """

    depth: int = 0
    filters: int = 8
    window: int = 0
    optimiser: str = "adadelta"
    learning_rate: float = 0.0
    epochs: int = 300

    def __post_init__(self) -> None:
        if self.optimiser not in LEARNING_RATES:
            raise InputError(
                f"The optimiser must be one of {', '.join(LEARNING_RATES)}, not {self.optimiser!r}."
            )
        for name in ("window", *_MOST):
            if not isinstance(value := getattr(self, name), Integral):
                raise InputError(f"{name} must be a whole number, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if self.window and not 2 <= self.window <= 2 ** _MOST["depth"]:
            raise InputError(
                f"The window must be from 2 to {2 ** _MOST['depth']} days, not {self.window}."
            )
        self._default("depth", (self.window - 1).bit_length() if self.window else PAPER_DEPTH)
        for name, most in _MOST.items():
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"{name} must be from 1 to {most}, not {getattr(self, name)}.")
        self._default("window", 2**self.depth)
        if not self.depth < self.window <= 2**self.depth:
            raise InputError(
                f"{self.depth} layers can see {self.depth + 1} to {2**self.depth} days, not "
                f"{self.window}. Give only the depth or only the window."
            )
        self._default("learning_rate", LEARNING_RATES[self.optimiser])
        require_positive("The learning rate", self.learning_rate)

    def _default(self, name: str, value: float) -> None:
        object.__setattr__(self, name, getattr(self, name) or value)

    @property
    def dilations(self) -> list[int]:
        """1, 2, 4, …, with the last ones cut so that the network sees exactly `window` days."""
        dilations: list[int] = []
        for layer in range(self.depth):
            later_layers = self.depth - 1 - layer
            dilations.append(min(2**layer, self.window - 1 - sum(dilations) - later_layers))
        return dilations
