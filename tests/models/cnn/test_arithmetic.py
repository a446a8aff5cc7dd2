"""The whole-series network, its gradient and its update rules, against torch's own."""

from functools import partial

import numpy as np
import pytest
import torch

from volcore.errors import InputError
from volcore.models.cnn import Recipe
from volcore.models.cnn.gradient import Backpropagation
from volcore.models.cnn.network import Network
from volcore.models.cnn.optimisers import OPTIMISERS
from volcore.models.cnn.segments import Minibatch, Segments
from volcore.models.cnn.stack import CausalStack
from windowed_cnn import layers_of, windowed_network

RECIPES = [Recipe(), Recipe(window=20, filters=5), Recipe(depth=1)]


def noise(rng, *shape):
    return torch.tensor(rng.standard_normal(shape), dtype=torch.float32)


def random_stack(recipe, rng, outputs=1, networks=1):
    stack = CausalStack(recipe, outputs, networks, rng, "cpu")
    for _, bias in stack.layers:
        bias.copy_(0.1 * noise(rng, *bias.shape))
    return stack


def test_the_default_is_the_papers_network():
    recipe = Recipe()
    assert (recipe.window, recipe.dilations) == (64, [1, 2, 4, 8, 16, 32])
    assert (recipe.optimiser, recipe.learning_rate, recipe.epochs) == ("adadelta", 1, 300)
    stack = random_stack(recipe, np.random.default_rng(0))
    assert len(stack.weights) == 713


def test_every_window_is_seen_exactly_and_without_holes():
    for depth in range(1, 8):
        for window in range(depth + 1, 2**depth + 1):
            lags = {0}
            for dilation in Recipe(depth=depth, window=window).dilations:
                lags |= {lag + dilation for lag in lags}
            assert lags == set(range(window))


@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 3, "window": 9},
        {"depth": 40},
        {"window": 1},
        {"filters": 0},
        {"epochs": 0},
        {"epochs": 2.5},
        {"optimiser": "lbfgs"},
        {"learning_rate": float("nan")},
    ],
)
def test_a_bad_recipe_is_refused(settings):
    with pytest.raises(InputError):
        Recipe(**settings)


@pytest.mark.parametrize("recipe", RECIPES)
def test_one_pass_over_a_series_equals_the_windowed_network(recipe):
    rng = np.random.default_rng(1)
    stack, series = random_stack(recipe, rng, outputs=2), noise(rng, 200)
    oracle = windowed_network(layers_of(stack), recipe.dilations)
    with torch.no_grad():
        expected = oracle(series.unfold(0, recipe.window, 1)[:, None])[:, :, -1]
        torch.testing.assert_close(stack(series[None, None, :, None])[0, :, :, 0].T, expected)
    layers = [(weight.numpy(), bias.numpy()) for weight, bias in layers_of(stack)]
    in_numpy = Network(layers, recipe.dilations, 3.0, 2.0).predict(3 + 2 * series.double().numpy())
    np.testing.assert_allclose(in_numpy[recipe.window - 1 :], 3 + 2 * expected.numpy(), atol=1e-5)


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_batched_network_gets_the_windowed_networks_gradient(recipe):
    rng = np.random.default_rng(2)
    networks, horizons, days, segments = 3, 2, 7, 4
    stack = random_stack(recipe, rng, horizons, networks)
    labels = noise(rng, networks, horizons, days, segments)
    mask = (noise(rng, *labels.shape) < 1).float()
    inputs = noise(rng, networks, 1, days + recipe.window - 1, segments)
    with torch.no_grad():
        backpropagation = Backpropagation(stack, days, segments)
        backpropagation.run(Minibatch(-inputs, labels, mask))  # must leave nothing in the buffers
        backpropagation.run(Minibatch(inputs, labels, mask))
    for network in range(networks):
        oracle = windowed_network(layers_of(stack, network), recipe.dilations)
        windows = inputs[network, 0].unfold(0, recipe.window, 1).flatten(0, 1)
        outputs = oracle(windows[:, None])[:, :, -1].T.reshape(horizons, days, segments)
        ((outputs - labels[network]) ** 2 * mask[network]).mean().backward()
        convs = [module for module in oracle if isinstance(module, torch.nn.Conv1d)]
        for (weight, bias), theirs in zip(stack.gradients, convs, strict=True):
            close = partial(torch.testing.assert_close, atol=1e-6, rtol=1e-4)
            close(weight[:, network].permute(1, 2, 0), theirs.weight.grad)
            close(bias[network], theirs.bias.grad)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("adadelta", partial(torch.optim.Adadelta, rho=0.95)),
        ("adam", torch.optim.Adam),
        ("sgd", partial(torch.optim.SGD, momentum=0.9)),
    ],
)
def test_update_rules_equal_torchs(name, oracle):
    rng = np.random.default_rng(3)
    ours, gradient = noise(rng, 20), torch.zeros(20)
    theirs = ours.clone()
    theirs.grad = gradient
    step, optimiser = OPTIMISERS[name](ours, gradient, 0.3), oracle([theirs], lr=0.3)
    for _ in range(50):
        gradient.copy_(noise(rng, 20) * torch.logspace(-5, 0, 20))
        step()
        optimiser.step()
    torch.testing.assert_close(ours, theirs)


def test_an_epoch_holds_each_whole_window_once_beside_its_own_label():
    def example(start, days):
        inputs = start + np.arange(days, dtype=float)
        return inputs, np.append(inputs[1:], np.nan)[:, None]

    window = 4
    groups = [[example(0, 50), example(100, 13)], [example(200, 5)]]
    segments = Segments.cut(groups, window, 1, 8, torch.device("cpu"))
    epoch = segments.shuffled(np.random.default_rng(0), 3)
    for network, expected in enumerate([[*range(4, 50), *range(104, 113)], [204]]):
        used = epoch.mask[:, network, 0] > 0
        labels = epoch.labels[:, network, 0][used]
        assert sorted(labels.tolist()) == expected
        windows = epoch.inputs[:, network, 0].unfold(1, window, 1)[used]
        assert torch.equal(windows, labels[:, None] + torch.arange(-window, 0))
