"""HAR with one set of slopes for all series (Bollerslev, Hood, Huss and Pedersen 2018)."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from volcore.arrays import Floats
from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.universe import Universe
from volcore.errors import InputError
from volcore.models.har import FittedHar, Har, Regression, slopes
from volcore.models.protocol import PanelModel
from volcore.models.target import Target


@dataclass(frozen=True, eq=False)
class PooledHar(PanelModel):
    """With the leverage terms, where there are returns. Each series keeps its own level, and if
    asked to work alone, its own slopes."""

    name = "har-pooled"
    inputs: tuple[str, ...] = ()
    weights: Floats | None = None

    def fit_panel(self, past: Universe, target: Target) -> PooledHar:
        products = []
        for history in [] if past.alone else past.histories:
            with suppress(InputError):  # too short to teach anything; `fit` says so if it matters
                products.append(self._regression(traded(history), target).products())
        return replace(self, weights=slopes(np.sum(products, axis=0)) if products else None)

    def fit(self, history: History, target: Target) -> FittedHar:
        regression = self._regression(history, target)
        weights = slopes(regression.products()) if self.weights is None else self.weights
        return regression.fitted(weights)

    def _regression(self, history: History, target: Target) -> Regression:
        model = Har(self.inputs, "leverage" if history.kind == "returns" else "plain")
        return Regression(model, history, target)
