"""Real series in disguise, so that the network leans on nothing that only one market has: its
columns, its panel, its reporting calendar, its level or its overnight share.
"""

from dataclasses import replace

import numpy as np

from volcore._core import peers
from volcore.arrays import Floats
from volcore.data.history import History
from volcore.models.pretrained.events import NO_EVENTS, Diary
from volcore.models.pretrained.features import OPTIONAL_FIELDS, REALISED
from volcore.models.pretrained.surroundings import Situation, day_numbers

_OVERNIGHT = (-0.1, 0.8)  # the share of each gap that is added to it
_CALM, _WILD = (0.001, 0.005), (0.02, 0.07)  # mean absolute daily returns
_STRANGERS_LAG = 400

_FIELDS = {
    OPTIONAL_FIELDS: 0.72,
    (): 0.18,
    ("volume",): 0.03,
    ("open", "high", "low"): 0.05,
    ("high", "low", "volume"): 0.02,
}
#: The share of examples that gets each disguise.
SHARES = {
    "short": 0.07,  # a recent listing
    "half-yearly": 0.04,  # every other quarter falls between two reports
    "no rhythm": 0.02,
    "overnight": 0.3,  # larger or smaller gaps
    "level": 0.05,  # as calm as a currency, or as wild as a coin
    "mirrored": 0.03,  # rises bring the volatility
    "weekdays": 0.03,  # some weekdays are quieter, as a coin's weekends are
    "restless": 0.01,  # its volatility wanders further
    "coin": 0.03,  # restless and wild, and traded every day
    "alone": 0.18,
    "few peers": 0.18,
    "late peers": 0.05,  # all of them close in another time zone
    "strangers": 0.05,  # the far peers are unrelated
    "no events": 0.45,
    "untimed events": 0.3,
    "no past events": 0.08,
    "other events": 0.015,  # the dates given are not the reports
    "meetings": 0.04,  # dates for the whole market, which may matter or not
    "no implied": 0.1,
    "patchy implied": 0.1,
    "no realised": 0.5,
}
_OF_A_COIN = {"restless", "level", "no events"}


def draw(rng: np.random.Generator) -> set[str]:
    chances = rng.random(len(SHARES))
    drawn = {name for name, chance in zip(SHARES, chances, strict=True) if chance < SHARES[name]}
    return drawn | _OF_A_COIN if "coin" in drawn else drawn


def disguised(
    situation: Situation, disguises: set[str], first: int, rng: np.random.Generator
) -> Situation:
    """`first` is the row of the earliest origin."""
    history, (own, market) = situation.history, situation.diaries
    if "coin" in disguises:
        history = replace(history, dates=history.dates[0] + np.arange(len(history)))
    factor = _factor(history, disguises, rng)
    if "meetings" in disguises and not len(market):
        rows = _spaced_rows(len(history), rng.uniform(15, 45), rng)
        market = Diary(history.dates[rows], np.full(len(rows), np.nan))
        delay = rng.random() < 0.2
        factor[rows + delay] *= np.sqrt(1 + rng.choice([0, 0.3, 1, 3]) * rng.exponential())
    if "other events" in disguises:
        rows = _spaced_rows(len(history), 63, rng)
        own = Diary(history.dates[rows], np.full(len(rows), np.nan))
    elif "no events" in disguises:
        own = NO_EVENTS
    if "untimed events" in disguises:
        own = Diary(own.dates, np.full(len(own), np.nan))
    if "no past events" in disguises:
        own = own[own.dates > history.dates[first]]

    implied = None if disguises & {"no implied", "restless"} else situation.implied
    if implied is not None:
        implied = implied * np.median(np.abs(factor))
        if "patchy implied" in disguises:
            implied[rng.random(len(implied)) < rng.uniform(0, 0.8)] = np.nan
    near, far = _peers(situation, disguises)
    return Situation(_history(history, factor, disguises, rng), near, far, (own, market), implied)


def _spaced_rows(length: int, spacing: float, rng: np.random.Generator) -> np.ndarray:
    rows = np.cumsum(rng.uniform(0.8, 1.2, int(length / spacing)) * spacing).astype(int)
    return rows[rows < length - 1]


def _factor(history: History, disguises: set[str], rng: np.random.Generator) -> Floats:
    """What each row's moves are multiplied by."""
    factor = np.ones(len(history))
    if "level" in disguises:
        usual = np.abs(history.returns).mean() or 1.0
        is_calm = "coin" not in disguises and rng.random() < 0.75
        factor *= rng.uniform(*_CALM if is_calm else _WILD) / usual
    if "weekdays" in disguises:
        factor *= rng.lognormal(0, 0.3, 7)[day_numbers(history.dates) % 7]
    if "restless" in disguises:
        knots = np.cumsum(rng.exponential(rng.uniform(8, 40), len(history)))
        wander = rng.normal(0, rng.uniform(0.25, 0.65), len(history))
        factor *= np.exp(np.interp(np.arange(len(history)), knots, wander))
    return -factor if "mirrored" in disguises else factor


def _history(
    history: History, factor: Floats, disguises: set[str], rng: np.random.Generator
) -> History:
    shown = list(_FIELDS)[rng.multinomial(1, list(_FIELDS.values())).argmax()]
    prices = {"close": history.returns, **history.fields}
    prices = {name: prices[name] for name in ("close", "open", "high", "low") if name in prices}
    if "overnight" in disguises and "open" in prices:
        sound = np.abs(prices["open"]) < 0.3  # a larger gap is as likely a misprint
        extra = np.where(sound, rng.uniform(*_OVERNIGHT) * prices["open"], 0)
        prices = {name: price + extra for name, price in prices.items()}
    if "mirrored" in disguises:
        prices = {{"high": "low", "low": "high"}.get(name, name): p for name, p in prices.items()}
    columns = {**history.fields, **{name: factor * price for name, price in prices.items()}}
    fields = {name: columns[name] for name in shown if name in columns}
    if REALISED in columns and "no realised" not in disguises:
        fields[REALISED] = factor**2 * columns[REALISED]
    return History(
        history.name, history.dates, columns["close"], "returns", history.periods_per_year, fields
    )


def _peers(situation: Situation, disguises: set[str]) -> list[np.ndarray | None]:
    near, far = situation.near, situation.far
    if disguises & {"alone", "restless"}:
        return [None, None]
    if near is not None and "late peers" in disguises:
        far, near = _delayed(near, 1), None
    elif near is not None and "strangers" in disguises:
        far = _delayed(near, _STRANGERS_LAG)
    if "mirrored" not in disguises:
        return [near, far]
    return [_mirrored(near), _mirrored(far)]


def _delayed(columns: np.ndarray, rows: int) -> np.ndarray:
    return np.pad(columns, ((rows, 0), (0, 0)))[: len(columns)]


def _mirrored(columns: np.ndarray | None) -> np.ndarray | None:
    if columns is not None:
        columns = columns.copy()
        columns[:, peers.RETURN] *= -1
    return columns
