"""The paper's network in torch, over whole series and for many independent networks at once.

Tensors are network × channel × day × series. With series innermost, a lag is an offset into one
contiguous row, so a layer is a few matrix products, which at these sizes is faster than `conv1d`.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from volcore.models.cnn.network import blank_layers
from volcore.models.cnn.recipe import Recipe
from volcore.models.nets.causal import Layer, convolve, dilated_stack


class CausalStack:
    """It starts from Glorot-uniform weights.

    `layers` are views of the one vector `weights`, so that an optimiser has a single tensor to
    update. `gradients` are the same views of `gradient`.
    """

    def __init__(
        self, recipe: Recipe, outputs: int, networks: int, rng: np.random.Generator, device: Any
    ) -> None:
        parts = []
        for weight, _ in blank_layers(recipe, outputs):
            taps, fan_out, fan_in = weight.shape
            limit = math.sqrt(6 / (taps * (fan_in + fan_out)))
            parts.append(rng.uniform(-limit, limit, (taps, networks, fan_out, fan_in)))
            parts.append(np.zeros((networks, fan_out)))
        self.dilations = recipe.dilations
        self.weights = torch.tensor(np.concatenate(parts, axis=None, dtype="f4"), device=device)
        self.gradient = torch.zeros_like(self.weights)
        self.layers, self.gradients = _views(self.weights, parts), _views(self.gradient, parts)

    def __call__(self, inputs: Tensor) -> Tensor:
        """Nothing is padded, so the outputs lack the days before the first whole window."""
        series = inputs.shape[3]
        lags = [dilation * series for dilation in self.dilations]
        hidden = dilated_stack(inputs.flatten(2), self.layers[:-1], lags)
        return convolve(hidden, self.layers[-1]).unflatten(2, (-1, series))


def _views(vector: Tensor, parts: list[np.ndarray]) -> list[Layer]:
    pieces = vector.split([part.size for part in parts])
    views = [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]
    return list(zip(views[::2], views[1::2], strict=True))
