"""Sets of weights, each with the date on which its training ended, and their file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from volcore.errors import InputError
from volcore.models.nets.causal import Layer
from volcore.models.pretrained.horizons import HORIZONS, TIMED_RUNS
from volcore.models.pretrained.network import PROBABILITIES, SHAPES, Layers
from volcore.models.storage import StoredModel, read_model, refusing_damage, write_model

KIND = "pretrained"
_PARTS = ("weight", "bias")


@dataclass(frozen=True, eq=False)
class Vintage:
    """No input or label dated after `trained_until` has shaped the layers."""

    trained_until: np.datetime64
    layers: Layers = field(repr=False)


def write_vintages(vintages: Sequence[Vintage], path: str | Path, dtype: type) -> None:
    dates = [str(vintage.trained_until) for vintage in vintages]
    arrays = {}
    for name in SHAPES:
        for index, part in enumerate(_PARTS):
            stack = [vintage.layers[name][index] for vintage in vintages]
            arrays[f"{name}.{part}"] = np.array(stack, dtype)
    write_model(StoredModel(KIND, {"trained_until": dates}, arrays), path)


def read_vintages(path: str | Path) -> tuple[Vintage, ...]:
    """Oldest first."""
    stored = read_model(path)
    if stored.kind != KIND:
        raise InputError(f"{path} holds a {stored.kind!r} model, not one from `volcore train`.")
    with refusing_damage(path):
        if stored.format == 1:
            stored = _from_format_1(stored)
        dates = np.array(stored.settings["trained_until"], "datetime64[D]")
        if not len(dates) or not (dates[1:] > dates[:-1]).all():
            raise ValueError("the vintages are not in order")
        return tuple(Vintage(date, _layers(stored.arrays, at)) for at, date in enumerate(dates))


def _layers(arrays: Mapping[str, np.ndarray], vintage: int) -> dict[str, Layer]:
    layers = {}
    for name, shape in SHAPES.items():
        weight, bias = (arrays[f"{name}.{part}"][vintage].astype(np.float32) for part in _PARTS)
        if (weight.shape, bias.shape) != (shape, shape[1:2]):
            raise ValueError(f"the layer {name} has another shape")
        layers[name] = weight, bias
    return layers


def _from_format_1(stored: StoredModel) -> StoredModel:
    """Format 1 had one vintage, which read a series alone and stopped at 63 days.

    It is today's network with no weight on the later inputs and no GARCH mixed in. Its last run
    stands for the longer ones too.
    """
    runs = np.minimum(np.arange(len(HORIZONS)), TIMED_RUNS - 1)
    quantiles = (TIMED_RUNS * np.arange(len(PROBABILITIES))[:, None] + runs).ravel()
    outputs = {"hazard": runs, "ordinary": runs, "scheduled": runs, "quantiles": quantiles}
    added = {"caution", "reaction", "still", "implied", "implied_state", "realised", "realised_state"}
    arrays = {}
    for name, shape in SHAPES.items():
        weight, bias = np.zeros(shape), np.zeros(shape[1])
        if name not in added:
            rows = outputs.get(name, slice(None))
            known = stored.arrays[f"{name}.weight"][:, rows]
            weight[..., : known.shape[-1]], bias[:] = known, stored.arrays[f"{name}.bias"][rows]
        arrays[f"{name}.weight"], arrays[f"{name}.bias"] = weight[None], bias[None]
    arrays["caution.bias"][:] = arrays["still.bias"][:] = -30
    return StoredModel(KIND, {"trained_until": [stored.settings["trained_until"]]}, arrays)
