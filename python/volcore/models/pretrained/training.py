"""Fitting the network's layers with torch, on QLIKE and on the quantiles' pinball loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from volcore.data.history import History
from volcore.models.nets.causal import Layer
from volcore.models.nets.devices import one_thread, pick_device
from volcore.models.pretrained.examples import batches
from volcore.models.pretrained.features import HORIZONS, Inputs
from volcore.models.pretrained.network import PROBABILITIES, Backend, Layers, forward

_DECAY = 0.3
_WARM_SHARE = 0.05
#: The loss's weight on each of `HORIZONS`, most on a day, a week and a month.
_EMPHASIS = np.array([10, 4, 4, 20, 3, 5, 5, 35, 3, 3, 3]) / 95
#: An outcome counts for at most this multiple of its forecast, so that no misprint steers a step.
_LARGEST_MISS = 200 / np.sqrt(HORIZONS)
#: Errors are larger on new years than on the training ones, so the quantiles learn from outcomes
#: moved up and down by this factor.
_BLUR = 1.1


def torch_backend(device: torch.device) -> Backend:
    return Backend(
        lambda values: torch.as_tensor(values, dtype=torch.float32, device=device),
        torch.permute,
        torch.cat,
        torch.exp,
        torch.sigmoid,
    )


def fit_layers(
    start: Layers,
    histories: Sequence[History],
    steps: int,
    learning_rate: float,
    rng: np.random.Generator,
    device: str = "auto",
    progress: bool | None = None,
) -> dict[str, Layer]:
    """`start` after `steps` of AdamW."""
    where = pick_device(device)
    ops = torch_backend(where)
    layers = {
        name: (ops.array(weight.copy()).requires_grad_(), ops.array(bias.copy()).requires_grad_())
        for name, (weight, bias) in start.items()
    }
    weights, biases = map(list, zip(*layers.values(), strict=True))
    groups = [{"params": weights, "weight_decay": _DECAY}, {"params": biases, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    hidden = None if progress is None else not progress
    with one_thread(), tqdm(range(steps), "Training", leave=False, disable=hidden) as bar:
        for step, (inputs, labels) in zip(bar, batches(histories, rng), strict=False):
            share = (step + 0.5) / steps
            for group in optimiser.param_groups:
                group["lr"] = learning_rate * min(share / _WARM_SHARE, 1 - share)
            outputs = forward(layers, Inputs(*map(ops.array, inputs)), ops)
            optimiser.zero_grad()
            _loss(*outputs, ops.array(labels.T), ops).backward()
            torch.nn.utils.clip_grad_norm_(weights + biases, 1.0, foreach=True)
            optimiser.step()
    return {
        name: (weight.detach().cpu().numpy(), bias.detach().cpu().numpy())
        for name, (weight, bias) in layers.items()
    }


def _loss(variances: Tensor, quantiles: Tensor, labels: Tensor, ops: Backend) -> Tensor:
    """QLIKE less its part that no forecast changes, so that an outcome of 0 counts too."""
    emphasis = ops.array(_EMPHASIS[:, None]) * labels.isfinite()
    forecasts = variances.detach()
    labels = labels.nan_to_num(0).minimum(forecasts * ops.array(_LARGEST_MISS[:, None]))
    qlike = labels / variances + variances.log()
    blur = ops.array(np.resize([_BLUR, 1 / _BLUR], labels.shape[1]))
    misses = blur * (labels / forecasts).sqrt() - quantiles
    pinball = (ops.array(PROBABILITIES[:, None, None]) * misses + (-misses).relu()).mean(0)
    return (emphasis * (qlike + pinball)).sum(0).mean()
