"""Training examples as runs of consecutive days, so that neighbouring windows share their work.

A segment of `days` windows is `days + window - 1` inputs. Each window is in exactly one segment.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from volcore.arrays import Integers
from volcore.models.cnn.network import Example

STEPS_PER_EPOCH = 53  # what the paper's 1,700 windows of one stock make in batches of 32
BATCH_RANGE = (32, 4096)
SEGMENT_RANGE = (4, 16)  # per batch; more are less alike, but each repeats a window's work
_SHORTEST_SEGMENT = 8


def batch_shape(windows: int) -> tuple[int, int]:
    """Days per segment and segments per step, for a training set of this many windows."""
    batch = int(np.clip(windows / STEPS_PER_EPOCH, *BATCH_RANGE))
    segments = int(np.clip(batch // (2 * _SHORTEST_SEGMENT), *SEGMENT_RANGE))
    return math.ceil(batch / segments), segments


class Minibatch(NamedTuple):
    """Each is … × network × channel × day × segment. `mask` is 1 where a label counts."""

    inputs: Tensor
    labels: Tensor
    mask: Tensor


@dataclass(frozen=True)
class Segments:
    """Every network's segments on the device, as segment × channel × day.

    Segment 0 is blank. `owned` holds the numbers of each network's own.
    """

    inputs: Tensor
    labels: Tensor
    mask: Tensor
    owned: Sequence[Integers]

    @classmethod
    def cut(
        cls,
        groups: Sequence[Sequence[Example]],
        window: int,
        horizons: int,
        days: int,
        device: torch.device,
    ) -> Segments:
        """`groups` holds each network's examples."""
        inputs = [np.zeros((1, 1, days + window - 1), np.float32)]
        labels = [np.full((1, horizons, days), np.nan, np.float32)]
        owned, total = [], 1
        for examples in groups:
            first = total
            for example in examples:
                own_inputs, own_labels = _cut(example, window, days)
                inputs.append(own_inputs)
                labels.append(own_labels)
                total += len(own_inputs)
            owned.append(np.arange(first, total))
        signal, outcome = (torch.from_numpy(np.concatenate(p)).to(device) for p in (inputs, labels))
        return cls(signal, outcome.nan_to_num(), (~outcome.isnan()).float(), owned)

    def shuffled(self, rng: np.random.Generator, per_step: int) -> Minibatch:
        """One epoch, step by step. A network with fewer segments sits out the last steps."""
        steps = math.ceil(max(map(len, self.owned)) / per_step)
        numbers = self._padded([rng.permutation(own) for own in self.owned], steps * per_step)
        return self._take(numbers.reshape(-1, steps, per_step).swapaxes(0, 1))

    def spread(self, most: int) -> Minibatch:
        """One batch of each network's segments, thinned evenly to at most `most`."""
        chosen = [own[:: math.ceil(len(own) / most) or 1] for own in self.owned]
        return self._take(self._padded(chosen, max(1, *map(len, chosen))))

    @staticmethod
    def _padded(numbers: Sequence[Integers], length: int) -> Integers:
        return np.array([np.pad(own, (0, length - len(own))) for own in numbers])

    def _take(self, numbers: Integers) -> Minibatch:
        index = torch.from_numpy(numbers).to(self.inputs.device)
        parts = (self.inputs, self.labels, self.mask)
        return Minibatch(*(part[index].movedim(-3, -1).contiguous() for part in parts))


def _cut(example: Example, window: int, days: int) -> tuple[np.ndarray, np.ndarray]:
    """The segments that hold a label for a whole window."""
    inputs, labels = example[0], example[1][window - 1 :]
    spare = -len(labels) % days
    inputs = np.pad(inputs.astype(np.float32), (0, spare), mode="edge")
    labels = np.pad(labels.astype(np.float32), ((0, spare), (0, 0)), constant_values=np.nan)
    inputs = sliding_window_view(inputs, days + window - 1)[::days, None]
    labels = labels.reshape(-1, days, labels.shape[1]).swapaxes(1, 2)
    used = ~np.isnan(labels).all(axis=(1, 2))
    return inputs[used], labels[used]
