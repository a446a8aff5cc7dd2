"""One trained network, run in numpy so that a forecast needs neither torch nor a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.cnn.recipe import Recipe
from volcore.models.log_variance import BiasCorrection, log_labels, log_variance
from volcore.models.nets.causal import Layer, convolve, dilated_stack
from volcore.models.target import Target

#: One series' inputs by day, and its labels by origin × horizon. NaN marks a label not to use.
Example = tuple[Floats, Floats]


def blank_layers(recipe: Recipe, outputs: int) -> list[Layer]:
    filters = recipe.filters
    shapes = [(2, filters, 1), *[(2, filters, filters)] * (recipe.depth - 1), (1, outputs, filters)]
    return [(np.zeros(shape, np.float32), np.zeros(shape[1], np.float32)) for shape in shapes]


def shared_fields(histories: Sequence[History], target: Target) -> list[str]:
    """Which of the columns that sharpen a day's variance all these series have.

    A sharper measure has a higher mean log, so one network must be fed by one set of columns.
    """
    useful = ("high", "low", "realised_variance") if target.kind == "forward" else ()
    return [name for name in useful if all(name in history.fields for history in histories)]


def network_inputs(history: History, target: Target, fields: Sequence[str]) -> Floats:
    """The paper's trailing volatility, or for `forward` each day's log variance.

    The rows before the first value are left out.
    """
    if target.kind != "forward":
        return target.current(history)[target.warm_up(history) :]
    if absent := [name for name in fields if name not in history.fields]:
        raise InputError(f"The network was trained with {' and '.join(absent)}, which this lacks.")
    return log_variance(replace(history, fields={name: history.fields[name] for name in fields}))


def network_labels(history: History, target: Target) -> Floats:
    """Origin × horizon, on the rows and the scale of `network_inputs`."""
    if target.kind == "forward":
        return log_labels(history, target)
    rolling = Target("rolling", target.horizons, target.window)
    return rolling.outcomes(history)[target.warm_up(history) :]


@dataclass(frozen=True)
class Network:
    """Inputs and outputs are standardised by the training set's `mean` and `spread`."""

    layers: Sequence[Layer]
    dilations: Sequence[int]
    mean: float
    spread: float
    # For the forward target only:
    fields: Sequence[str] = ()
    correction: BiasCorrection | None = None

    def predict(self, inputs: Floats) -> Floats:
        """Day × horizon, on the inputs' scale. The first input stands in for earlier days."""
        padded = np.pad(inputs, (sum(self.dilations), 0), mode="edge")
        signal = (padded[None] - self.mean) / (self.spread or 1)
        hidden = dilated_stack(signal, self.layers[:-1], self.dilations)
        return self.mean + self.spread * convolve(hidden, self.layers[-1]).T

    def volatility(self, inputs: Floats) -> Floats:
        predicted = self.predict(inputs)
        return self.correction.volatility(predicted) if self.correction else predicted.clip(0)

    def keeping(self, outputs: list[int]) -> Network:
        *hidden, (weight, bias) = self.layers
        correction = self.correction and BiasCorrection(self.correction.factors[outputs])
        layers = [*hidden, (weight[:, outputs], bias[outputs])]
        return replace(self, layers=layers, correction=correction)
