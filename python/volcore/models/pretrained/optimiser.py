"""AdamW for most layers, and Muon for the wide ones, whose inputs are highly correlated."""

import torch
from torch import Tensor

from volcore.models.pretrained.features import GAUGES
from volcore.models.pretrained.network import Layers

_DECAY = 0.25
_WIDE = ("state", "mix", "timing", "belief", "second_state")
#: These cannot learn dates by heart, and their weights do not decay.
_UNDECAYED = ("caution", "quantiles", *GAUGES, *(f"{gauge}_state" for gauge in GAUGES))
_MOMENTUM, _LARGEST_GRADIENT = 0.95, 5.0


class Optimiser:
    """Moves the tensors of `layers` in place."""

    def __init__(self, layers: Layers) -> None:
        weights = {name: weight for name, (weight, _) in layers.items()}
        biases = [bias for _, bias in layers.values()]
        self._parameters = [*weights.values(), *biases]
        self._wide = [weights.pop(name) for name in _WIDE]
        self._momenta = [torch.zeros_like(weight[0]) for weight in self._wide]
        undecayed = [weights.pop(name) for name in _UNDECAYED] + biases
        groups = [
            {"params": list(weights.values()), "weight_decay": _DECAY},
            {"params": undecayed, "weight_decay": 0},
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def step(self, rate: float) -> None:
        """Uses the gradients, and clears them."""
        torch.nn.utils.clip_grad_norm_(self._parameters, _LARGEST_GRADIENT, foreach=True)
        for group in self._adam.param_groups:
            group["lr"] = rate
        self._adam.step()
        with torch.no_grad():
            for weight, momentum in zip(self._wide, self._momenta, strict=True):
                momentum.lerp_(weight.grad[0], 1 - _MOMENTUM)
                direction = _orthogonalised(weight.grad[0].lerp(momentum, _MOMENTUM))
                as_long_as_adams = 0.2 * max(direction.shape) ** 0.5
                weight.mul_(1 - rate * _DECAY).sub_(direction, alpha=rate * as_long_as_adams)
        for parameter in self._parameters:
            parameter.grad = None


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near 1, by Newton-Schulz steps."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
