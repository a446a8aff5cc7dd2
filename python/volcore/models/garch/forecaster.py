"""The GARCH family as forecasters for the walk-forward engine."""

from dataclasses import dataclass

import numpy as np

from volcore.arrays import Flags, Floats
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.baselines import complete_window
from volcore.models.garch.estimate import MIN_DAYS, maximise_likelihood, parameter_names
from volcore.models.garch.inputs import realised_measure, variance_terms
from volcore.models.garch.process import GarchProcess, Observations, bounded_variances, is_explosive
from volcore.models.garch.specification import MEMBERS, Specification
from volcore.models.protocol import Forecast
from volcore.models.target import Target

_HALT_DAYS = 4

#: Values at which a model's constraints keep its persistence under 1. GJR's assume that falls bring
#: half of the variance, and under skewed shocks they bring more.
_STATIONARY_AT = {"aparch": {"delta": 1.0}, "gjr": {"lambda": 0.0}}


@dataclass(frozen=True)
class Garch:
    """`inputs` names fields of the history, which enter as they do in `fit_garch`."""

    specification: Specification
    inputs: tuple[str, ...] = ()
    seed: int = 0

    @property
    def name(self) -> str:
        return self.specification.name

    def fit(self, history: History, target: Target) -> "FittedGarch":
        _, data = self.observe(history)
        if len(data.returns) < MIN_DAYS:  # a series that hardly ever moves is taken as it is
            _, data = self.observe(history, halt_days=len(history))
        process = _safe_process(self.specification, data, self.inputs)
        # The outcome is the square of the whole return, of which a mean explains a little.
        level = np.mean(data.returns**2) if self.specification.mean_terms else process.footing.level
        return FittedGarch(self, process.with_line(data), float(level), target, history.dates[-1])

    def observe(self, history: History, halt_days: int = _HALT_DAYS) -> tuple[Flags, Observations]:
        """The rows to use, with their returns and the inputs' terms.

        They have a value of every input. After `halt_days` without a move they pause until the
        next one, since a halt would let the likelihood run to a variance of zero.
        """
        for name in self.inputs:
            if name not in history.fields:
                raise InputError(f"{history.name} has no input named {name!r}.")
        columns = {name: history.fields[name] for name in self.inputs}
        if self.specification.model == "realised":
            columns = realised_measure(history)
        terms = variance_terms(columns, len(history))
        first, still = len(history) - len(terms), np.flatnonzero(history.returns == 0)
        halted = still[halt_days:][still[halt_days:] - still[:-halt_days] == halt_days]
        used = np.ones(len(history), bool)
        used[:first] = used[halted] = False
        for name in self.inputs:
            used &= ~np.isnan(history.fields[name])
        if used[first:].all():
            return used, Observations(history.returns[first:], terms)
        return used, Observations(history.returns[used], terms[used[first:]])


@dataclass(frozen=True)
class FittedGarch:
    model: Garch
    process: GarchProcess
    level: float  # of squared returns, where the process has a variance of 1
    target: Target
    trained_until: np.datetime64

    def forecast(self, history: History, first: int) -> Forecast:
        target = self.target
        if target.kind == "forward":
            return Forecast(np.sqrt(history.periods_per_year * self._variances(history, first)))
        start = max(first - target.window, 0)
        variances = self._variances(history, start, target.window)
        return Forecast(complete_window(history[start:], target, variances)[first - start :])

    def _variances(self, history: History, first: int, span: int = 0) -> Floats:
        """Origin × horizon. A row that is not used repeats the last that was, if there is one."""
        used, data = self.model.observe(history)
        days = used.cumsum()[first:] - (1 + self.process.specification.lags)
        if days[-1] < 0:
            return np.full((len(days), len(self.target.horizons)), np.nan)
        earliest, future = max(int(days[0]), 0), self.process.future(data)
        request = earliest, np.array(self.target.horizons), span, self.model.seed
        is_safe = future.power() == 2 and not is_explosive(future)
        means = future.mean_variances(*request) if is_safe else bounded_variances(future, *request)
        if len(means) < len(days):
            means = np.where(days[:, None] < 0, np.nan, means[np.maximum(days - earliest, 0)])
        return self.level * means


def _safe_process(
    specification: Specification, data: Observations, inputs: tuple[str, ...]
) -> GarchProcess:
    """The best fit among those that are safe on later data."""
    if not MEMBERS[specification.model].linear:
        specification = specification._replace(only_tame=True)
    optimum = maximise_likelihood(specification, data)
    held = _STATIONARY_AT.get(specification.model)
    if held and is_explosive(optimum.process.future(data)):
        fixed = [held.get(name, np.nan) for name in parameter_names(specification, inputs)]
        optimum = maximise_likelihood(specification, data, np.array(fixed))
    if not optimum.stop.converged:
        raise ArithmeticError("the likelihood search did not converge")
    return optimum.process
