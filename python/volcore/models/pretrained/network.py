"""The network, written once: torch runs it to train, and numpy to forecast.

A dilated causal stack over the last days joins the summaries of days to years in one hidden state,
which gives each run of days ahead its ordinary variance. To that is added the variance of a
scheduled event. Long filters time it from the echoes: the events around the same date one or more
quarters earlier. The state, which knows the series' own record, says how far each is believed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from volcore._core import features
from volcore.models.nets.causal import Array, Layer, convolve, dilated_stack
from volcore.models.pretrained.features import HORIZONS, Inputs

#: Where the network gives quantiles of the outcome.
PROBABILITIES = np.array([0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995])

_DAYS, _SIGNALS = features.RECENT
_ANCHORS, _BINS, _EVENTS = features.ECHOES
_DILATIONS = (1, 2, 4)
_WIDTH, _FILTERS, _BLENDS = 96, 12, 8
_RUNS = len(HORIZONS)
_MEAN_OF_RUNS = np.tri(_RUNS) * np.diff(HORIZONS, prepend=0) / HORIZONS[:, None]
_LARGEST_LOG = 12.0
_BELOW_ZERO = 0.05  # lets a quantile reach 0, as it must for a price that often stands still

#: Each layer's taps, outputs and inputs.
SHAPES = {
    "recent1": (2, _FILTERS, _SIGNALS),
    "recent2": (2, _FILTERS, _FILTERS),
    "recent4": (2, _FILTERS, _FILTERS),
    "state": (1, _WIDTH, features.SUMMARIES + _SIGNALS + _FILTERS),
    "mix": (1, _WIDTH, _WIDTH),
    "belief": (1, _EVENTS * _ANCHORS, _WIDTH),
    "blends": (1, _BLENDS, _EVENTS * _ANCHORS),
    "timing": (1, _WIDTH // 4, _BLENDS * _BINS),
    "hazard": (1, _RUNS, _BLENDS * _BINS + _WIDTH // 4),
    "ordinary": (1, _RUNS, _WIDTH),
    "scheduled": (1, _RUNS, _WIDTH),
    "quantiles": (1, len(PROBABILITIES) * _RUNS, _WIDTH + _RUNS),
}

Layers = Mapping[str, Layer]


@dataclass(frozen=True)
class Backend:
    """The operations that numpy and torch spell differently."""

    array: Callable[[Array], Array]
    permute: Callable[[Array, tuple[int, ...]], Array]
    join: Callable[..., Array]
    exp: Callable[[Array], Array]
    sigmoid: Callable[[Array], Array]


NUMPY = Backend(
    np.asarray,
    np.transpose,
    np.concatenate,
    np.exp,
    lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
)


def initial_layers(rng: np.random.Generator) -> dict[str, Layer]:
    """Random layers that start by forecasting the level, raised where an echo falls."""
    layers = {}
    for name, (taps, outputs, inputs) in SHAPES.items():
        limit = (taps * inputs) ** -0.5
        layers[name] = rng.uniform(-limit, limit, (taps, outputs, inputs)), np.zeros(outputs)
    for name in ("ordinary", "scheduled", "quantiles", "hazard"):
        layers[name][0][:] *= 0.1
    layers["scheduled"][1][:] = layers["quantiles"][1][:] = -2
    layers["blends"][0][0, 0] = 0.25
    layers["hazard"][0][0, :, _BINS - _RUNS : _BINS] += 0.5 * np.eye(_RUNS)
    return layers


def forward(layers: Layers, inputs: Inputs, ops: Backend = NUMPY) -> tuple[Array, Array]:
    """The mean variance to each of `HORIZONS`, and quantiles of realised over forecast volatility.

    The first is horizon × origin, in squared levels. The second is probability × horizon × origin.
    """
    origins = len(inputs.summaries)

    def dense(name: str, *parts: Array) -> Array:
        total = convolve(ops.join(parts), layers[name])
        return total * ops.sigmoid(total)

    def positive(logs: Array) -> Array:
        return ops.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG))

    days = ops.permute(inputs.recent.reshape(-1, _DAYS, _SIGNALS), (2, 1, 0)).reshape(_SIGNALS, -1)
    stack = [layers[f"recent{dilation}"] for dilation in _DILATIONS]
    recent = dilated_stack(days, stack, [dilation * origins for dilation in _DILATIONS])
    state = dense("state", inputs.summaries.T, days[:, -origins:], recent)

    belief = 2 * ops.sigmoid(convolve(state, layers["belief"]))
    echoes = ops.permute(inputs.echoes.reshape(-1, *features.ECHOES), (1, 3, 2, 0))
    believed = echoes.reshape(len(belief), _BINS, origins) * belief[:, None]
    blends = dilated_stack(believed.reshape(len(belief), -1), [layers["blends"]], [0])
    blends = blends.reshape(-1, origins)
    hazard = convolve(ops.join([blends, dense("timing", blends)]), layers["hazard"])

    state = state + dense("mix", state)
    scheduled = positive(convolve(state, layers["scheduled"]) + hazard)
    daily = positive(convolve(state, layers["ordinary"])) + scheduled
    shape = convolve(ops.join([state, scheduled / daily]), layers["quantiles"])
    steps = positive(shape).reshape(-1, _RUNS, origins)
    return ops.array(_MEAN_OF_RUNS) @ daily, steps.cumsum(0) - _BELOW_ZERO
