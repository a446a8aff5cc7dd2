"""Fitting the network's layers with torch, on QLIKE and on the quantiles' pinball loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from volcore.models.nets.causal import Layer
from volcore.models.nets.devices import one_thread, pick_device
from volcore.models.pretrained.examples import Subject, batches
from volcore.models.pretrained.features import Inputs
from volcore.models.pretrained.horizons import HORIZONS, mean_over
from volcore.models.pretrained.network import PROBABILITIES, Backend, Layers, Outputs, forward

_DECAY = 0.7
#: These are too small to learn dates by heart, and their weights do not decay.
_FREE_LAYERS = ("caution", "quantiles", "implied", "implied_state", "realised", "realised_state")
_WARM_SHARE = 0.05
#: The loss's weight on each of `HORIZONS`, most on a day, a week and a month.
_EMPHASIS = np.array([35, 8, 8, 22, 4, 4, 3, 12, 1, 1, 1, 0.4, 0.3, 0.3]) / 100
_MEAN_OF_RUNS = mean_over(tuple(HORIZONS))
#: An outcome counts for at most this multiple of its forecast, so that no misprint steers a step.
_LARGEST_MISS = 600 / np.sqrt(HORIZONS)
#: Errors are larger on new years than on the training ones, so the quantiles learn from outcomes
#: moved up and down by this factor.
_BLUR = 1.1
_CRISIS, _CRISIS2 = 1.0, 0.0
_STILLNESS = 0.3  # the weight of the chance that nothing moves


def torch_backend(device: torch.device) -> Backend:
    return Backend(
        lambda values: torch.as_tensor(values, dtype=torch.float32, device=device),
        torch.permute,
        torch.cat,
        torch.exp,
        torch.log,
        torch.sigmoid,
        Tensor.detach,
    )


def fit_layers(
    start: Layers,
    subjects: Sequence[Subject],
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
    decayed = [weight for name, (weight, _) in layers.items() if name not in _FREE_LAYERS]
    free = [layers[name][0] for name in _FREE_LAYERS] + biases
    groups = [{"params": decayed, "weight_decay": _DECAY}, {"params": free, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    hidden = None if progress is None else not progress
    with one_thread(), tqdm(range(steps), "Training", leave=False, disable=hidden) as bar:
        for step, (inputs, labels) in zip(bar, batches(subjects, rng), strict=False):
            share = (step + 0.5) / steps
            for group in optimiser.param_groups:
                group["lr"] = learning_rate * min(share / _WARM_SHARE, 1 - share)
            outputs = forward(layers, Inputs(*map(ops.array, inputs)), ops)
            optimiser.zero_grad()
            _loss(outputs, ops.array(labels.T), ops).backward()
            torch.nn.utils.clip_grad_norm_(weights + biases, 1.0, foreach=True)
            optimiser.step()
    return {
        name: (weight.detach().cpu().numpy(), bias.detach().cpu().numpy())
        for name, (weight, bias) in layers.items()
    }


def _loss(outputs: Outputs, labels: Tensor, ops: Backend) -> Tensor:
    """QLIKE less its part that no forecast changes, so that an outcome of 0 counts too."""
    emphasis = ops.array(_EMPHASIS[:, None]) * labels.isfinite()
    variances = ops.array(_MEAN_OF_RUNS) @ outputs.variances
    forecasts = variances.detach()
    labels = labels.nan_to_num(0).minimum(forecasts * ops.array(_LARGEST_MISS[:, None]))
    own = ops.array(_MEAN_OF_RUNS) @ outputs.own
    crisis = 1 + _CRISIS * (labels[7] > 3 * own[7].detach())
    qlike = labels / own + own.log() + labels / variances + variances.log()
    cautious = ops.array(_MEAN_OF_RUNS) @ outputs.cautious
    qlike = qlike + crisis * (labels / cautious + cautious.log())
    qlike = qlike + _CRISIS2 * (labels[7] > 3 * own[7].detach()) * (labels / own + own.log())
    blur = ops.array(np.resize([_BLUR, 1 / _BLUR], labels.shape[1]))
    misses = blur * (labels / forecasts).sqrt() - outputs.quantiles
    pinball = (ops.array(PROBABILITIES[:, None, None]) * misses + (-misses).relu()).mean(0)
    stillness = binary_cross_entropy_with_logits(outputs.still, 1.0 * (labels == 0), reduction="none")
    return (emphasis * (qlike + pinball + _STILLNESS * stillness)).sum(0).mean()
