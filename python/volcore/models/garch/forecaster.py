"""GARCH as a forecaster for the walk-forward engine."""

from dataclasses import dataclass

import numpy as np

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.garch.estimate import (
    Distribution,
    ModelName,
    check_choices,
    maximise_likelihood,
)
from volcore.models.garch.inputs import variance_terms
from volcore.models.garch.process import Parameters, Reversion
from volcore.models.protocol import Forecast
from volcore.models.target import Target


@dataclass(frozen=True)
class Garch:
    """`inputs` names fields of the history, which enter as they do in `fit_garch`."""

    model: ModelName = "garch"
    distribution: Distribution = "normal"
    inputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choices(self.model, self.distribution)

    @property
    def name(self) -> str:
        return self.model + ("-t" if self.distribution == "t" else "")

    def fit(self, history: History, target: Target) -> "FittedGarch":
        returns, terms = _sample(history, self.inputs)
        parameters, _, converged = maximise_likelihood(
            returns, terms, self.model, self.distribution
        )
        if not converged:
            raise ArithmeticError("the likelihood search did not converge")
        reversion = Reversion.of(parameters, returns, terms)
        return FittedGarch(parameters, reversion, self.inputs, target, history.dates[-1])


@dataclass(frozen=True)
class FittedGarch:
    parameters: Parameters
    reversion: Reversion
    inputs: tuple[str, ...]
    target: Target
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        target, horizons = self.target, np.array(self.target.horizons)
        returns, terms = _sample(history, self.inputs)
        tomorrow = np.full(len(history), np.nan)
        tomorrow[len(history) - len(returns) :] = self.parameters.next_variances(returns, terms)
        if target.kind == "forward":
            variance = self.reversion.mean_variance(tomorrow[first:], horizons)
            return Forecast(np.sqrt(history.periods_per_year * variance))
        start = max(first - target.window, 0)
        variance = self.reversion.mean_variance(tomorrow[start:], horizons, target.window)
        return Forecast(complete_window(history[start:], target, variance)[first - start :])


def _sample(history: History, inputs: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The returns and the inputs' terms, from the first row that has them all."""
    for name in inputs:
        if name not in history.fields:
            raise InputError(f"{history.name} has no input named {name!r}.")
    terms = variance_terms({name: history.fields[name] for name in inputs}, len(history))
    return history.returns[len(history) - len(terms) :], terms
