"""Models by name. A new model is one line in `MODELS`, and is imported only when it is used."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from volcore.arrays import Dates
from volcore.data.history import History
from volcore.errors import InputError
from volcore.models.combine import Average, CloseToClose, as_panel_model
from volcore.models.garch.specification import MEMBERS, Specification, first_order, named
from volcore.models.outliers import Tempered
from volcore.models.outside import WithInputs
from volcore.models.protocol import Model, PanelModel, trained_until
from volcore.models.target import Target, TargetKind

REFIT_DAYS = 63
_WITH_INPUTS = "-x"
_MIN_LATER_ORIGINS = 250


@dataclass(frozen=True)
class Entry:
    """`source` is `module:name` under volcore.models: a model, or what makes one from `settings`.

    `takes` lists which of the run's `inputs` and `seed` the maker accepts. A model that forecasts
    only `close_to_close` variance is scaled to the other measures. `default` puts it in the default
    contest, where it is refitted every `refit_days` unless the user says otherwise. A model file
    that is of the entry's name is opened by the module's `load`.
    """

    source: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    takes: tuple[str, ...] = ()
    close_to_close: bool = False
    default: bool = False
    refit_days: int = REFIT_DAYS


def _garch(specification: Specification) -> Entry:
    return Entry(
        "garch.forecaster:Garch",
        {"specification": specification},
        ("inputs", "seed") if MEMBERS[specification.model].open else ("seed",),
        close_to_close=True,
        default=specification.name in ("garch", "gjr-t"),
    )


#: The first of a contest's models is its baseline, so the order matters.
MODELS: dict[str, Entry] = {
    **{specification.name: _garch(specification) for specification in first_order()},
    "pretrained": Entry("pretrained:shipped", close_to_close=True, default=True),
    "har": Entry("har:Har", takes=("inputs",), default=True),
    "har-leverage": Entry("har:Har", {"variant": "leverage"}, ("inputs",)),
    "har-semivariance": Entry("har:Har", {"variant": "semivariance"}, ("inputs",)),
    "har-pooled": Entry("pooled_har:PooledHar", takes=("inputs",)),
    "ewma": Entry("baselines:EWMA", default=True),
    "no-change": Entry("baselines:NO_CHANGE", default=True),
    "known-returns": Entry("baselines:KNOWN_RETURNS"),
    "arima": Entry("arima:Arima", refit_days=252),
    "nprvm": Entry("kernel_regression:KernelRegression", {"name": "nprvm"}, refit_days=252),
    "rvm": Entry("kernel_regression:KernelRegression", {"name": "rvm"}, refit_days=252),
    "cnn-joint": Entry("cnn:JointCnn", takes=("seed",), refit_days=756),
    "cnn-individual": Entry("cnn:IndividualCnn", takes=("seed",), refit_days=756),
}

#: Names for averages. Any `a+b` is one too.
AVERAGES = {"average": "gjr-t+har+ewma"}

SIMPLE_MODEL = "har"  # the default where there are outside inputs, or no returns


def names() -> list[str]:
    return [*MODELS, *AVERAGES]


def default_names(target: TargetKind, has_returns: bool) -> list[str]:
    """The default contest. On the `rolling` target, EWMA would only repeat known-returns."""
    if not has_returns:
        chosen = ["no-change", SIMPLE_MODEL, "ewma"]
    else:
        chosen = [*(name for name, entry in MODELS.items() if entry.default), *AVERAGES]
    return [name for name in chosen if name != "ewma" or target == "forward"]


def default_model(histories: Sequence[History], target: Target, has_inputs: bool) -> str:
    """`pretrained` wherever it applies: to daily returns, up to its longest horizon."""
    from volcore.models.pretrained.horizons import LONGEST
    from volcore.models.pretrained.surroundings import is_daily

    if has_inputs or histories[0].kind == "volatility":
        return SIMPLE_MODEL
    applies = max(target.horizons) <= LONGEST and any(map(is_daily, histories))
    return "pretrained" if applies else "average"


def refit_days(name: str) -> int:
    members = [member.removesuffix(_WITH_INPUTS) for member in _members(name)]
    return max((MODELS[name].refit_days for name in members if name in MODELS), default=REFIT_DAYS)


def too_recent(name: str, until: np.datetime64, calendars: Iterable[Dates]) -> str:
    """Why a trained model leaves a default set, or nothing if enough dates follow its training."""
    later = max(int(np.sum(dates >= until)) for dates in calendars)
    if later >= _MIN_LATER_ORIGINS:
        return ""
    return (
        f"{name} is left out: it was trained on data to {until}, and there are {later} days "
        f"since, of the {_MIN_LATER_ORIGINS} needed."
    )


def with_inputs(name: str) -> str | None:
    """The name of the model's variant that uses outside inputs, if it has one."""
    plain = name.removesuffix(_WITH_INPUTS)
    entry = _entry(plain)
    return plain + _WITH_INPUTS if entry and "inputs" in entry.takes else None


def build(model: str | Path | Model, inputs: tuple[str, ...] = (), seed: int = 0) -> PanelModel:
    """What a name, an average `a+b` or a model file stands for. A model passes through."""
    if not isinstance(model, str | Path):
        return as_panel_model(model)
    name = str(model)
    if entry := _entry(name):
        return _registered(name, entry, (), seed)
    plain = name.removesuffix(_WITH_INPUTS)
    if entry := _entry(plain):
        if "inputs" not in entry.takes:
            raise InputError(f"{plain} takes no outside inputs.")
        if not inputs:
            raise InputError(f"{name} needs outside inputs, such as implied volatility.")
        variants = [_registered(plain, entry, given, seed) for given in (inputs, ())]
        return WithInputs(name, variants, inputs)
    if saved := stored(name):
        return saved
    if len(_members(name)) > 1:
        return Average(name, [build(member, inputs, seed) for member in _members(name)])
    raise InputError(f"{name!r} is no model or model file. Choose from {', '.join(names())}.")


def _members(name: str) -> list[str]:
    return AVERAGES.get(name, name).split("+")


def _entry(name: str) -> Entry | None:
    """The GARCH family has more names than are listed, for its orders and means."""
    if name in MODELS:
        return MODELS[name]
    specification = named(name)
    return _garch(specification) if specification else None


def _registered(name: str, entry: Entry, inputs: tuple[str, ...], seed: int) -> PanelModel:
    """Given `inputs`, it is the variant that takes them."""
    offered = {"inputs": inputs, "seed": seed}
    model = _imported(entry.source)
    if callable(model):
        model = model(**entry.settings, **{option: offered[option] for option in entry.takes})
    model = as_panel_model(model)
    if entry.close_to_close:
        model = CloseToClose(name, [model])
    return model if trained_until(model) else Tempered(name, [model])


def stored(name: object) -> PanelModel | None:
    """The model in the file of that name. None for a registered name, or where there is no file."""
    if not isinstance(name, str | Path) or str(name) in AVERAGES or _entry(str(name)):
        return None
    if not (path := Path(name)).is_file():
        return None
    from volcore.models.storage import read_model

    kind = read_model(path).kind
    if kind not in MODELS:
        raise InputError(f"{path} holds a {kind!r} model, which this command cannot use.")
    module, _, _ = MODELS[kind].source.partition(":")
    model = _imported(f"{module}:load")(path)
    return CloseToClose(model.name, [as_panel_model(model)])


def _imported(source: str) -> Any:
    module, _, name = source.partition(":")
    return getattr(import_module(f"volcore.models.{module}"), name)
