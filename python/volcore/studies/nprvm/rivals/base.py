"""What the families share: a run of windows as stacked arrays of delay vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from volcore.arrays import Floats
from volcore.data.history import History
from volcore.embedding import delay_embed
from volcore.engine.schedule import Window
from volcore.models.target import Target
from volcore.studies.nprvm.family import Candidates

#: One candidate's forecasts, window × day, and its size in each window or in all.
Fit = tuple[Floats, ArrayLike]


@dataclass(frozen=True)
class Lags:
    """Changes in units of each window's training deviation. In a vector the newest comes first."""

    inputs: Floats  # window × training day × lag
    targets: Floats  # window × training day
    later: Floats  # window × day to forecast from × lag


@dataclass(frozen=True)
class LaggedFamily(ABC):
    dimension: int = 10
    delay: int = 1

    @property
    @abstractmethod
    def labels(self) -> list[str]: ...

    @abstractmethod
    def fits(self, lags: Lags) -> Iterator[Fit]:
        """One per label. No window's forecasts may depend on another window."""

    def forecast_windows(
        self, history: History, target: Target, windows: Sequence[Window], out: Candidates
    ) -> None:
        changes, reach = target.changes(history), (self.dimension - 1) * self.delay
        vectors = delay_embed(changes, self.dimension, self.delay)[:, ::-1]  # from row `reach` on
        cutoffs = np.array([[window.cutoff] for window in windows])
        first = windows[0].start + target.warm_up(history) + 1 + reach
        trained = cutoffs + np.arange(first - windows[0].cutoff, 0)
        later = cutoffs + np.arange(out.forecasts.shape[2])

        spread = changes[trained + 1].std(axis=1, keepdims=True)
        unit = np.where(spread > 0, spread, 1)
        lags = Lags(
            vectors[trained - reach] / unit[..., None],
            changes[trained + 1] / unit,
            vectors[np.minimum(later, len(history) - 1) - reach] / unit[..., None],
        )
        usable = (spread > 0) & (later < len(history))
        for column, (forecasts, size) in enumerate(self.fits(lags)):
            out.forecasts[:, column] = np.where(usable, forecasts * unit, np.nan)
            out.sizes[:, column] = size


def with_constant(vectors: Floats) -> Floats:
    """A 1 in front of each vector."""
    return np.concatenate([np.ones((*vectors.shape[:-1], 1)), vectors], axis=-1)
