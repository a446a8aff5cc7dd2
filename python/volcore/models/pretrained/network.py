"""The network, written once: torch runs it to train, and numpy to forecast.

A dilated causal stack over the last days joins the summaries of days to years, of the series and of
its peers, in one hidden state. That gives each run of days ahead its ordinary variance. To that is
added the variance of a scheduled event. Long filters time it from the echoes: the events around the
same date one or more quarters earlier. The state says how far each is believed.

A second, shallower state gives its own opinion of the ordinary variance. The two are mixed with
each other and with a GARCH's forecast, and corrected by the gauges. Known events come on top.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from volcore._core import context, features
from volcore.models.nets.causal import Array, Layer, convolve, dilated_stack
from volcore.models.pretrained import events
from volcore.models.pretrained.features import CONTEXT, GAUGES, KINDS_OF_EVENT, Inputs
from volcore.models.pretrained.horizons import HORIZONS, TIMED_RUNS, mean_over

#: Where the network gives quantiles of the outcome.
PROBABILITIES = np.array([0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995])

_DAYS, _SIGNALS = features.RECENT
_ANCHORS, _BINS, _EVENTS = features.ECHOES
_DILATIONS = (1, 2, 4)
_WIDTH, _FILTERS, _BLENDS, _GAUGE_WIDTH = 96, 12, 8, 12
_RUNS = len(HORIZONS)
_KNOWN = KINDS_OF_EVENT * events.SUMMARIES
_SEEN = features.SUMMARIES + _SIGNALS + _FILTERS + CONTEXT + _KNOWN
_RECORD = context.GARCH + 1  # and whether it trades at weekends
_GAUGED = context.GAUGE + context.GAUGE_SPANS + 1  # the terms in `_Pass.correction`
_DAY_WEEK_MONTH = mean_over((1, 5, 21))
_LARGEST_LOG = 12.0
#: The level, the age, and the rates of jumps, events and rushes and the leverage over four years.
_OWN_TRAITS = [0, 1, 119, 120, 121, 122]
#: Whether it has near peers, and its correlation with them.
_PEER_TRAITS = slice(context.GARCH + 2 * context.SEASON, context.GARCH + 2 * context.SEASON + 2)
_BELOW_ZERO = 0.05  # lets a quantile reach 0, as it must for a price that often stands still

#: Each layer's taps, outputs and inputs.
SHAPES = {
    "recent1": (2, _FILTERS, _SIGNALS),
    "recent2": (2, _FILTERS, _FILTERS),
    "recent4": (2, _FILTERS, _FILTERS),
    "state": (1, _WIDTH, _SEEN),
    "mix": (1, _WIDTH, _WIDTH),
    "belief": (1, _EVENTS * _ANCHORS, _WIDTH),
    "blends": (1, _BLENDS, _EVENTS * _ANCHORS),
    "timing": (1, _WIDTH // 4, _BLENDS * _BINS),
    "hazard": (1, _RUNS, _BLENDS * _BINS + _WIDTH // 4),
    "ordinary": (1, _RUNS, _WIDTH + _KNOWN + TIMED_RUNS),
    "scheduled": (1, _RUNS, _WIDTH + _KNOWN),
    "second_state": (1, _WIDTH, _SEEN),
    "second": (1, _RUNS, _WIDTH + _KNOWN + TIMED_RUNS),
    "caution": (1, 2 * _RUNS, _RECORD + len(_OWN_TRAITS) + 3),
    "reaction": (1, KINDS_OF_EVENT, _WIDTH + _KNOWN),
    **{f"{gauge}_state": (1, _GAUGE_WIDTH, _GAUGED) for gauge in GAUGES},
    **dict.fromkeys(GAUGES, (1, _RUNS, _GAUGED + _GAUGE_WIDTH)),
    "quantiles": (1, len(PROBABILITIES) * _RUNS, _WIDTH + _RUNS + _RECORD),
    "still": (1, _RUNS, _WIDTH),
}

Layers = Mapping[str, Layer]


@dataclass(frozen=True)
class Backend:
    """The operations that numpy and torch spell differently."""

    array: Callable[[Array], Array]
    permute: Callable[[Array, tuple[int, ...]], Array]
    join: Callable[..., Array]
    exp: Callable[[Array], Array]
    log: Callable[[Array], Array]
    sigmoid: Callable[[Array], Array]
    #: The same values, through which nothing is learnt.
    fixed: Callable[[Array], Array]


NUMPY = Backend(
    lambda values: np.asarray(values, np.float32),
    np.transpose,
    np.concatenate,
    np.exp,
    np.log,
    lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    lambda values: values,
)


class Outputs(NamedTuple):
    """Variances are of one day in each run, as run × origin, in squared levels."""

    first: Array  # the first opinion
    second: Array  # the second
    mixed: Array  # both, and the GARCH's
    variances: Array  # corrected by the gauges: the forecast
    unannounced: Array  # the part of the forecast that no known event adds
    #: Kind of event × origin: what `Inputs.due` is multiplied by.
    reactions: Array
    #: Probability × horizon × origin: of realised over forecast volatility.
    quantiles: Array
    #: Horizon × origin: the log-odds that the price does not move at all.
    still: Array


def initial_layers(rng: np.random.Generator) -> dict[str, Layer]:
    """Random layers that start by forecasting the level, raised where an echo or an event falls."""
    layers = {}
    for name, (taps, outputs, inputs) in SHAPES.items():
        limit = (taps * inputs) ** -0.5
        layers[name] = rng.uniform(-limit, limit, (taps, outputs, inputs)), np.zeros(outputs)
    for name in ("ordinary", "second", "scheduled", "quantiles", "hazard", "caution", "reaction"):
        layers[name][0][:] *= 0.1
    for name in GAUGES:
        layers[name][0][:] = 0
    # An input that the training data lacks must stay without effect.
    for name in ("state", "second_state"):
        layers[name][0][..., -(CONTEXT + _KNOWN) :] = 0
    for name in ("ordinary", "second", "scheduled", "reaction"):
        layers[name][0][..., _WIDTH:] = 0
    layers["scheduled"][1][:] = layers["quantiles"][1][:] = -2
    layers["still"][1][:] = np.where(HORIZONS == 1, -3, -7)
    layers["caution"][1][_RUNS:] = -1.5
    layers["blends"][0][0, 0] = 0.25
    layers["hazard"][0][0, :TIMED_RUNS, _BINS - TIMED_RUNS : _BINS] += 0.5 * np.eye(TIMED_RUNS)
    return layers


def forward(layers: Layers, inputs: Inputs, ops: Backend = NUMPY) -> Outputs:
    net = _Pass(layers, ops)
    known = inputs.events.reshape(-1, _KNOWN).T
    seen = net.seen(inputs, known)
    state = net.dense("state", seen)
    hazard = net.hazard(inputs.echoes, state)
    state = state + net.dense("mix", state)

    due = ops.permute(inputs.due, (1, 2, 0))
    nearness = due[0, :TIMED_RUNS] / (1 + due[0, :TIMED_RUNS])
    informed = ops.join([state, known])
    scheduled = net.positive(net.linear("scheduled", informed) + hazard)
    first = net.positive(net.linear("ordinary", informed, nearness)) + scheduled
    second_state = net.dense("second_state", seen)
    second = net.positive(net.linear("second", second_state, known, nearness))
    second = second + ops.fixed(scheduled)
    reactions = net.positive(net.linear("reaction", informed))
    announced = (reactions[:, None] * due).sum(0)
    own = first + announced

    record = inputs.context[:, :_RECORD].T
    steps = net.positive(net.linear("quantiles", state, (scheduled + announced) / own, record))
    quantiles = steps.reshape(len(PROBABILITIES), _RUNS, -1).cumsum(0) - _BELOW_ZERO

    # Each later stage learns to correct the one before, which must not learn to undo it.
    announced = ops.fixed(announced)
    mixed = net.mixed(ops.fixed(first), ops.fixed(second), inputs, record, known)
    gauged = net.gauged(ops.fixed(mixed), announced, inputs.gauges)
    stages = own, second + announced, mixed + announced, gauged + announced
    return Outputs(*stages, gauged, reactions, quantiles, net.linear("still", state))


@dataclass(frozen=True)
class _Pass:
    """The steps of `forward`. Signals are channel × origin."""

    layers: Layers
    ops: Backend

    def linear(self, name: str, *parts: Array) -> Array:
        return convolve(self.ops.join(parts) if len(parts) > 1 else parts[0], self.layers[name])

    def dense(self, name: str, *parts: Array) -> Array:
        total = self.linear(name, *parts)
        return total * self.ops.sigmoid(total)

    def positive(self, logs: Array) -> Array:
        return self.ops.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG))

    def seen(self, inputs: Inputs, known: Array) -> Array:
        origins = len(inputs.recent)
        days = self.ops.permute(inputs.recent.reshape(-1, _DAYS, _SIGNALS), (2, 1, 0))
        days = days.reshape(_SIGNALS, -1)
        stack = [self.layers[f"recent{dilation}"] for dilation in _DILATIONS]
        recent = dilated_stack(days, stack, [dilation * origins for dilation in _DILATIONS])
        today = days[:, -origins:]
        return self.ops.join([inputs.summaries.T, today, recent, inputs.context.T, known])

    def hazard(self, echoes: Array, state: Array) -> Array:
        """The log of how much likelier than usual an event is in each run."""
        origins = len(echoes)
        belief = 2 * self.ops.sigmoid(self.linear("belief", state))
        echoes = self.ops.permute(echoes.reshape(-1, *features.ECHOES), (1, 3, 2, 0))
        believed = echoes.reshape(len(belief), _BINS, origins) * belief[:, None]
        blends = dilated_stack(believed.reshape(len(belief), -1), [self.layers["blends"]], [0])
        blends = blends.reshape(-1, origins)
        return self.linear("hazard", blends, self.dense("timing", blends))

    def mixed(
        self, first: Array, second: Array, inputs: Inputs, record: Array, known: Array
    ) -> Array:
        """Both opinions and the GARCH's. The shares depend on the kind of series and on little
        else, so that they cannot learn the dates of crises by heart.
        """
        traits = inputs.summaries[:, _OWN_TRAITS].T, inputs.context[:, _PEER_TRAITS].T, known[:1]
        shares = self.ops.sigmoid(self.linear("caution", record, *traits))
        both = first + shares[:_RUNS] * (second - first)
        return both + shares[_RUNS:] * (inputs.garch.T - both)

    def gauged(self, variances: Array, announced: Array, gauges: Array) -> Array:
        for number, name in enumerate(GAUGES):
            gauge = gauges[:, number].T
            if gauge[0].any():
                forecast = self.ops.fixed(variances) + announced
                variances = variances * self.positive(self.correction(name, gauge, forecast))
        return variances

    def correction(self, name: str, gauge: Array, variances: Array) -> Array:
        """In logs, from the gaps between a gauge and the month's forecast."""
        trust, sizes = gauge[:1], gauge[1 : 1 + context.GAUGE_SPANS]
        quality = gauge[1 + context.GAUGE_SPANS :]
        forecasts = self.ops.log(self.ops.array(_DAY_WEEK_MONTH) @ variances)
        gaps = (2 * sizes - forecasts[-1]).clip(-2, 2)
        terms = self.ops.join([gaps, gaps * quality[0], quality, forecasts[:-1] - forecasts[-1]])
        return trust * self.linear(name, terms, self.dense(f"{name}_state", terms)).clip(-2, 2)
