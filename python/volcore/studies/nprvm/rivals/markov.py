"""Fixed-order Markov chains on the signs of the changes."""

from collections.abc import Iterator

from volcore.studies.nprvm.rivals.base import Fit, LaggedFamily, Lags
from volcore.studies.nprvm.rivals.symbols import contexts, leaning, tally

MAX_ORDER = 5  # 32 states, of some 15 days each in the study's window


class Markov(LaggedFamily):
    @property
    def orders(self) -> range:
        return range(1, min(MAX_ORDER, self.dimension) + 1)

    @property
    def labels(self) -> list[str]:
        return [f"order={order}" for order in self.orders]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        for order in self.orders:
            counts = tally(contexts(lags.inputs, order), 2**order, lags.targets)
            yield leaning(*counts, contexts(lags.later, order)), 2**order
