"""Training examples. Each is a real series in disguise, so that the network leans on nothing that
only one market has: its columns, its reporting calendar, its level or its overnight share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from volcore._core import features
from volcore.arrays import Floats
from volcore.data.history import History
from volcore.models.pretrained.features import (
    HORIZONS,
    OPTIONAL_FIELDS,
    QUARTER_DAYS,
    Inputs,
    describe,
)

WARM_UP = 40  # rows before the first origin
_BATCH = 512
_SERIES, _ORIGINS = 128, 128  # shuffled together, and per series
_NOISE = 0.15  # on the averages, whose exact values would tell one date from another
_EXACT_SUMMARIES = 26
_OVERNIGHT = (-0.1, 0.8)  # the share of each gap that is added to it
_SPAN, _SHORT_SPAN = 1500, 400

_CALM, _WILD = (0.001, 0.005), (0.03, 0.08)  # mean absolute daily returns

_FIELDS = {
    OPTIONAL_FIELDS: 0.58,
    (): 0.3,
    ("volume",): 0.04,
    ("open", "high", "low"): 0.05,
    ("high", "low", "volume"): 0.03,
}
#: The share of examples that gets each disguise.
SHARES = {
    "short": 0.07,  # a recent listing
    "half-yearly": 0.12,  # every other quarter falls between two reports
    "no rhythm": 0.07,
    "overnight": 0.5,  # larger or smaller gaps
    "level": 0.06,  # as calm as a currency, or as wild as a coin
    "mirrored": 0.05,  # rises bring the volatility
    "weekdays": 0.03,  # some weekdays are quieter, as a coin's weekends are
}


def batches(
    histories: Sequence[History], rng: np.random.Generator
) -> Iterator[tuple[Inputs, Floats]]:
    """Endless inputs, with origin × horizon mean variances in squared levels (NaN if unknown)."""
    origins = np.array([len(history) - WARM_UP for history in histories])
    while True:
        drawn = rng.choice(len(histories), _SERIES, p=origins / origins.sum())
        examples = [_example(histories[number], rng) for number in drawn]
        recent, summaries, echoes, labels = map(np.concatenate, zip(*examples, strict=True))
        averages = summaries[:, _EXACT_SUMMARIES:]
        averages += _NOISE * rng.standard_normal(averages.shape, np.float32)
        for rows in rng.permutation(len(labels)).reshape(-1, _BATCH):
            yield Inputs(recent[rows], summaries[rows], echoes[rows]), labels[rows]


def _example(history: History, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    disguises = {name for name, share in SHARES.items() if rng.random() < share}
    span, context = (_SHORT_SPAN, WARM_UP) if "short" in disguises else (_SPAN, features.MEMORY)
    last = len(history) - 1
    first = max(min(int(rng.integers(last)) - span // 2, last - span), WARM_UP)
    start, stop = max(first - context, 0), min(first + span, last)
    history = _disguised(history[start : stop + HORIZONS[-1]], disguises, rng)
    origins = np.sort(rng.integers(first, stop, _ORIGINS)) - start

    stretch = 1.5 if "half-yearly" in disguises else 1.0
    stretch = rng.uniform(1.09, 1.19) if "no rhythm" in disguises else stretch
    inputs, levels = describe(history, origins, stretch * QUARTER_DAYS)
    totals = np.append(np.cumsum(history.returns**2), np.full(HORIZONS[-1], np.nan))
    variances = (totals[origins + HORIZONS[:, None]] - totals[origins]) / HORIZONS[:, None]
    return *inputs, (variances / np.where(levels > 0, levels, np.nan) ** 2).T


def _disguised(history: History, disguises: set[str], rng: np.random.Generator) -> History:
    shown = list(_FIELDS)[rng.multinomial(1, list(_FIELDS.values())).argmax()]
    prices = {"close": history.returns, **history.fields}
    prices = {name: prices[name] for name in ("close", "open", "high", "low") if name in prices}
    if "overnight" in disguises and "open" in prices:
        sound = np.abs(prices["open"]) < 0.3  # a larger gap is as likely a misprint
        extra = np.where(sound, rng.uniform(*_OVERNIGHT) * prices["open"], 0)
        prices = {name: price + extra for name, price in prices.items()}
    factor = np.ones(len(history))
    if "level" in disguises:
        usual = np.abs(history.returns).mean() or 1.0
        factor *= rng.uniform(*_CALM if rng.random() < 0.6 else _WILD) / usual
    if "weekdays" in disguises:
        factor *= rng.lognormal(0, 0.3, 7)[history.dates.astype("datetime64[D]").astype(int) % 7]
    if "mirrored" in disguises:
        factor = -factor
        prices = {{"high": "low", "low": "high"}.get(name, name): p for name, p in prices.items()}
    columns = {**history.fields, **{name: factor * price for name, price in prices.items()}}
    fields = {name: columns[name] for name in shown if name in columns}
    return replace(history, values=columns["close"], fields=fields)
