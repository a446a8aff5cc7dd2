"""Update rules on one vector of weights, equal to torch.optim's.

Those take seconds to import, and a quarter of a small network's training time to dispatch.
"""

from collections.abc import Callable

import torch
from torch import Tensor

#: Moves the weights once, by the gradient as it then stands.
Step = Callable[[], None]


def adadelta(weights: Tensor, gradient: Tensor, rate: float) -> Step:
    decay, epsilon = 0.95, 1e-6
    # Mean squares of gradients and of moves. Each carries epsilon, and so is never subnormal.
    gradients, moves, floor = weights.new_full((3, len(weights)), epsilon)

    def step() -> None:
        gradients.lerp_(floor.addcmul(gradient, gradient), 1 - decay)
        move = (moves / gradients).sqrt_().mul_(gradient)
        moves.lerp_(floor.addcmul(move, move), 1 - decay)
        weights.sub_(move, alpha=rate)

    return step


def adam(weights: Tensor, gradient: Tensor, rate: float) -> Step:
    mean_decay, square_decay, epsilon = 0.9, 0.999, 1e-8
    mean, square = weights.new_zeros(2, len(weights))
    steps = 0

    def step() -> None:
        nonlocal steps
        steps += 1
        mean.lerp_(gradient, 1 - mean_decay)
        square.lerp_(gradient * gradient, 1 - square_decay)
        spread = (square / (1 - square_decay**steps)).sqrt_().add_(epsilon)
        weights.addcdiv_(mean, spread, value=-rate / (1 - mean_decay**steps))

    return step


def sgd(weights: Tensor, gradient: Tensor, rate: float) -> Step:
    momentum, velocity = 0.9, torch.zeros_like(weights)

    def step() -> None:
        weights.sub_(velocity.mul_(momentum).add_(gradient), alpha=rate)

    return step


OPTIMISERS = {"adadelta": adadelta, "adam": adam, "sgd": sgd}
