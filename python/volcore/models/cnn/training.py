"""Training any number of independent networks in one batched pass."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from volcore.models.cnn.gradient import Backpropagation
from volcore.models.cnn.network import Example, Layer
from volcore.models.cnn.optimisers import OPTIMISERS
from volcore.models.cnn.recipe import Recipe
from volcore.models.cnn.segments import Minibatch, Segments, batch_shape
from volcore.models.cnn.stack import CausalStack
from volcore.models.nets.devices import one_thread, pick_device

ATTEMPTS = 5
PATIENCE = 15  # epochs without a better validation loss
_PROBE_SEGMENTS = 32
_VALIDATION_SEGMENTS = 512
_VALIDATION_DAYS = 128
# Steps this small hold the GIL, so threads would gain nothing, and race to restore torch's setting.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Lesson:
    """What one network learns from. With `validation`, it keeps its best epoch and stops early."""

    training: Sequence[Example]
    validation: Sequence[Example] = ()


@dataclass(frozen=True)
class Outcome:
    """`layers` is None if the network died at every attempt."""

    layers: list[Layer] | None
    restarts: int


def train(
    lessons: Sequence[Lesson],
    recipe: Recipe,
    seed: int,
    device: str,
    label: str,
    progress: bool | None,
) -> list[Outcome]:
    """One network per lesson. One that dies on its training data starts again with new weights."""
    outcomes = [Outcome(None, 0)] * len(lessons)
    pending = list(range(len(lessons)))
    for attempt in range(ATTEMPTS):
        if not pending:
            break
        rng = np.random.default_rng([seed, attempt])
        epochs = tqdm(
            range(recipe.epochs),
            f"{label}, restart {attempt}" if attempt else label,
            unit="epoch",
            leave=False,
            mininterval=1,
            disable=None if progress is None else not progress,
        )
        with epochs, _ONE_AT_A_TIME, one_thread(), torch.inference_mode():
            trainer = Trainer([lessons[i] for i in pending], recipe, rng, pick_device(device))
            for number, layers in zip(pending, trainer.run(epochs), strict=True):
                outcomes[number] = Outcome(layers, attempt)
        pending = [number for number in pending if outcomes[number].layers is None]
    return outcomes


class Trainer:
    """One attempt at all `lessons`, with the data held on `device`."""

    def __init__(
        self,
        lessons: Sequence[Lesson],
        recipe: Recipe,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        window, horizons = recipe.window, lessons[0].training[0][1].shape[1]
        windows = max(sum(len(x) - window + 1 for x, _ in lesson.training) for lesson in lessons)
        days, self._per_step = batch_shape(windows)
        self._rng = rng
        self._segments = Segments.cut([t.training for t in lessons], window, horizons, days, device)
        self._probe = self._segments.spread(_PROBE_SEGMENTS)
        self._validation = Segments.cut(
            [lesson.validation for lesson in lessons], window, horizons, _VALIDATION_DAYS, device
        ).spread(_VALIDATION_SEGMENTS)
        self._stack = stack = CausalStack(recipe, horizons, len(lessons), rng, device)
        self._backpropagation = Backpropagation(stack, days, self._per_step)
        self._weights = stack.weights
        self._step = OPTIMISERS[recipe.optimiser](
            stack.weights, stack.gradient, recipe.learning_rate
        )

    def epoch(self) -> Tensor:
        """Learn from each window once. Gives the mean weights, free of the last steps' jitter."""
        epoch = self._segments.shuffled(self._rng, self._per_step)
        total = torch.zeros_like(self._weights)
        for step in zip(*epoch, strict=True):
            self._backpropagation.run(Minibatch(*step))
            self._step()
            total += self._weights
        return total / len(epoch.inputs)

    def run(self, epochs: Iterable[int]) -> list[list[Layer] | None]:
        """Each network's layers after its last or best epoch, or None if it is dead."""
        networks = len(self._segments.owned)
        kept: list[list[Layer] | None] = [None] * networks
        best, best_epoch = np.full(networks, np.inf), np.zeros(networks)
        for epoch in epochs:
            mean, latest = self.epoch(), self._weights.clone()
            self._weights.copy_(mean)
            alive = self._alive()
            loss = self._loss(self._validation)  # 0 with no validation, so the last epoch wins
            learning = epoch - best_epoch <= PATIENCE
            improved = learning & alive & (loss <= best)
            best[improved], best_epoch[improved] = loss[improved], epoch
            layers = [(w.cpu().numpy(), b.cpu().numpy()) for w, b in self._stack.layers]
            for network in np.flatnonzero(improved):
                kept[network] = [(w[:, network].copy(), b[network].flatten()) for w, b in layers]
            for network in np.flatnonzero(learning & ~alive):
                kept[network] = None
            self._weights.copy_(latest)
            if not (learning & alive).any():
                break
        return kept

    def _alive(self) -> np.ndarray:
        """A dead network gives one value whatever it is shown, or no number at all."""
        outputs, shown = self._stack(self._probe.inputs)[:, 0], self._probe.mask[:, 0] > 0
        highest = outputs.where(shown, -torch.inf).amax((1, 2))
        spread = highest - outputs.where(shown, torch.inf).amin((1, 2))
        return (spread.isfinite() & (spread > 1e-5)).cpu().numpy()

    def _loss(self, batch: Minibatch) -> np.ndarray:
        errors = (self._stack(batch.inputs) - batch.labels) * batch.mask
        return errors.square().sum((1, 2, 3)).cpu().numpy()
