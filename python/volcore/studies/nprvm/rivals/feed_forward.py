"""A net with one tanh layer, fitted to the changes by squared error.

Validation picks how long it trains, which is early stopping. The nets are so small that plain
arrays, with all windows at once, train them in less time than torch takes to load.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from volcore.arrays import Floats
from volcore.studies.nprvm.rivals.base import Fit, LaggedFamily, Lags, with_constant

HIDDEN = 5
STOPS = (10, 25, 60)  # steps of Rprop on the whole window
_FIRST_STEP, _LONGEST_STEP = 0.02, 0.5


@dataclass(frozen=True)
class FeedForward(LaggedFamily):
    seed: int = 0
    outputs: ClassVar[int] = 1

    @property
    def labels(self) -> list[str]:
        return [f"steps={steps}" for steps in STOPS]

    def loss_gradient(self, outputs: Floats, targets: Floats) -> Floats:
        """By each of the window × output × day `outputs`. `targets` is window × 1 × day."""
        return outputs - targets

    def mean(self, outputs: Floats) -> Floats:
        return outputs[:, 0]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        inputs = np.ascontiguousarray(with_constant(lags.inputs).mT)
        later, targets = with_constant(lags.later).mT, lags.targets[:, None]
        size = HIDDEN * (self.dimension + 1) + self.outputs * (HIDDEN + 1)
        start = np.random.default_rng(self.seed).normal(0, 0.2, size)
        weights = np.tile(start, (len(inputs), 1))
        steps, previous = np.full(weights.shape, _FIRST_STEP), np.zeros(weights.shape)
        for done in range(1, STOPS[-1] + 1):
            direction = np.sign(self.gradient(weights, inputs, targets))
            agreement = direction * previous
            steps = np.minimum(
                steps * np.choose(1 + agreement.astype(int), [0.5, 1, 1.2]), _LONGEST_STEP
            )
            previous = np.where(agreement < 0, 0, direction)
            weights -= previous * steps
            if done in STOPS:
                yield self.mean(self.forward(weights, later)[1]), size

    def forward(self, weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        """The hidden units and the outputs, for window × input × day `inputs`."""
        first, second, bias = self._layers(weights)
        hidden = np.tanh(first @ inputs)
        return hidden, second @ hidden + bias

    def gradient(self, weights: Floats, inputs: Floats, targets: Floats) -> Floats:
        hidden, outputs = self.forward(weights, inputs)
        by_output = self.loss_gradient(outputs, targets)
        by_hidden = (self._layers(weights)[1].mT @ by_output) * (1 - hidden**2)
        parts = [by_hidden @ inputs.mT, by_output @ hidden.mT, by_output.sum(axis=2)]
        return np.hstack([part.reshape(len(weights), -1) for part in parts])

    def _layers(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        count = len(weights)
        first, second, bias = np.hsplit(weights, [HIDDEN * (self.dimension + 1), -self.outputs])
        return first.reshape(count, HIDDEN, -1), second.reshape(count, -1, HIDDEN), bias[..., None]
