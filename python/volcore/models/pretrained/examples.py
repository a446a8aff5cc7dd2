"""Training examples: origins drawn from the series of some universes, each series in disguise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from volcore._core import context, features
from volcore.arrays import Floats
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.models.pretrained.disguises import disguised, draw
from volcore.models.pretrained.features import QUARTER_DAYS, Inputs, describe
from volcore.models.pretrained.horizons import HORIZONS, LONGEST
from volcore.models.pretrained.surroundings import PanelDigest, Surroundings

WARM_UP = 40  # rows before the first origin
_BATCH = 512
_ORIGINS = 64  # per series
_BATCHES_AT_ONCE = 48  # shuffled together
_SPAN, _SHORT_SPAN = 1500, 400
_FEW_PEERS = (2, 10)
#: On the averages, whose exact values would tell one date from another.
_NOISE, _OWN_NOISE, _PEER_NOISE = 0.08, 0.15, 0.3
_EXACT_SUMMARIES = 26


@dataclass(frozen=True)
class Subject:
    """A series to learn from, in its whole panel and in a small one, and how often it is drawn."""

    history: History
    surroundings: Surroundings
    among_few: Surroundings
    weight: float


def subjects_of(universe: Universe, share: float, rng: np.random.Generator) -> list[Subject]:
    """Their weights follow their lengths, and add up to `share`."""
    whole, histories = Surroundings.of(universe), universe.histories
    origins = sum(len(history) - WARM_UP for history in histories)
    waiting = [histories[number] for number in rng.permutation(len(histories))]
    subjects = []
    while waiting:
        size = rng.integers(*_FEW_PEERS)
        few, waiting = waiting[:size], waiting[size:]
        among_few = replace(whole, panel=whole.panel and PanelDigest.of(few))
        subjects += [
            Subject(h, whole, among_few, share * (len(h) - WARM_UP) / origins) for h in few
        ]
    return subjects


def batches(
    subjects: Sequence[Subject], count: int, rng: np.random.Generator
) -> Iterator[tuple[Inputs, Floats]]:
    """Inputs, with origin × horizon mean variances in squared levels (NaN if unknown)."""
    weights = np.array([subject.weight for subject in subjects])
    for done in range(0, count, _BATCHES_AT_ONCE):
        series = min(count - done, _BATCHES_AT_ONCE) * _BATCH // _ORIGINS
        drawn = rng.choice(len(subjects), series, p=weights / weights.sum())
        examples = [_example(subjects[number], rng) for number in drawn]
        *tables, labels = map(np.concatenate, zip(*examples, strict=True))
        _blur(Inputs(*tables), rng)
        for rows in rng.permutation(len(labels)).reshape(-1, _BATCH):
            yield Inputs(*(table[rows] for table in tables)), labels[rows]


def _blur(inputs: Inputs, rng: np.random.Generator) -> None:
    """Adds noise in place. An input that is absent stays 0."""

    def noise(table: np.ndarray) -> np.ndarray:
        return np.float32(12**0.5) * (rng.random(table.shape, np.float32) - np.float32(0.5))

    averages = inputs.summaries[:, _EXACT_SUMMARIES:]
    averages += _NOISE * noise(averages)
    own, peers = np.split(inputs.context, [context.GARCH + context.SEASON], axis=1)
    own += _OWN_NOISE * noise(own)
    peers += _PEER_NOISE * noise(peers) * (peers != 0)


def _example(subject: Subject, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    disguises = draw(rng)
    span, before = (_SHORT_SPAN, WARM_UP) if "short" in disguises else (_SPAN, features.MEMORY)
    last = len(subject.history) - 1
    first = max(min(int(rng.integers(last)) - span // 2, last - span), WARM_UP)
    start, stop = max(first - before, 0), min(first + span, last)
    origins = np.sort(rng.integers(first, stop, _ORIGINS)) - start
    surroundings = subject.among_few if "few peers" in disguises else subject.surroundings
    situation = surroundings.around(subject.history[start : stop + LONGEST])
    situation = disguised(situation, disguises, origins[0], rng)

    stretch = 1.5 if "half-yearly" in disguises else 1.0
    stretch = rng.uniform(1.09, 1.19) if "no rhythm" in disguises else stretch
    inputs, levels, _ = describe(situation, origins, stretch * QUARTER_DAYS)
    totals = np.append(np.cumsum(situation.history.returns**2), np.full(LONGEST, np.nan))
    variances = (totals[origins + HORIZONS[:, None]] - totals[origins]) / HORIZONS[:, None]
    return *inputs, (variances / np.where(levels > 0, levels, np.nan) ** 2).T
