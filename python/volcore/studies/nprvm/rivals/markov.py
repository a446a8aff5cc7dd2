"""Fixed-order Markov chains on the quantised changes."""

from collections.abc import Iterator

from volcore.studies.nprvm.rivals.base import Fit, Lags
from volcore.studies.nprvm.rivals.symbols import SymbolicFamily, leaning, tally

MAX_ORDER = 5  # 32 states of two symbols, of some 15 days each in the study's window


class Markov(SymbolicFamily):
    @property
    def orders(self) -> range:
        return range(1, min(MAX_ORDER, self.deepest) + 1)

    @property
    def labels(self) -> list[str]:
        return [f"order={order}" for order in self.orders]

    def fits(self, lags: Lags) -> Iterator[Fit]:
        seen, later = self.quantised(lags)
        for order in self.orders:
            states = self.symbols**order
            counts = tally(self.contexts(seen, order), states, lags.targets)
            yield leaning(*counts, self.contexts(later, order)), states
