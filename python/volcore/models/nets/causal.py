"""Dilated causal convolutions that run on numpy arrays and on torch tensors alike.

A signal is channel × position. Any axes before those count independent networks, and then stand in
the layers too, before the outputs.
"""

from collections.abc import Sequence
from typing import Any

#: A numpy array or a torch tensor.
Array = Any
#: Weights as tap × output × input with the oldest tap first, and a bias per output.
Layer = tuple[Array, Array]


def convolve(signal: Array, layer: Layer, lag: int = 0) -> Array:
    """With taps `lag` positions apart. Positions that lack a tap are left out."""
    weight, bias = layer
    if len(weight) == 1:
        return weight[0] @ signal + bias[..., None]
    length = signal.shape[-1] - (len(weight) - 1) * lag
    outputs = bias[..., None]
    for tap in range(len(weight)):
        outputs = outputs + weight[tap] @ signal[..., tap * lag : tap * lag + length]
    return outputs


def dilated_stack(signal: Array, layers: Sequence[Layer], lags: Sequence[int]) -> Array:
    """One ReLU layer per lag."""
    for layer, lag in zip(layers, lags, strict=True):
        signal = convolve(signal, layer, lag)
        signal = signal.relu() if hasattr(signal, "relu") else signal.clip(0)
    return signal
