"""A trained pooled network: its forecasts, and its file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.pretrained.features import HORIZONS, check_history, describe
from volcore.models.pretrained.network import PROBABILITIES, SHAPES, Layers, forward
from volcore.models.protocol import Forecast
from volcore.models.storage import StoredModel, read_model, refusing_damage, write_model
from volcore.models.target import Target

KIND = "pretrained"
WEIGHTS = Path(__file__).with_name("pretrained.safetensors")

_ORIGINS_AT_ONCE = 1024
#: The share of outcomes that each quantile stands for.
_QUANTILE_SHARES = np.diff([0, *(PROBABILITIES[1:] + PROBABILITIES[:-1]) / 2, 1])


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """Both a fitted model and a forecaster, whose `fit` only sets the target."""

    name: str
    layers: Layers = field(repr=False)
    trained_until: np.datetime64
    target: Target = field(default_factory=Target)

    def fit(self, history: History, target: Target) -> TrainedNetwork:
        check_target(target)
        return replace(self, target=target)

    def forecast(self, history: History, first: int) -> Forecast:
        """With an interval on the `forward` target."""
        check_history(history[: first + 1])
        variances, quantiles = self._run(history, np.arange(first, len(history)))
        horizons, level = self.target.horizons, self.target.level
        multiples = _between_horizons(horizons) @ quantiles
        if self.target.kind != "forward":
            return Forecast(self._trailing(history, first, variances, multiples))
        value = np.sqrt(history.periods_per_year * _mean_over(horizons) @ variances)
        lower, upper = value * np.maximum(np.einsum("bp,pho->bho", _bounds(level), multiples), 0)
        return Forecast(value.T, lower.T, upper.T)

    def _run(self, history: History, origins: np.ndarray) -> tuple[Floats, Floats]:
        """The network's outputs, with the variances in the returns' own units."""
        variances, quantiles = [], []
        for start in range(0, len(origins), _ORIGINS_AT_ONCE):
            inputs, levels = describe(history, origins[start : start + _ORIGINS_AT_ONCE])
            relative, multiples = forward(self.layers, inputs)
            variances.append(relative * levels**2)
            quantiles.append(multiples)
        return np.concatenate(variances, axis=-1), np.concatenate(quantiles, axis=-1)

    def _trailing(
        self, history: History, first: int, variances: Floats, multiples: Floats
    ) -> Floats:
        """The trailing volatility is concave in the unknown variance, so its mean is taken over
        the quantiles. A direction is right most often at the median.
        """
        target = self.target
        start = max(first - target.window, 0)
        unknown = np.zeros((len(history) - start, len(target.horizons)))
        variance = _mean_over(target.horizons, target.window) @ variances
        shares = PROBABILITIES == 0.5 if target.kind == "direction" else _QUANTILE_SHARES
        expected = np.zeros(unknown.shape)
        for share, multiple in zip(shares[shares > 0], multiples[shares > 0], strict=True):
            unknown[first - start :] = (variance * multiple**2).T
            expected += share * complete_window(history[start:], target, unknown)
        return expected[first - start :]

    def save(self, path: str | Path) -> None:
        """Write one safetensors file, which `load` opens without torch."""
        arrays = {
            f"{name}.{part}": array.astype(np.float32)
            for name, layer in self.layers.items()
            for part, array in zip(("weight", "bias"), layer, strict=True)
        }
        write_model(StoredModel(KIND, {"trained_until": str(self.trained_until)}, arrays), path)


def load(path: str | Path) -> TrainedNetwork:
    """A model that `volcore train` wrote, named after its file."""
    stored = read_model(path)
    if stored.kind != KIND:
        raise InputError(f"{path} holds a {stored.kind!r} model, not one from `volcore train`.")
    with refusing_damage(path):
        layers = {}
        for name, shape in SHAPES.items():
            weight, bias = stored.arrays[f"{name}.weight"], stored.arrays[f"{name}.bias"]
            if (weight.shape, bias.shape) != (shape, shape[1:2]):
                raise ValueError(f"the layer {name} has another shape")
            layers[name] = weight, bias
        until = np.datetime64(stored.settings["trained_until"], "D")
        return TrainedNetwork(Path(path).stem, layers, until)


@cache
def shipped() -> TrainedNetwork:
    """The model named `pretrained`."""
    return load(WEIGHTS)


def check_target(target: Target) -> None:
    if max(target.horizons) > HORIZONS[-1]:
        raise InputError(
            f"This model forecasts up to {HORIZONS[-1]} days ahead, not {max(target.horizons)}. "
            "gjr-t and har go further."
        )
    if target.measure != "returns":
        raise InputError(f"This model forecasts squared returns, not the {target.measure} measure.")


def _interpolation(points: np.ndarray, knots: np.ndarray) -> Floats:
    """Point × knot weights of straight lines between the knots, carried on past both ends."""
    right = np.clip(np.searchsorted(knots, points), 1, len(knots) - 1)
    share = ((points - knots[right - 1]) / (knots[right] - knots[right - 1]))[:, None]
    return (1 - share) * np.eye(len(knots))[right - 1] + share * np.eye(len(knots))[right]


@lru_cache
def _mean_over(horizons: tuple[int, ...], days: int = HORIZONS[-1]) -> Floats:
    """Turns mean variances to `HORIZONS` into those of the last `days`, at most, of `horizons`."""
    ends, knots = np.array(horizons), np.append(0, HORIZONS)
    starts = np.maximum(ends - days, 0)
    totals = (_interpolation(ends, knots) - _interpolation(starts, knots)) * knots
    return totals[:, 1:] / (ends - starts)[:, None]


@lru_cache
def _between_horizons(horizons: tuple[int, ...]) -> Floats:
    return _interpolation(np.log(horizons), np.log(HORIZONS))


@lru_cache
def _bounds(level: float) -> Floats:
    """Turns the quantiles into an interval's ends. In log-odds, the tails are exponential."""
    odds = np.log((1 + level) / (1 - level))
    return _interpolation(np.array([-odds, odds]), np.log(PROBABILITIES / (1 - PROBABILITIES)))
