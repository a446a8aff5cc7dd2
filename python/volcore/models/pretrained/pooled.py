"""The architecture as a forecaster that learns from whatever panel it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.pretrained.examples import subjects_of
from volcore.models.pretrained.features import MIN_DAYS, check_history
from volcore.models.pretrained.network import initial_layers
from volcore.models.pretrained.trained import TrainedNetwork, check_target
from volcore.models.pretrained.vintages import Vintage
from volcore.models.target import Target


@dataclass(frozen=True)
class _Regime:
    learning_rate: float
    days_per_step: int
    steps: range


_FROM_SCRATCH = _Regime(4e-3, 300, range(50, 4001))
_FINE_TUNING = _Regime(4e-4, 800, range(20, 1001))


@dataclass(frozen=True)
class PooledNetwork:
    """Trains from random weights, or fine-tunes `start`. By default `steps` grows with the data.

    Of `start`'s vintages it takes the one that serves the data's last date.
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
        return replace(self.fit_universes([(Universe(histories), 1.0)]), target=target)

    def fit_universes(self, shares: Sequence[tuple[Universe, float]]) -> TrainedNetwork:
        """Each universe is one panel, and comes with its share of the examples."""
        rng = np.random.default_rng(self.seed)
        subjects = []
        for universe, share in shares:
            long_enough = [history for history in universe.histories if len(history) >= MIN_DAYS]
            for history in long_enough:
                check_history(history)
            subjects += subjects_of(replace(universe, histories=long_enough), share, rng)
        if not subjects:
            raise InputError(f"No series has the {MIN_DAYS} daily returns that training needs.")
        from volcore.models.pretrained.training import fit_layers

        histories = [subject.history for subject in subjects]
        until = max(history.dates[-1] for history in histories).astype("datetime64[D]")
        start = self.start.vintage_for(until) if self.start else Vintage(until, initial_layers(rng))
        steps, rate = self.steps_for(histories), self._regime.learning_rate
        layers = fit_layers(start.layers, subjects, steps, rate, rng, self.device, self.progress)
        return TrainedNetwork(self.name, (Vintage(max(until, start.trained_until), layers),))

    @property
    def _regime(self) -> _Regime:
        return _FINE_TUNING if self.start else _FROM_SCRATCH
