"""Dilated causal convolutions over whole series, for many independent networks at once.

Tensors are network × channel × day × series. With series innermost, a lag is an offset into one
contiguous row, so a layer is a few matrix products with no copies, which at these sizes is faster
than `conv1d`. Nothing is padded: a layer's output lacks the first `reach` days of its input.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from volcore.models.nets.causal import convolve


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
        layer = self.weight, self.bias[..., 0]
        outputs = convolve(inputs.flatten(2), layer, self.dilation * series)
        return outputs.unflatten(2, (-1, series))


class CausalStack(nn.Module):
    """Two-tap ReLU layers of `filters` channels, one per dilation, then a 1×1 output."""

    def __init__(
        self,
        inputs: int,
        filters: int,
        outputs: int,
        dilations: Sequence[int],
        rng: np.random.Generator,
        *,
        networks: int = 1,
    ) -> None:
        super().__init__()
        self.hidden = nn.ModuleList()
        for dilation in dilations:
            self.hidden.append(
                CausalConv(inputs, filters, rng, dilation=dilation, networks=networks)
            )
            inputs = filters
        self.output = CausalConv(filters, outputs, rng, taps=1, networks=networks)
        self.reach = sum(dilations)

    def forward(self, signal: Tensor) -> Tensor:
        for layer in self.hidden:
            signal = layer(signal).relu()
        return self.output(signal)
