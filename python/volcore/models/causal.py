"""Dilated causal convolutions that run on numpy arrays and on torch tensors alike."""

from collections.abc import Sequence
from typing import Any

#: A numpy array or a torch tensor.
Array = Any
#: Weights as tap × output × input with the oldest tap first, and a bias per output.
Layer = tuple[Array, Array]


def convolve(signal: Array, layer: Layer, lag: int = 0) -> Array:
    """Channel × position, with taps `lag` apart. Positions that lack a tap are left out."""
    weight, bias = layer
    if len(weight) == 1:
        return weight[0] @ signal + bias[:, None]
    length = signal.shape[1] - (len(weight) - 1) * lag
    taps = (weight[tap] @ signal[:, tap * lag : tap * lag + length] for tap in range(len(weight)))
    return sum(taps, bias[:, None])


def dilated_stack(signal: Array, layers: Sequence[Layer], lags: Sequence[int]) -> Array:
    """One ReLU layer per lag."""
    for layer, lag in zip(layers, lags, strict=True):
        signal = convolve(signal, layer, lag)
        signal = signal.relu() if hasattr(signal, "relu") else signal.clip(0)
    return signal
