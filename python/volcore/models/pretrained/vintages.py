"""Sets of weights, each with the date on which its training ended, and their file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from volcore.arrays import Floats
from volcore.errors import InputError
from volcore.models.nets.causal import Layer
from volcore.models.pretrained.horizons import HORIZONS, TIMED_RUNS
from volcore.models.pretrained.network import PROBABILITIES, SHAPES, Layers
from volcore.models.storage import StoredModel, read_model, refusing_damage, write_model

KIND = "pretrained"
_FLOOR_BY_RUN = np.clip(HORIZONS / 10, 1 / 3, 1)[:, None]
_PARTS = ("weight", "bias")


@dataclass(frozen=True, eq=False)
class Vintage:
    """No input or label dated after `trained_until` has shaped the layers.

    The layers trust a calm more than new years bear out, which they cannot learn on the years that
    they know. So a variance under the GARCH's is lifted by up to the share `floor` of the gap.
    """

    trained_until: np.datetime64
    layers: Layers = field(repr=False)
    floor: float = 0.15

    def lifted(self, variances: Floats, garch: Floats) -> Floats:
        """Both are run × origin. No result is under a third of `floor` times `garch`."""
        return variances + self.floor * _FLOOR_BY_RUN * np.maximum(garch - variances, 0)


def write_vintages(vintages: Sequence[Vintage], path: str | Path, dtype: type) -> None:
    dates = [str(vintage.trained_until) for vintage in vintages]
    settings = {"trained_until": dates, "floor": [vintage.floor for vintage in vintages]}
    arrays: dict[str, np.ndarray] = {}
    for name in SHAPES:
        for index, part in enumerate(_PARTS):
            stack = [vintage.layers[name][index] for vintage in vintages]
            arrays[f"{name}.{part}"] = np.array(stack, dtype)
    write_model(StoredModel(KIND, settings, arrays), path)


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
        return tuple(
            Vintage(date, _layers(stored.arrays, number), float(stored.settings["floor"][number]))
            for number, date in enumerate(dates)
        )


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

    It is today's network with no weight on the later inputs, no GARCH mixed in and no floor.
    Its last run stands for the longer ones too.
    """
    runs = np.minimum(np.arange(len(HORIZONS)), TIMED_RUNS - 1)
    quantiles = (TIMED_RUNS * np.arange(len(PROBABILITIES))[:, None] + runs).ravel()
    outputs = {"hazard": runs, "ordinary": runs, "scheduled": runs, "quantiles": quantiles}
    added = {"caution", "reaction", "still"}
    for name in ("second", "implied", "realised"):
        added |= {name, f"{name}_state"}
    arrays = {}
    for name, shape in SHAPES.items():
        weight, bias = np.zeros(shape), np.zeros(shape[1])
        if name not in added:
            rows = outputs.get(name, slice(None))
            known = stored.arrays[f"{name}.weight"][:, rows]
            weight[..., : known.shape[-1]], bias[:] = known, stored.arrays[f"{name}.bias"][rows]
        arrays[f"{name}.weight"], arrays[f"{name}.bias"] = weight[None], bias[None]
    arrays["caution.bias"][:] = arrays["still.bias"][:] = -30
    settings = {"trained_until": [stored.settings["trained_until"]], "floor": [0.0]}
    return StoredModel(KIND, settings, arrays)
