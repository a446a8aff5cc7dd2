"""A mixture density net: the feed-forward net, giving a mixture of normals for the next change.

It trains on likelihood, so a wide component takes the outliers. The forecast is the mixture's mean.
"""

from typing import ClassVar

import numpy as np

from volcore.arrays import Floats
from volcore.studies.nprvm.rivals.feed_forward import FeedForward

COMPONENTS = 2
_LEAST_VARIANCE = 0.01  # of the targets' own, so that no component collapses on tied changes


class MixtureDensity(FeedForward):
    outputs: ClassVar[int] = 3 * COMPONENTS  # logits, means and log variances

    def loss_gradient(self, outputs: Floats, targets: Floats) -> Floats:
        logits, means, spreads = np.split(outputs, 3, axis=1)
        free = np.exp(spreads)
        variance = free + _LEAST_VARIANCE
        pull = (means - targets) / variance
        squares = pull * (means - targets)
        blame = _softmax(logits - (squares + np.log(variance)) / 2)
        by_spread = blame * (1 - squares) * free / (2 * variance)
        return np.concatenate([_softmax(logits) - blame, blame * pull, by_spread], axis=1)

    def mean(self, outputs: Floats) -> Floats:
        logits, means, _ = np.split(outputs, 3, axis=1)
        return (_softmax(logits) * means).sum(axis=1)


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
