"""The paper's two ways to train: one network for all series, or one for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.cnn.network import (
    Example,
    Network,
    blank_layers,
    network_inputs,
    network_labels,
    shared_fields,
)
from volcore.models.cnn.recipe import Recipe
from volcore.models.cnn.trained import INDIVIDUAL, JOINT, TrainedCnn
from volcore.models.log_variance import BiasCorrection
from volcore.models.nets.causal import Layer
from volcore.models.target import Target

if TYPE_CHECKING:
    from volcore.models.cnn.training import Lesson

VALIDATION_SHARE = 0.2  # of the training dates, on the forward target
_LEAST_WINDOWS = 32
_GRID = 2.0**16  # standardised values are rounded, or training would amplify the last bit's noise
_NO_SPREAD = 1e-9  # of the mean


def days_needed(history: History, target: Target, recipe: Recipe) -> int:
    """The fewest rows worth training on: one small batch of whole windows, and their labels."""
    warm_up = 0 if target.kind == "forward" else target.warm_up(history)
    return warm_up + recipe.window + max(target.horizons) + _LEAST_WINDOWS - 1


@dataclass(frozen=True)
class _Cnn:
    """`device` is `auto`, `cpu` or `cuda`. `progress=None` shows a bar only on a terminal."""

    name: ClassVar[str]
    recipe: Recipe = field(default_factory=Recipe)
    seed: int = 0
    device: str = "auto"
    progress: bool | None = None

    def fit_pooled(self, histories: Sequence[History], target: Target) -> TrainedCnn:
        from volcore.models.cnn.training import ATTEMPTS, train

        usable = [h for h in histories if len(h) >= days_needed(h, target, self.recipe)]
        if not usable:
            raise InputError(
                f"No series is long enough to train a CNN with a {self.recipe.window}-day window."
            )
        groups = {JOINT: usable} if self.name == JOINT else {h.name: [h] for h in usable}
        sets = {name: _TrainingSet(group, target) for name, group in groups.items()}
        varying = {name: data for name, data in sets.items() if data.spread}
        lessons = [data.lesson(self.recipe.window) for data in varying.values()]
        outcomes = train(lessons, self.recipe, self.seed, self.device, self.name, self.progress)
        learnt = {name: outcome.layers for name, outcome in zip(varying, outcomes, strict=True)}
        blank = blank_layers(self.recipe, len(target.horizons))  # gives a constant series' mean
        networks = {
            name: data.network(layers, self.recipe)
            for name, data in sets.items()
            if (layers := learnt.get(name, blank)) is not None
        }
        if not networks:
            raise InputError(
                f"The network died or diverged in all of {ATTEMPTS} attempts. "
                "Try more filters, fewer layers or a lower learning rate."
            )
        return TrainedCnn(
            self.name,
            self.recipe,
            target,
            networks,
            trained_on=tuple(history.name for history in usable),
            trained_until=max(history.dates[-1] for history in usable),
            seed=self.seed,
            restarts=sum(outcome.restarts for outcome in outcomes),
        )


class JointCnn(_Cnn):
    """One network learns from every series, and forecasts any series, seen or not."""

    name = JOINT


class IndividualCnn(_Cnn):
    """Each series has a network that learns from it alone. All train in one batched pass."""

    name = INDIVIDUAL


class _TrainingSet:
    """What one network learns from, and the scale that it learns on."""

    def __init__(self, histories: Sequence[History], target: Target) -> None:
        self._histories, self._target = histories, target
        self._fields = shared_fields(histories, target)
        self._inputs = [network_inputs(history, target, self._fields) for history in histories]
        values = np.concatenate(self._inputs)
        self.mean, spread = float(values.mean()), float(values.std())
        self.spread = spread if spread > _NO_SPREAD * abs(self.mean) else 0.0

    def lesson(self, window: int) -> Lesson:
        """The paper trains on every window. Daily variance is so noisy that this would overfit,
        so on `forward` the last dates are kept back to say when to stop.
        """
        from volcore.models.cnn.training import Lesson

        examples = [
            (self._standard(inputs), self._standard(network_labels(history, self._target)))
            for inputs, history in zip(self._inputs, self._histories, strict=True)
        ]
        if self._target.kind != "forward":
            return Lesson(examples)
        ahead = max(self._target.horizons)
        origins = np.concatenate([h.dates[window - 1 : -ahead] for h in self._histories])
        last_trained = np.sort(origins)[int((1 - VALIDATION_SHARE) * (len(origins) - 1))]
        training: list[Example] = []
        validation: list[Example] = []
        for history, (inputs, labels) in zip(self._histories, examples, strict=True):
            rows = history.rows_through(last_trained)
            if rows >= window:
                training.append((inputs[:rows], labels[:rows]))
            if rows < len(history):
                start = max(rows - window + 1, 0)
                validation.append((inputs[start:], labels[start:]))
        return Lesson(training, validation)

    def _standard(self, values: Floats) -> Floats:
        return np.round((values - self.mean) / self.spread * _GRID) / _GRID

    def network(self, layers: Sequence[Layer], recipe: Recipe) -> Network:
        network = Network(layers, recipe.dilations, self.mean, self.spread, self._fields)
        if self._target.kind != "forward":
            return network
        whole = slice(recipe.window - 1, None)
        predicted = np.concatenate([network.predict(inputs)[whole] for inputs in self._inputs])
        outcomes = np.concatenate([self._target.outcomes(h)[whole] for h in self._histories])
        correction = BiasCorrection.fit(predicted, outcomes, self._target.horizons)
        return replace(network, correction=correction)
