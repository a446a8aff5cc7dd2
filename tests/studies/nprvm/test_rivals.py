"""The study's other model classes, against plain counts and planted processes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from volcore import History, Target
from volcore.studies.nprvm.design import Design
from volcore.studies.nprvm.rivals.autoregression import Autoregression
from volcore.studies.nprvm.rivals.base import with_constant
from volcore.studies.nprvm.rivals.feed_forward import HIDDEN, FeedForward
from volcore.studies.nprvm.rivals.markov import Markov
from volcore.studies.nprvm.rivals.mixture_density import MixtureDensity
from volcore.studies.nprvm.rivals.variable_memory import VariableMemory
from volcore.studies.nprvm.sliding import forecast_candidates
from volcore.studies.nprvm.strategies import STRATEGIES, Learner

LEARNERS = [name for name, strategy in STRATEGIES.items() if isinstance(strategy, Learner)]
TRAIN, DAYS = 300, 200


def one_window(families, changes, lookback):
    """Candidate × day forecasts of the last changes but one, and the candidates' sizes."""
    levels = 100 + np.cumsum([0, *changes[-(lookback + TRAIN + DAYS - 1) :]])
    history = History("X", np.arange(len(levels)).astype("datetime64[D]"), levels, "volatility")
    spans = Design(TRAIN, DAYS - 1, 1, dimension=lookback)
    found = forecast_candidates({"": families}, history, Target("change"), spans, 1)[""]
    return found.forecasts[0, :, :-1], found.sizes[0]


def process(rule, seed=0):
    changes = np.random.default_rng(seed).normal(0, 0.3, 600)
    for day in range(3, len(changes)):
        changes[day] += rule(changes[day - 3 : day][::-1])
    return changes


def test_autoregression_matches_least_squares():
    changes = process(lambda past: 0.1 + 0.5 * past[0])
    forecasts, _ = one_window([Autoregression(2, delay=3)], changes, lookback=4)
    days = np.arange(600 - TRAIN - DAYS + 1, 600)
    inputs = np.column_stack([np.ones(len(days)), changes[days - 1], changes[days - 4]])
    weights = np.linalg.lstsq(inputs[:TRAIN], changes[days[:TRAIN]])[0]
    assert_allclose(forecasts[1], inputs[TRAIN:] @ weights, atol=1e-9)


def test_markov_follows_the_majority_after_each_context():
    changes = process(lambda past: 0.1 * np.sign(past[1]))
    forecasts, _ = one_window([Markov(3)], changes, lookback=3)
    days, signs = np.arange(600 - TRAIN - DAYS + 1, 600), np.sign(changes)
    votes = {}
    for day in days[:TRAIN]:
        votes.setdefault(tuple(signs[day - 3 : day]), []).append(signs[day])
    majority = np.array([sum(votes[tuple(signs[day - 3 : day])]) for day in days[TRAIN:]])
    assert (np.sign(forecasts[2]) == np.sign(majority))[majority != 0].all()


def test_variable_memory_is_deep_only_where_it_pays():
    changes = process(lambda past: -2.0 if (past > 0).all() else 0.15)
    forecasts, sizes = one_window([VariableMemory(8)], changes, lookback=8)
    after_three_rises = np.convolve(changes > 0, np.ones(3), "valid")[-DAYS:-1] == 3
    assert (forecasts[-1][after_three_rises] < 0).all()
    assert sizes[-1] == 7  # the full tree of that depth has 15 nodes


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_finds_a_planted_rule(name):
    is_linear = name == "ar"
    changes = process(lambda x: -0.9 * x[0] if is_linear else -0.5 * np.sign(x[0] * x[1]))
    families = STRATEGIES[name].families(Design(dimension=2))
    forecasts, _ = one_window(families, changes, lookback=2)
    assert ((forecasts > 0) == (changes[1 - DAYS :] > 0)).mean(axis=1).max() > 0.8


def squared_error(outputs, targets):
    return ((outputs - targets) ** 2).sum() / 2


def mixture_loss(outputs, targets):
    odds, means, variances = np.exp(outputs[:, :2]), outputs[:, 2:4], np.exp(outputs[:, 4:]) + 0.01
    densities = np.exp(-((targets - means) ** 2) / (2 * variances)) / np.sqrt(variances)
    return -np.log((odds * densities).sum(axis=1) / odds.sum(axis=1)).sum()


@pytest.mark.parametrize(
    ("net", "loss"), [(FeedForward(2), squared_error), (MixtureDensity(2), mixture_loss)]
)
def test_the_nets_gradients_match_differences(net, loss):
    rng = np.random.default_rng(0)
    inputs, targets = with_constant(rng.normal(size=(1, 30, 2))).mT, rng.normal(size=(1, 1, 30))
    weights = rng.normal(0, 0.5, (1, 3 * HIDDEN + net.outputs * (HIDDEN + 1)))

    def at(step):
        return loss(net.forward(weights + step, inputs)[1], targets)

    expected = [(at(step) - at(-step)) / 2e-6 for step in 1e-6 * np.eye(weights.size)]
    assert_allclose(net.gradient(weights, inputs, targets)[0], expected, atol=1e-6)


@pytest.mark.parametrize("name", ["markov", "variable-markov", "fractal"])
def test_four_symbols_find_a_rule_of_sizes_that_two_cannot(name):
    changes = np.random.default_rng(0).uniform(0.01, 1, 600)
    changes[1:] *= np.where(changes[:-1] > 0.5, 1, -1)

    def accuracy(symbols):
        families = STRATEGIES[name].families(Design(dimension=2, symbols=symbols))
        forecasts, _ = one_window(families, changes, lookback=2)
        return ((forecasts > 0) == (changes[1 - DAYS :] > 0)).mean(axis=1).max()

    assert accuracy(2) < 0.62 and accuracy(4) > 0.9
