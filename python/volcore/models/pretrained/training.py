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
from volcore.models.pretrained.optimiser import Optimiser

_WARM_SHARE = 0.05
#: The loss's weight on each of `HORIZONS`. Long ones overlap, and would teach dates by heart.
_EMPHASIS = np.array([42, 9, 8, 20, 3, 3, 2.5, 10, 0.7, 0.6, 0.6, 0.2, 0.2, 0.2]) / 100
#: An outcome counts for at most this multiple of its forecast, so that no misprint steers a step.
_LARGEST_MISS = 600 / np.sqrt(HORIZONS)
#: Errors are larger on new years than on the training ones, so the quantiles learn from outcomes
#: moved up and down by this factor.
_BLUR = 1.1
_STILLNESS = 0.3  # the weight of the chance that nothing moves
#: A crisis is a third and a fourth week that both pass this multiple of the month's forecast.
_CRISIS = 2.5
#: The network has seen its training years' crises coming better than it will see the next. So they
#: count this much extra, for the network itself and for the share of GARCH that is mixed in.
_OWN_CRISIS_WEIGHT, _MIX_CRISIS_WEIGHT = 0.3, 3.5
_GAUGE_CRISIS_WEIGHT = 1.0
#: The few series with an implied volatility are drawn often. They teach the earlier stages this
#: much less, or those would learn them by heart and leave the gauge nothing to correct.
_REPEATED = 0.85
_MEAN_OF_RUNS = mean_over(tuple(HORIZONS))
_DAY_10, _DAY_15, _DAY_21 = np.searchsorted(HORIZONS, [10, 15, 21])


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
    """`start` after `steps` batches."""
    ops = torch_backend(pick_device(device))
    layers = {
        name: (ops.array(weight.copy()).requires_grad_(), ops.array(bias.copy()).requires_grad_())
        for name, (weight, bias) in start.items()
    }
    optimiser = Optimiser(layers)
    hidden = None if progress is None else not progress
    with one_thread(), tqdm(range(steps), "Training", leave=False, disable=hidden) as bar:
        for step, (inputs, labels) in zip(bar, batches(subjects, steps, rng), strict=False):
            share = (step + 0.5) / steps
            outputs = forward(layers, Inputs(*map(ops.array, inputs)), ops)
            _loss(outputs, ops.array(labels.T), ops.array(inputs.gauges[:, 0, 0]), ops).backward()
            optimiser.step(learning_rate * min(share / _WARM_SHARE, 1 - share))
    return {
        name: (weight.detach().cpu().numpy(), bias.detach().cpu().numpy())
        for name, (weight, bias) in layers.items()
    }


def _loss(outputs: Outputs, labels: Tensor, implied_trust: Tensor, ops: Backend) -> Tensor:
    emphasis = ops.array(_EMPHASIS[:, None]) * labels.isfinite()
    stages = outputs.first, outputs.second, outputs.mixed, outputs.variances
    first, second, mixed, final = (ops.array(_MEAN_OF_RUNS) @ stage for stage in stages)
    forecasts = final.detach()
    labels = labels.nan_to_num(0).minimum(forecasts * ops.array(_LARGEST_MISS[:, None]))

    def qlike(variances: Tensor) -> Tensor:
        """Less its part that no forecast changes, so that an outcome of 0 counts too."""
        return labels / variances + variances.log()

    is_crisis = _is_crisis(labels, forecasts)
    losses = (1 + _OWN_CRISIS_WEIGHT * is_crisis) * (qlike(first) + qlike(second))
    losses += (1 + _MIX_CRISIS_WEIGHT * is_crisis) * qlike(mixed)
    losses *= 1 - _REPEATED * implied_trust
    losses += (1 + _GAUGE_CRISIS_WEIGHT * is_crisis) * qlike(final)

    blur = ops.array(np.resize([_BLUR, 1 / _BLUR], labels.shape[1]))
    misses = blur * (labels / forecasts).sqrt() - outputs.quantiles
    losses += (ops.array(PROBABILITIES[:, None, None]) * misses + (-misses).relu()).mean(0)
    is_still = (labels == 0).float()
    losses += _STILLNESS * binary_cross_entropy_with_logits(
        outputs.still, is_still, reduction="none"
    )
    return (emphasis * losses).sum(0).mean()


def _is_crisis(labels: Tensor, forecasts: Tensor) -> Tensor:
    third_week = (15 * labels[_DAY_15] - 10 * labels[_DAY_10]) / 5
    fourth_week = (21 * labels[_DAY_21] - 15 * labels[_DAY_15]) / 6
    return third_week.minimum(fourth_week) > _CRISIS * forecasts[_DAY_21]
