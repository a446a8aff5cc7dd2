"""Every strategy that the study's protocol can run, by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.errors import InputError
from volcore.evaluation.sliding import SlidingWindows
from volcore.models.baselines import KNOWN_RETURNS
from volcore.models.family import Family
from volcore.models.lagged.autoregression import Autoregression
from volcore.models.lagged.feed_forward import FeedForward
from volcore.models.lagged.fractal import FractalMachine
from volcore.models.lagged.markov import Markov
from volcore.models.lagged.mixture_density import MixtureDensity
from volcore.models.lagged.relevance import Relevance
from volcore.models.lagged.variable_memory import VariableMemory
from volcore.models.pretrained import features, shipped
from volcore.models.protocol import too_recent
from volcore.models.sparse.sliding import STUDY_CUTS, SlidingNprvm, study_widths
from volcore.models.target import Target
from volcore.models.trivial import TRIVIAL_RULES
from volcore.workflows.market import Market

# The Laplacian prior shrinks every weight, so the study's cuts would leave none.
_LAPLACE_CUTS, _LAPLACE_GAMMAS = (400,), (2, 10)


@dataclass(frozen=True)
class Design:
    """The protocol's settings. `widths` are values of s² for inputs of unit variance."""

    train: int = 500
    validation: int = 125
    test: int = 5
    dimension: int = 10
    embedding_delay: int = 1
    cuts: Sequence[float] = STUDY_CUTS
    widths: Sequence[float] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if min(*self.lags, len(self.cuts), len(self.nprvm_widths)) < 1:
            raise InputError(
                "dimension and embedding_delay must be at least 1, with a cut and a width."
            )

    @property
    def lags(self) -> tuple[int, int]:
        return self.dimension, self.embedding_delay

    @property
    def spans(self) -> SlidingWindows:
        lookback = (self.dimension - 1) * self.embedding_delay + 1
        return SlidingWindows(self.train, self.validation, self.test, lookback)

    @property
    def nprvm_widths(self) -> Sequence[float]:
        return study_widths(self.dimension) if self.widths is None else self.widths

    @property
    def fewer_widths(self) -> Sequence[float]:
        """For NPRVM's relatives, which cost more to fit: the study's two middle widths."""
        return self.nprvm_widths[1:3] if self.widths is None else self.widths


@dataclass(frozen=True)
class Learner:
    """Refitted in every window, where validation picks among its families' candidates."""

    inputs: Literal["continuous", "quantised"]
    families: Callable[[Design], Sequence[Family]]

    @property
    def gives_change(self) -> bool:
        return self.inputs == "continuous"


#: A number for each row of the market, from nothing later: buy if it is above 0, else sell, and
#: stay out if it is NaN.
Call = Callable[[Market], Floats]


@dataclass(frozen=True)
class Rules:
    """Calls that need no window. Validation picks among them if there are several."""

    calls: Sequence[Call]
    labels: Sequence[str] = ("",)
    gives_change: bool = False  # the number forecasts the change, and not only its sign
    trained_until: Callable[[], np.datetime64] | None = None  # there is no call before that date


Strategy = Learner | Rules


def _nprvm(design: Design) -> list[Family]:
    return [SlidingNprvm(s2, design.cuts, (None,), *design.lags) for s2 in design.nprvm_widths]


def _laplace(design: Design) -> list[Family]:
    priors = _LAPLACE_CUTS, _LAPLACE_GAMMAS
    return [SlidingNprvm(s2, *priors, *design.lags) for s2 in design.fewer_widths]


def _trivial(name: str, market: Market) -> Floats:
    return TRIVIAL_RULES[name](market.target.changes(market.history))


def _known_returns(market: Market) -> Floats:
    if market.history.kind != "returns":
        raise InputError(
            "known-returns applies to historical volatility: pass --signal historical."
        )
    return KNOWN_RETURNS.formula(market.history, market.target)[:, 0]


def _variance_gap(market: Market) -> Floats:
    """The pretrained model's volatility to expiry, less the implied one."""
    underlying, dates = market.underlying, market.history.dates
    assert underlying is not None
    horizons = np.arange(1, features.HORIZONS[-1] + 1)
    forecasts = np.full((len(dates), len(horizons)), np.nan)
    network = shipped().fit(underlying, Target("forward", tuple(horizons.tolist())))
    first = max(int(np.searchsorted(underlying.dates, network.trained_until)), features.MIN_DAYS)
    if first < len(underlying):
        table = pd.DataFrame(network.forecast(underlying, first).value, underlying.dates[first:])
        forecasts = table.reindex(dates).to_numpy()
    return market.less_implied(forecasts, horizons)


STRATEGIES: dict[str, Strategy] = {
    "nprvm": Learner("continuous", _nprvm),
    "rvm": Learner("continuous", lambda d: [Relevance(*d.lags, s2) for s2 in d.fewer_widths]),
    "laplace": Learner("continuous", _laplace),
    "ar": Learner("continuous", lambda d: [Autoregression(*d.lags)]),
    "net": Learner("continuous", lambda d: [FeedForward(*d.lags, d.seed)]),
    "mixture-net": Learner("continuous", lambda d: [MixtureDensity(*d.lags, d.seed)]),
    "markov": Learner("quantised", lambda d: [Markov(*d.lags)]),
    "variable-markov": Learner("quantised", lambda d: [VariableMemory(*d.lags)]),
    "fractal": Learner("quantised", lambda d: [FractalMachine(*d.lags)]),
    "simple": Rules([partial(_trivial, name) for name in TRIVIAL_RULES], list(TRIVIAL_RULES)),
    **{name: Rules([partial(_trivial, name)]) for name in TRIVIAL_RULES},
    "known-returns": Rules([_known_returns], gives_change=True),
    "pretrained": Rules([_variance_gap], trained_until=lambda: shipped().trained_until),
}

_STUDY = ("nprvm", "simple", "nprvm+simple")
_NAMED_SETS = {
    "study": _STUDY,
    "default": (
        *_STUDY,
        *("ar", "markov", "variable-markov", "fractal", "always-sell", "always-buy", "pretrained"),
    ),
    "all": (*(name for name in STRATEGIES if name != "known-returns"), "nprvm+simple"),
}


def resolve(
    names: Sequence[str], market: Market, table: Mapping[str, Strategy]
) -> tuple[dict[str, list[str]], list[str]]:
    """Each strategy asked for, with the entries of `table` that it picks among: two for `a+b`.

    A named set gains known-returns on historical volatility. It loses, with a note, a trained model
    that has too few later days. Entries of the user's own always run.
    """
    benchmark = ["known-returns"] if market.history.kind == "returns" else []
    strategies, notes = {}, []
    for asked in [*names, *(name for name in table if name not in STRATEGIES)]:
        is_set = asked in _NAMED_SETS and asked not in table
        for name in [*_NAMED_SETS[asked], *benchmark] if is_set else [asked]:
            until = training_end(table.get(name))
            if is_set and until and (note := too_recent(name, until, [market.history.dates])):
                notes.append(note)
                continue
            strategies[name] = [name] if name in table else name.split("+")
            for unknown in (part for part in strategies[name] if part not in table):
                raise InputError(
                    f"Unknown strategy {unknown!r}. Choose from {', '.join(table)}; X+simple for "
                    f"any X; or the sets {', '.join(_NAMED_SETS)}."
                )
    if not strategies:
        raise InputError("No strategy was given.")
    return strategies, notes


def training_end(strategy: Strategy | None) -> np.datetime64 | None:
    if isinstance(strategy, Rules) and strategy.trained_until:
        return strategy.trained_until()
    return None
