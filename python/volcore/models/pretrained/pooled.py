"""The architecture as a forecaster that learns from whatever panel it is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.pretrained.features import MIN_DAYS, check_history
from volcore.models.pretrained.network import initial_layers
from volcore.models.pretrained.trained import TrainedNetwork, check_target
from volcore.models.target import Target


@dataclass(frozen=True)
class _Regime:
    learning_rate: float
    days_per_step: int
    steps: range


_FROM_SCRATCH = _Regime(6e-3, 300, range(50, 4001))
_FINE_TUNING = _Regime(4e-4, 800, range(20, 1001))


@dataclass(frozen=True)
class PooledNetwork:
    """Trains from random weights, or fine-tunes `start`. By default `steps` grows with the data.

    `progress` shows a bar on stderr: always, never, or (None) on a terminal.
    """

    name: str = "pooled-network"
    start: TrainedNetwork | None = None
    steps: int | None = None
    seed: int = 0
    device: str = "auto"
    progress: bool | None = False

    def __post_init__(self) -> None:
        if self.steps is not None and self.steps < 1:
            raise InputError(f"Training needs 1 or more steps, not {self.steps}.")

    def steps_for(self, histories: Sequence[History]) -> int:
        regime = self._regime
        wanted = sum(map(len, histories)) // regime.days_per_step
        return self.steps or min(max(wanted, regime.steps[0]), regime.steps[-1])

    def fit_pooled(self, histories: Sequence[History], target: Target) -> TrainedNetwork:
        check_target(target)
        histories = [history for history in histories if len(history) >= MIN_DAYS]
        if not histories:
            raise InputError(f"No series has the {MIN_DAYS} daily returns that training needs.")
        for history in histories:
            check_history(history)
        from volcore.models.pretrained.training import fit_layers

        rng = np.random.default_rng(self.seed)
        layers = fit_layers(
            self.start.layers if self.start else initial_layers(rng),
            histories,
            self.steps_for(histories),
            self._regime.learning_rate,
            rng,
            self.device,
            self.progress,
        )
        seen = [history.dates[-1] for history in histories]
        until = max([*seen, self.start.trained_until] if self.start else seen)
        return TrainedNetwork(self.name, layers, until.astype("datetime64[D]"), target)

    @property
    def _regime(self) -> _Regime:
        return _FINE_TUNING if self.start else _FROM_SCRATCH
