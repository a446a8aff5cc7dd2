"""What the values are, and in which units. Every conclusion is put on record."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from volcore.data.panel import Kind
from volcore.data.readers.records import Record
from volcore.data.readers.roles import CRSP_RETURNS, KIND_OF_ROLE, PRICE_ROLES, VOLATILITY_INDEX
from volcore.data.readers.settings import Settings
from volcore.data.readers.tables import plain
from volcore.data.reading import Finding, Reading
from volcore.errors import InputError

_HIGHEST_INDEX_LEVEL = 250  # percent: a typical value above it is a price, whatever its name
_LOWEST_VOLATILITY, _HIGHEST_VOLATILITY = 0.025, 5.0


@dataclass(frozen=True)
class _Sizes:
    """A typical size under `decimal` is in decimals, and one over `percent` is in percent."""

    decimal: float
    percent: float


ANNUAL_VOLATILITY = _Sizes(decimal=1.6, percent=3.0)
_RETURNS = _Sizes(decimal=0.7, percent=3.0)  # as an annual volatility
_CALMEST_PERCENT, _STICKY_SHARE, _EVERY_DAY = 0.05, 0.08, 365
_DAILY_VARIANCE = _Sizes(decimal=0.004, percent=0.12)
_VARIANCE_SLACK = 6  # realised variance misses the overnight move


def kind_of(name: str, record: Record, settings: Settings) -> Kind:
    if settings.kind:
        return cast(Kind, settings.kind.removeprefix("log-"))
    role = record.heading.role
    if role == "total_return" and record.values.min() > 0 and record.values.max() > 0.5:
        return "prices"  # an index of it
    if role in PRICE_ROLES and any(map(VOLATILITY_INDEX.search, (name, record.heading.column))):
        return "volatility" if np.median(record.values) < _HIGHEST_INDEX_LEVEL else "prices"
    return cast(Kind, KIND_OF_ROLE.get(role, "prices"))


def changes_sign_often(record: Record) -> bool:
    """Returns do. Prices that an adjustment has taken below zero stay there for long."""
    negative = record.values < 0
    count = np.count_nonzero(negative)
    if count <= len(record) / 5:
        return False
    return bool(count == len(record) or np.count_nonzero(np.diff(negative)) > len(record) / 10)


def is_in_percent(
    kind: Kind, records: Sequence[Record], periods: float, settings: Settings, log: Reading
) -> bool:
    """Whether the returns or volatilities of one source are in percent."""
    heading = records[0].heading
    if settings.units or heading.is_percent or "%" in heading.column:
        return settings.units != "decimal"
    if kind == "returns":
        is_percent = _are_percent_returns(records, periods)
    else:
        sizes = _DAILY_VARIANCE if heading.role == "realised_variance" else ANNUAL_VOLATILITY
        size = np.median([np.median(record.values) for record in records])
        is_percent = None if sizes.decimal < size < sizes.percent else bool(size >= sizes.percent)
    if is_percent is None:
        raise InputError(
            f"The values in {heading.source} could be in percent or in decimals. "
            "Pass --units percent or --units decimal."
        )
    log.note("The units were judged from the size of the values; --units overrides that.")
    return is_percent


def _are_percent_returns(records: Sequence[Record], periods: float) -> bool | None:
    """None if they could be a wild asset's decimals or a calm one's percent."""
    heading = records[0].heading
    # The mean absolute return is 0.8 standard deviations.
    size = np.median([np.abs(r.values).mean() for r in records]) * math.sqrt(periods) / 0.8
    if size >= _RETURNS.percent:
        return True
    if size < _CALMEST_PERCENT or (
        heading.role == "total_return" and plain(heading.column) in CRSP_RETURNS
    ):
        return False
    if periods >= _EVERY_DAY:  # coins are wild, and calm assets rest on weekends
        return None if size > ANNUAL_VOLATILITY.decimal else False
    # Signs of percent: interest that in decimals is a steady gain which no asset has, a price too
    # calm to move a tick a day, and two decimals, which as such are too coarse to publish.
    values = records[0].values
    gain = np.median([record.values.mean() for record in records]) * periods
    is_steady = gain > max(1, 3 * size * math.sqrt(periods / len(values)))
    is_sticky = size > _RETURNS.decimal / 2 and (values == 0).mean() > _STICKY_SHARE
    is_coarse = len(values) > 20 and np.allclose(values, values.round(2), rtol=0, atol=1e-9)
    return None if size > _RETURNS.decimal or is_steady or is_sticky or is_coarse else False


def as_log_returns(record: Record, is_percent: bool, settings: Settings, log: Reading) -> Record:
    returns = record.values / (100 if is_percent else 1)
    if len(record) > 20 and returns.min() > 0 and returns.mean() > 0.01:
        raise InputError("Every value is positive, so they are not returns. Try --kind prices.")
    is_log = settings.kind == "log-returns" or record.heading.role == "log_returns"
    log.note(f"The values are {'log' if is_log else 'simple'} returns, in {_units(is_percent)}.")
    if is_log:
        return record.with_fields(value=returns)
    if (returns <= -1).any():
        at = returns.argmin()
        raise InputError(f"The return on {record.place(at)} is {returns[at]:.0%}: a total loss.")
    return record.with_fields(value=np.log1p(returns))


def as_volatility(
    name: str, record: Record, is_percent: bool, periods: float, log: Reading
) -> Record:
    if record.heading.role == "realised_variance":
        log.note(
            f"The values are each period's realised variance, in squared {_units(is_percent)}."
        )
        variance = record.values / (1e4 if is_percent else 1)
        fields = {"value": np.sqrt(periods * variance), "realised_variance": variance}
    else:
        log.note(f"The values are annualised volatility, in {_units(is_percent)}.")
        fields = {"value": record.values / (100 if is_percent else 1)}
    if (typical := np.median(fields["value"])) > _HIGHEST_VOLATILITY:
        raise InputError(
            f"A typical volatility of {typical:.0%} is not credible. Check --kind and --units."
        )
    if typical < _LOWEST_VOLATILITY:
        detail = f"it is typically {typical:.2%}, and is taken as annualised, but looks daily"
        log.add(Finding("low volatility", "doubted", detail, name))
    return replace(record, fields=fields)


def with_daily_variance(
    name: str, record: Record, kind: Kind, periods: float, log: Reading
) -> Record:
    """Realised variance per period in squared decimals, judged against the squared returns."""
    variance = record.fields["realised_variance"]
    variance = np.where((variance > 0) & (variance < np.inf), variance, np.nan)
    returns = record.values[1:] if kind == "returns" else np.diff(np.log(record.values))
    known = ~np.isnan(variance[1:])
    if not (returns[known] ** 2).any():
        return record.with_fields(realised_variance=variance)
    ratio = variance[1:][known].mean() / (returns[known] ** 2).mean()
    scales = {
        "per period, in squared decimals": 1.0,
        "annualised, in squared decimals": periods,
        "per period, in squared percent": 1e4,
        "annualised, in squared percent": 1e4 * periods,
    }
    units = min(scales, key=lambda units: abs(np.log(ratio / scales[units])))
    if abs(np.log(ratio / scales[units])) < math.log(_VARIANCE_SLACK):
        log.note(f"Realised variance is {units}, going by the squared returns.")
        return record.with_fields(realised_variance=variance / scales[units])
    detail = f"it is {ratio:.3g} times the squared returns, and was left out"
    log.add(Finding("realised variance", "dropped", detail, name))
    return record.with_fields(realised_variance=variance * np.nan)


def _units(is_percent: bool) -> str:
    return "percent" if is_percent else "decimals"
