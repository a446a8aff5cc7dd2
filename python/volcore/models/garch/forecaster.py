"""GARCH as a forecaster for the walk-forward engine."""

from dataclasses import dataclass

import numpy as np

from volcore.arrays import Flags, Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.garch.estimate import (
    MIN_DAYS,
    Distribution,
    ModelName,
    check_choices,
    maximise_likelihood,
)
from volcore.models.garch.inputs import variance_terms
from volcore.models.garch.process import Parameters, Reversion
from volcore.models.protocol import Forecast
from volcore.models.target import Target

_HALT_DAYS = 4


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
        _, returns, terms = _sample(history, self.inputs)
        if len(returns) < MIN_DAYS:  # a series that hardly ever moves is taken as it is
            _, returns, terms = _sample(history, self.inputs, halt_days=len(history))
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
        used, returns, terms = _sample(history, self.inputs)
        tomorrow = np.append(np.nan, self.parameters.next_variances(returns, terms))[used.cumsum()]
        if target.kind == "forward":
            variance = self.reversion.mean_variance(tomorrow[first:], horizons)
            return Forecast(np.sqrt(history.periods_per_year * variance))
        start = max(first - target.window, 0)
        variance = self.reversion.mean_variance(tomorrow[start:], horizons, target.window)
        return Forecast(complete_window(history[start:], target, variance)[first - start :])


def _sample(
    history: History, inputs: tuple[str, ...], halt_days: int = _HALT_DAYS
) -> tuple[Flags, Floats, Floats]:
    """The rows to use, with their returns and the inputs' terms.

    They have a value of every input. After `halt_days` without a move they pause until the
    next one, since a halt would let the likelihood run to a variance of zero.
    """
    for name in inputs:
        if name not in history.fields:
            raise InputError(f"{history.name} has no input named {name!r}.")
    terms = variance_terms({name: history.fields[name] for name in inputs}, len(history))
    first, still = len(history) - len(terms), np.flatnonzero(history.returns == 0)
    halted = still[halt_days:][still[halt_days:] - still[:-halt_days] == halt_days]
    used = np.ones(len(history), bool)
    used[:first] = used[halted] = False
    for name in inputs:
        used &= ~np.isnan(history.fields[name])
    if used[first:].all():
        return used, history.returns[first:], terms
    return used, history.returns[used], terms[used[first:]]
