"""A trained CNN: its forecasts, and its file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from volcore.arrays import Flags
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import NO_CHANGE
from volcore.models.cnn.network import Network, network_inputs
from volcore.models.cnn.recipe import Recipe
from volcore.models.log_variance import BiasCorrection
from volcore.models.protocol import Forecast
from volcore.models.storage import StoredModel, read_model, refusing_damage, write_model
from volcore.models.target import Target
from volcore.volatility import rolling_mean

JOINT = "cnn-joint"
INDIVIDUAL = "cnn-individual"


@dataclass(frozen=True)
class TrainedCnn:
    """Both a fitted model and a forecaster, whose `fit` learns nothing more.

    `networks` is by series. A joint model has one, under its own name, that serves any series.
    Each gives one output per horizon of `target`. `restarts` counts the networks that died.
    """

    name: str
    recipe: Recipe
    target: Target
    networks: Mapping[str, Network]
    trained_on: tuple[str, ...]
    trained_until: np.datetime64
    seed: int
    restarts: int

    @property
    def fixed_target(self) -> Target:
        """It can forecast no other, so `forecast` takes its defaults from this."""
        return self.target

    def fit(self, history: History, target: Target) -> TrainedCnn:
        return self.aimed_at(target)

    def aimed_at(self, target: Target) -> TrainedCnn:
        """The same model for some of its horizons, or for the change or direction of its target."""
        own = self.target
        if _quantity(target) != _quantity(own) or not set(target.horizons) <= set(own.horizons):
            raise InputError(
                f"This {self.name} model forecasts {_described(own)}, not {_described(target)}. "
                "Set the target, window and horizons to match."
            )
        outputs = [own.horizons.index(horizon) for horizon in target.horizons]
        networks = {series: network.keeping(outputs) for series, network in self.networks.items()}
        return replace(self, target=target, networks=networks)

    def forecast(self, history: History, first: int) -> Forecast:
        network = self.networks.get(JOINT if self.name == JOINT else history.name)
        if network is None:
            raise InputError(f"No individual network was trained for {history.name}.")
        inputs = network_inputs(history, self.target, network.fields)
        wanted = min(len(history) - first, len(inputs))
        later = np.full((len(history) - first, len(self.target.horizons)), np.nan)
        if wanted > 0:
            recent = inputs[-(wanted + self.recipe.window - 1) :]
            later[-wanted:] = network.volatility(recent)[-wanted:]
        value = self.target.from_rolling(later, self.target.current(history)[first:])
        if (flat := self._flat(history)[first:]).any():
            value[flat] = NO_CHANGE.formula(history, self.target)[first:][flat]
        return Forecast(value)

    def _flat(self, history: History) -> Flags:
        """Rows whose whole window is one value, which a network learnt from others would miss."""
        moved = self.target.changes(history) != 0
        return rolling_mean(moved, max(self.recipe.window, self.target.window)) < 1e-9

    def save(self, path: str | Path) -> None:
        """Write one safetensors file, which `load` opens without torch."""
        settings = {
            "recipe": asdict(self.recipe),
            "target": asdict(self.target) | {"horizons": list(map(int, self.target.horizons))},
            "networks": [
                {"name": name, "fields": network.fields} for name, network in self.networks.items()
            ],
            "trained_on": self.trained_on,
            "trained_until": str(self.trained_until),
            "seed": int(self.seed),
            "restarts": self.restarts,
        }
        parts = [_arrays(network) for network in self.networks.values()]
        arrays = {name: np.stack([part[name] for part in parts]) for name in parts[0]}
        write_model(StoredModel(self.name, settings, arrays), path)


def load(path: str | Path) -> TrainedCnn:
    """A model that `TrainedCnn.save` or `volcore cnn --save` wrote."""
    stored = read_model(path)
    if stored.kind not in (JOINT, INDIVIDUAL):
        raise InputError(f"{path} holds a {stored.kind!r} model, not {JOINT} or {INDIVIDUAL}.")
    with refusing_damage(path):
        settings = stored.settings
        recipe = Recipe(**settings["recipe"])
        target = Target(**settings["target"] | {"horizons": tuple(settings["target"]["horizons"])})
        networks = {
            entry["name"]: _network(stored.arrays, row, recipe, entry["fields"])
            for row, entry in enumerate(settings["networks"])
        }
        for network in networks.values():
            if network.volatility(np.zeros(1)).shape != (1, len(target.horizons)):
                raise ValueError("the weights do not match the horizons")
        return TrainedCnn(
            stored.kind,
            recipe,
            target,
            networks,
            trained_on=tuple(settings["trained_on"]),
            trained_until=np.datetime64(settings["trained_until"], "D"),
            seed=settings["seed"],
            restarts=settings["restarts"],
        )


def _arrays(network: Network) -> dict[str, np.ndarray]:
    arrays = {"mean": np.array(network.mean), "spread": np.array(network.spread)}
    for depth, (weight, bias) in enumerate(network.layers):
        arrays |= {f"layer{depth}.weight": weight, f"layer{depth}.bias": bias}
    if network.correction:
        arrays["correction"] = network.correction.factors
    return arrays


def _network(
    stacked: Mapping[str, np.ndarray], row: int, recipe: Recipe, fields: list[str]
) -> Network:
    arrays = {name: array[row] for name, array in stacked.items()}
    depths = range(recipe.depth + 1)
    return Network(
        [(arrays[f"layer{depth}.weight"], arrays[f"layer{depth}.bias"]) for depth in depths],
        recipe.dilations,
        float(arrays["mean"]),
        float(arrays["spread"]),
        fields,
        BiasCorrection(arrays["correction"]) if "correction" in arrays else None,
    )


def _quantity(target: Target) -> str:
    if target.kind != "forward":
        return f"the rolling {target.window}-day volatility"
    return "forward volatility" + ("" if target.measure == "returns" else f" ({target.measure})")


def _described(target: Target) -> str:
    return f"{_quantity(target)} at horizon {', '.join(map(str, target.horizons))}"
