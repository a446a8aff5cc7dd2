"""Every strategy that the study's protocol can run, by name."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from volcore.arrays import Floats
from volcore.errors import InputError
from volcore.models import registry
from volcore.models.baselines import KNOWN_RETURNS
from volcore.models.protocol import trained_until
from volcore.studies.nprvm.design import Design
from volcore.studies.nprvm.family import Family
from volcore.studies.nprvm.kernel_family import SlidingNprvm
from volcore.studies.nprvm.rivals.autoregression import Autoregression
from volcore.studies.nprvm.rivals.feed_forward import FeedForward
from volcore.studies.nprvm.rivals.fractal import FractalMachine
from volcore.studies.nprvm.rivals.markov import Markov
from volcore.studies.nprvm.rivals.mixture_density import MixtureDensity
from volcore.studies.nprvm.rivals.relevance import Relevance
from volcore.studies.nprvm.rivals.variable_memory import VariableMemory
from volcore.trading.market import Market

MODEL_PREFIX = "model-"
_DATE_COLUMN = "date"  # of the tables that have a column for each strategy

# The Laplacian prior shrinks every weight, so the study's cuts would leave none.
_LAPLACE_CUTS, _LAPLACE_GAMMAS = (400,), (2, 10)


@dataclass(frozen=True)
class Learner:
    """Refitted in every window, where validation picks among its families' candidates."""

    inputs: Literal["continuous", "quantised"]
    families: Callable[[Design], Sequence[Family]]

    @property
    def gives_change(self) -> bool:
        return self.inputs == "continuous"


#: Gives the calls that `trading.signals` describes, each from nothing later than its row.
Call = Callable[[Market], Floats]


@dataclass(frozen=True)
class Rules:
    """Calls that need no window. Validation picks among them if there are several."""

    calls: Sequence[Call]
    labels: Sequence[str] = ("",)
    gives_change: bool = False  # the number forecasts the change, and not only its sign
    model: str = ""  # one whose forecasts of variance make the calls, once they have been made


Strategy = Learner | Rules


def _nprvm(design: Design) -> list[Family]:
    return [SlidingNprvm(s2, design.cuts, (None,), *design.lags) for s2 in design.nprvm_widths]


def _laplace(design: Design) -> list[Family]:
    priors = _LAPLACE_CUTS, _LAPLACE_GAMMAS
    return [SlidingNprvm(s2, *priors, *design.lags) for s2 in design.fewer_widths]


def _always(side: float, market: Market) -> Floats:
    return np.full(len(market.history), side)


def _following(side: float, market: Market) -> Floats:
    """With the last move, or against it. No move counts as a fall."""
    changes = market.target.changes(market.history)
    return side * (np.sign(changes) - (changes == 0))


_TRIVIAL: dict[str, Call] = {
    "always-sell": partial(_always, -1.0),
    "always-buy": partial(_always, 1.0),
    "copy": partial(_following, 1.0),
    "reverse": partial(_following, -1.0),
}


def _known_returns(market: Market) -> Floats:
    if market.history.kind != "returns":
        raise InputError(
            "known-returns applies to historical volatility: pass --signal historical."
        )
    return KNOWN_RETURNS.formula(market.history, market.target)[:, 0]


STRATEGIES: dict[str, Strategy] = {
    "nprvm": Learner("continuous", _nprvm),
    "rvm": Learner("continuous", lambda d: [Relevance(*d.lags, s2) for s2 in d.fewer_widths]),
    "laplace": Learner("continuous", _laplace),
    "ar": Learner("continuous", lambda d: [Autoregression(*d.lags)]),
    "net": Learner("continuous", lambda d: [FeedForward(*d.lags, d.seed)]),
    "mixture-net": Learner("continuous", lambda d: [MixtureDensity(*d.lags, d.seed)]),
    "markov": Learner("quantised", lambda d: [Markov(*d.lags, d.symbols)]),
    "variable-markov": Learner("quantised", lambda d: [VariableMemory(*d.lags, d.symbols)]),
    "fractal": Learner("quantised", lambda d: [FractalMachine(*d.lags, d.symbols)]),
    "simple": Rules(list(_TRIVIAL.values()), list(_TRIVIAL)),
    **{name: Rules([call]) for name, call in _TRIVIAL.items()},
    "known-returns": Rules([_known_returns], gives_change=True),
    "pretrained": Rules((), model="pretrained"),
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


def with_own(calls: Mapping[str, Floats]) -> dict[str, Strategy]:
    """`STRATEGIES`, and one for each of a user's models. A name that is taken gains a prefix."""
    table = dict(STRATEGIES)
    for model, own in calls.items():
        is_taken = model == _DATE_COLUMN or all(part in STRATEGIES for part in model.split("+"))
        table[f"own-{model}" if is_taken else model] = Rules([fixed(own)])
    return table


def fixed(calls: Floats) -> Call:
    return lambda _: calls


@dataclass(frozen=True)
class Lineup:
    """`strategies` has, for each, the names of the `entries` that it picks among: two for `a+b`."""

    strategies: Mapping[str, Sequence[str]]
    entries: Mapping[str, Strategy]
    notes: Sequence[str]


def resolve(
    names: Sequence[str], market: Market, table: Mapping[str, Strategy] = STRATEGIES
) -> Lineup:
    """A name is an entry of `table`, or else a model, or else several of those joined by `+`.

    A named set gains known-returns on historical volatility. It loses, with a note, a trained model
    that has too few later days. Entries of the user's own always run.
    """
    benchmark = ["known-returns"] if market.history.kind == "returns" else []
    strategies, entries, notes = {}, {}, []
    for asked in [*names, *(name for name in table if name not in STRATEGIES)]:
        is_set = asked in _NAMED_SETS and asked not in table
        for name in [*_NAMED_SETS[asked], *benchmark] if is_set else [asked]:
            until = training_end(table.get(name))
            if (
                is_set
                and until
                and (note := registry.too_recent(name, until, [market.history.dates]))
            ):
                notes.append(note)
                continue
            is_whole = name in table or (name.startswith(MODEL_PREFIX) and _model(name))
            strategies[name] = [name] if is_whole else name.split("+")
            for part in strategies[name]:
                if not (entry := table.get(part) or _model(part)):
                    raise InputError(
                        f"Unknown strategy {part!r}. Choose from {', '.join(table)}; a model, such "
                        f"as gjr-t or {MODEL_PREFIX}nprvm; X+simple for any X; or the sets "
                        f"{', '.join(_NAMED_SETS)}."
                    )
                entries[part] = entry
    notes += [
        f"{name} trades your own forecasts. For the model of that name, ask for "
        f"{MODEL_PREFIX}{name}."
        for name in dict.fromkeys(names)
        if name in table and name not in STRATEGIES and _model(name)
    ]
    if not strategies:
        raise InputError("No strategy was given.")
    return Lineup(strategies, entries, notes)


def _model(name: str) -> Rules | None:
    """The entry for the model or model file of that name, which may have the prefix."""
    for model in (name, name.removeprefix(MODEL_PREFIX)):
        if registry.stored(model):  # a damaged file is refused with its own reason
            return Rules((), model=model)
        with suppress(InputError):
            registry.build(model)
            return Rules((), model=model)
    return None


def training_end(strategy: Strategy | None) -> np.datetime64 | None:
    if isinstance(strategy, Rules) and strategy.model:
        return trained_until(registry.build(strategy.model))
    return None
