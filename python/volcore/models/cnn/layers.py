"""Dilated causal convolutions over whole series, for many independent networks at once.

Tensors are network × channel × day × series. With series innermost, a lag is an offset into one
contiguous row, so a layer is a few matrix products with no copies, which at these sizes is faster
than `conv1d`. Nothing is padded: a layer's output lacks the first `reach` days of its input.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from volcore.errors import InputError


def causal_conv(inputs: Tensor, weight: Tensor, bias: Tensor, lag: int) -> Tensor:
    """network × channel × position, with taps `lag` positions apart and the oldest first.

    `weight` is tap × network × output × input, and `bias` network × output × 1.
    """
    length = inputs.shape[2] - (len(weight) - 1) * lag
    outputs = torch.baddbmm(bias, weight[0], inputs[:, :, :length])
    for tap in range(1, len(weight)):
        outputs.baddbmm_(weight[tap], inputs[:, :, tap * lag : tap * lag + length])
    return outputs


class CausalConv(nn.Module):
    """One linear layer, with Glorot-uniform weights drawn from `rng`. `taps=1` mixes channels."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        rng: np.random.Generator,
        *,
        taps: int = 2,
        dilation: int = 1,
        networks: int = 1,
    ) -> None:
        super().__init__()
        limit = math.sqrt(6 / (taps * (inputs + outputs)))
        weight = rng.uniform(-limit, limit, (taps, networks, outputs, inputs))
        self.weight = nn.Parameter(torch.tensor(weight, dtype=torch.float32))
        self.bias = nn.Parameter(torch.zeros(networks, outputs, 1, dtype=torch.float32))
        self.dilation = dilation
        self.reach = (taps - 1) * dilation

    def forward(self, inputs: Tensor) -> Tensor:
        series = inputs.shape[3]
        outputs = causal_conv(inputs.flatten(2), self.weight, self.bias, self.dilation * series)
        return outputs.unflatten(2, (-1, series))


class CausalStack(nn.Module):
    """Two-tap ReLU layers of `filters` channels, one per dilation, then a 1×1 output.

    With `residual`, each layer after the first adds its input to its result.
    """

    def __init__(
        self,
        inputs: int,
        filters: int,
        outputs: int,
        dilations: Sequence[int],
        rng: np.random.Generator,
        *,
        residual: bool = False,
        networks: int = 1,
    ) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(
            CausalConv(filters if depth else inputs, filters, rng, dilation=d, networks=networks)
            for depth, d in enumerate(dilations)
        )
        self.output = CausalConv(filters, outputs, rng, taps=1, networks=networks)
        self.residual = residual
        self.reach = sum(dilations)

    def forward(self, signal: Tensor) -> Tensor:
        for depth, layer in enumerate(self.hidden):
            result = layer(signal).relu()
            signal = result + signal[:, :, layer.reach :] if self.residual and depth else result
        return self.output(signal)


def pick_device(name: str) -> torch.device:
    """`auto` (CUDA when present), `cpu` or `cuda`."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, not {name!r}.")
    use_cuda = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not use_cuda:
        raise InputError("torch finds no CUDA device here; use the device auto or cpu.")
    return torch.device("cuda" if use_cuda else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Keeps torch on the calling thread, so that no sum depends on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
