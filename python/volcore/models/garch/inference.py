"""The covariance of the estimates, by differences of each day's log likelihood."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from volcore.arrays import Flags, Floats
from volcore.models.garch.estimate import Optimum
from volcore.models.garch.process import Observations

_NUDGE = 1e-6
_STEP = 1e-3  # in standard errors


def covariance(optimum: Optimum, data: Observations, is_fixed: Flags, robust: bool) -> Floats:
    """In the data's units: Bollerslev and Wooldridge's sandwich, or else the inverse Hessian.

    A constraint that binds is taken as given. A parameter that this leaves no freedom, that is
    fixed, or that the likelihood does not depend on has NaN; all do where there is no maximum.
    """
    process, count = optimum.process, len(is_fixed)
    likelihood, best, unknown = process.likelihood(data), process.parameters, np.nan
    if not len(optimum.point):
        return np.full((count, count), unknown)

    def by_day(move: Floats) -> Floats:
        returns, measures = likelihood.by_day(best + move)
        return returns + measures if len(measures) else returns

    to_data_units = _slopes(lambda move: likelihood.to_data_units(best + move), np.eye(count))
    directions = likelihood.free_directions(optimum.point)
    if is_fixed.any() and directions.size:
        from scipy.linalg import null_space

        held = to_data_units[is_fixed] / np.abs(to_data_units[is_fixed]).max(axis=1, keepdims=True)
        directions = directions @ null_space(held @ directions, rcond=1e-9)
    if directions.size:
        scores = _slopes(by_day, directions)
        matters = np.flatnonzero((scores**2).sum(axis=0) > 1e-8)[::-1]
    if not directions.size or not len(matters):
        return np.full((count, count), unknown)

    # Each new direction is about one standard error long, and only the last few move the mean.
    directions, scores = directions[:, matters], scores[:, matters]
    whitening = np.linalg.inv(np.linalg.cholesky(scores.T @ scores + np.eye(len(matters))).T)
    specification, directions, scores = (
        process.specification,
        directions @ whitening,
        scores @ whitening,
    )
    steps = np.full(len(matters), _STEP)
    if likelihood.cornered_terms():
        moves_mean = np.abs(directions[: specification.mean_terms]).sum(axis=0) > 1e-10
        steps[moves_mean] = _steps_among_corners(by_day, directions[:, moves_mean])
    curvature = _curvature(by_day, directions, steps)
    if not np.isfinite(curvature).all() or np.linalg.eigvalsh(curvature)[0] <= 0:
        return np.full((count, count), unknown)
    inverse, moves = np.linalg.inv(curvature), to_data_units @ directions
    result = moves @ (inverse @ scores.T @ scores @ inverse if robust else inverse) @ moves.T
    is_held = is_fixed | (np.abs(directions).sum(axis=1) < 1e-12)
    result[is_held] = result[:, is_held] = unknown
    return result


def _slopes(function: Callable[[Floats], Floats], directions: Floats) -> Floats:
    """A column for each direction."""
    rises = [function(move) - function(-move) for move in _NUDGE * directions.T]
    return np.transpose(rises) / (2 * _NUDGE)


def _steps_among_corners(by_day: Callable[[Floats], Floats], directions: Floats) -> Floats:
    """On or near a corner the curvature is far from the 1 that these directions should have. Its
    mean over a few standard errors is then the one that matters."""
    fine = np.full(directions.shape[1], _STEP / 4)
    local = np.diag(_curvature(by_day, directions, fine))
    return fine if ((local > 0.6) & (local < 1.6)).all() else np.full(len(fine), 3.0)


def _curvature(by_day: Callable[[Floats], Floats], directions: Floats, steps: Floats) -> Floats:
    """The Hessian of the negative log likelihood."""
    moves, curvature = (directions * steps / 2).T, np.empty((len(steps), len(steps)))
    for i, j in combinations_with_replacement(range(len(steps)), 2):
        along, across = moves[i] + moves[j], moves[i] - moves[j]
        fall = by_day(across) + by_day(-across) - by_day(along) - by_day(-along)
        curvature[i, j] = curvature[j, i] = fall.sum() / (steps[i] * steps[j])
    return curvature
