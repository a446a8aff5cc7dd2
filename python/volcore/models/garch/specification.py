"""Which member of the family is meant: by its parts, or by a name such as `ar1-gjr21-t`."""

from __future__ import annotations

import re
from functools import lru_cache
from numbers import Integral
from typing import Literal, NamedTuple

from volcore._core import garch
from volcore.errors import InputError

ModelName = Literal["garch", "gjr", "egarch", "aparch", "figarch", "component", "realised"]
Distribution = Literal["normal", "t", "skew-t", "ged"]
Mean = Literal["zero", "constant", "ar"]
StartUp = Literal["early", "mean"]


class Member(NamedTuple):
    """A recursion of the core. An `open` one takes orders and outside inputs. A `linear` one
    is linear in squared residuals, and its constraints keep its variance in check."""

    title: str
    open: bool = False
    linear: bool = False


MEMBERS = {
    "garch": Member("GARCH", open=True, linear=True),
    "gjr": Member("GJR", open=True, linear=True),
    "egarch": Member("EGARCH", open=True),
    "aparch": Member("APARCH", open=True),
    "figarch": Member("FIGARCH(1,d,1)", linear=True),
    "component": Member("Component GARCH", linear=True),
    "realised": Member("Realised GARCH"),
}
DISTRIBUTIONS = {"normal": "normal", "t": "Student-t", "skew-t": "skewed-t", "ged": "GED"}

_NAME = re.compile(
    rf"(?:(?P<constant>constant)-|ar(?P<lags>[1-9]\d?)-)?(?P<model>{'|'.join(MEMBERS)})"
    rf"(?:(?P<p>\d)(?P<q>\d))?(?:-(?P<distribution>{'|'.join(list(DISTRIBUTIONS)[1:])}))?"
)


class Specification(NamedTuple):
    """The mean's terms are a constant and then lags. `only_tame` narrows the search to where
    forecasts are safe: alpha ≥ 0 in EGARCH, delta from 0.5 to 2, and Student's nu ≥ 3.
    """

    model: str = "garch"
    distribution: str = "normal"
    p: int = 1
    q: int = 1
    mean_terms: int = 0
    starts_from_mean: bool = False
    only_tame: bool = False

    @property
    def lags(self) -> int:
        return max(self.mean_terms - 1, 0)

    @property
    def name(self) -> str:
        mean = f"ar{self.lags}-" if self.lags else "constant-" * self.mean_terms
        orders = "" if self.p == self.q == 1 else f"{self.p}{self.q}"
        shocks = "" if self.distribution == "normal" else f"-{self.distribution}"
        return mean + self.model + orders + shocks

    @property
    def title(self) -> str:
        member = MEMBERS[self.model]
        orders = f"({self.p},{self.q})" if member.open else ""
        mean = f"an AR({self.lags})" if self.lags else "a constant"
        shocks = f"{DISTRIBUTIONS[self.distribution]} shocks"
        return (
            f"{member.title}{orders} with {f'{mean} mean and ' if self.mean_terms else ''}{shocks}"
        )


@lru_cache(maxsize=256, typed=True)
def specify(
    model: str = "garch",
    distribution: str = "normal",
    p: int = 1,
    q: int = 1,
    mean: str = "zero",
    lags: int | None = None,
    start_up: str = "early",
) -> Specification:
    """A user's choices, checked."""
    _require_among("model", model, tuple(MEMBERS))
    _require_among("distribution", distribution, tuple(DISTRIBUTIONS))
    _require_among("mean", mean, ("zero", "constant", "ar"))
    _require_among("start-up", start_up, ("early", "mean"))
    _require_within("p", p, 1, garch.MAX_ORDER)
    _require_within("q", q, 0, garch.MAX_ORDER)
    if (p, q) != (1, 1) and not MEMBERS[model].open:
        raise InputError(f"{model} has no orders to choose.")
    if lags is not None and mean != "ar":
        raise InputError(f"Lags belong to the mean 'ar', not {mean!r}.")
    terms = int(mean != "zero")
    if mean == "ar":
        terms += _require_within("lags", 1 if lags is None else lags, 1, garch.MAX_MEAN_LAGS)
    tame = model == "realised"  # whose measure would otherwise drive nu to 2
    return Specification(model, distribution, int(p), int(q), terms, start_up == "mean", tame)


def named(name: str) -> Specification | None:
    """None if the name is not of this family."""
    if not (parts := _NAME.fullmatch(name)):
        return None
    lags = int(parts["lags"]) if parts["lags"] else None
    mean = "ar" if lags else parts["constant"] or "zero"
    p, q = int(parts["p"] or 1), int(parts["q"] or 1)
    return specify(parts["model"], parts["distribution"] or "normal", p, q, mean, lags)


def first_order() -> list[Specification]:
    """Each recursion with each distribution."""
    return [specify(model, shocks) for model in MEMBERS for shocks in DISTRIBUTIONS]


def _require_among(what: str, choice: str, choices: tuple[str, ...]) -> None:
    if choice not in choices:
        raise InputError(f"The {what} must be one of {', '.join(choices)}, not {choice!r}.")


def _require_within(what: str, count: int, least: int, most: int) -> int:
    if not isinstance(count, int | Integral) or not least <= count <= most:
        raise InputError(f"{what} must be a whole number from {least} to {most}, not {count!r}.")
    return int(count)
