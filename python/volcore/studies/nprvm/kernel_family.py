"""NPRVM's candidates in the study's protocol: delay vectors of changes in, the next change out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volcore._core import sparse
from volcore.arrays import Floats
from volcore.data.history import History
from volcore.embedding import delay_embed
from volcore.engine.schedule import Window
from volcore.errors import require_positive
from volcore.kernels import require_fit_in_memory
from volcore.models.target import Target
from volcore.studies.nprvm.family import Candidates
from volcore.volatility import rolling_volatility

STUDY_CUTS = (0.25, 0.5)
_RUNGS_PER_OCTAVE = 4


def study_widths(dimension: int) -> tuple[float, ...]:
    """Values of s² for inputs of unit variance, from narrow to wide."""
    return (dimension / 8, dimension / 4, dimension, 4 * dimension)


@dataclass(frozen=True)
class SlidingNprvm:
    """One kernel width with every cut and prior. A gamma of None is the Jeffreys prior."""

    squared_width: float
    cuts: Sequence[float] = STUDY_CUTS
    gammas: Sequence[float | None] = (None,)
    dimension: int = 10
    delay: int = 1

    def __post_init__(self) -> None:
        require_positive("A width", self.squared_width)
        for cut in self.cuts:
            require_positive("A cut", cut)

    @property
    def labels(self) -> list[str]:
        return [
            f"s2={self.squared_width:g} cut={cut:g}" + (f" gamma={gamma:g}" if gamma else "")
            for gamma in self.gammas
            for cut in self.cuts
        ]

    def forecast_windows(
        self, history: History, target: Target, windows: Sequence[Window], out: Candidates
    ) -> None:
        skipped = target.warm_up(history) + 1
        changes = target.changes(history)[skipped:]
        lookback = (self.dimension - 1) * self.delay + 1
        inputs, targets = delay_embed(changes, self.dimension, self.delay), changes[lookback:]
        first = windows[0]
        length = first.cutoff - first.start + 1 - skipped - lookback
        require_fit_in_memory(length)
        shift = windows[1].start - first.start if len(windows) > 1 else length

        # Indexed by a window's start; the factor turns the sample deviation into the plain one.
        spreads = rolling_volatility(targets, length, (length - 1) / length)[length - 1 :]
        starts = [window.start for window in windows]
        forecasts, kept = sparse.forecast_sliding(
            inputs[first.start :],
            targets[first.start :],
            length,
            shift,
            out.forecasts.shape[2],
            math.sqrt(self.squared_width) * _on_ladder(spreads)[starts],
            spreads[starts],
            self.gammas,
            self.cuts,
        )
        out.forecasts[:] = forecasts.reshape(out.forecasts.shape)
        out.sizes[:] = kept.reshape(out.sizes.shape)


def _on_ladder(spreads: Floats) -> Floats:
    """Round to quarter octaves from the first spread, so that neighbours can share a kernel."""
    positive = spreads > 0
    base = spreads[positive.argmax()] or 1.0
    rungs = np.round(_RUNGS_PER_OCTAVE * np.log2(np.where(positive, spreads / base, 1.0)))
    return base * 2 ** (rungs / _RUNGS_PER_OCTAVE)
