"""What a backtest found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from volcore.report import trades as report
from volcore.report.document import Document, Table
from volcore.report.result import Result
from volcore.report.trading_terms import made_up_note, prices_text, terms_text
from volcore.scoring.payoffs import block_means
from volcore.scoring.verdicts import is_it_better, too_few_days
from volcore.studies.nprvm.report import nprvm_lines, vector_counts
from volcore.trading.performance import surviving_verdict
from volcore.trading.straddles import SHOCK


@dataclass(frozen=True, repr=False)
class Backtest(Result):
    """`trades` has a row for each day on which a trade could open, and `ledger` one for each day
    that a trade was held. `returns` is the ledger's net amounts as day × strategy, over the capital
    or else the stake. `signals` is what the strategies that are models saw.

    `returns` and `scores` leave out the days on which no strategy could have held a trade.
    A rule's return is NaN before its first call and after its last.
    `quantising` sets the quantised models against the continuous ones, and is empty without both.
    """

    series: str
    prices: Mapping[str, Any]
    trades: pd.DataFrame
    returns: pd.DataFrame
    scores: pd.DataFrame
    quantising: pd.DataFrame
    windows: pd.DataFrame
    forecasts: pd.DataFrame
    tomorrow: Mapping[str, Any] | None  # NPRVM's, if it ran
    notes: Sequence[str]
    ledger: pd.DataFrame
    signals: pd.DataFrame

    @property
    def equity(self) -> pd.DataFrame:
        """The running total of net amounts, in money, on top of any capital."""
        capital, stake = self.settings["capital"], self.settings["stake"]
        return (capital or 0) + (capital or stake) * self.returns.cumsum()

    @property
    def blocks(self) -> pd.DataFrame:
        """The mean net return in each of a strategy's blocks, by the block's first date."""
        length, means = self.settings["block"], {}
        for name, net in self.returns.items():
            own = block_means(net.dropna().to_numpy(), length)
            means[name] = pd.Series(own, net.dropna().index[::length][: len(own)])
        return pd.DataFrame(means)

    @property
    def verdict(self) -> str:
        days, prices = int(self.scores["days"].max()), self.prices
        verdict = too_few_days(days, self.settings["block"]) or surviving_verdict(
            self.scores, prices["modelled"], prices["before_costs"]
        )
        return verdict + made_up_note([self.series])

    def facts(self) -> Mapping[str, Any]:
        return {
            "series": self.series,
            "prices": self.prices,
            "test_days": len(self.returns),
            "payoff_unit": f"fraction of the {self._base}",
            "strategies": self.scores.reset_index(),
            "quantising": self.quantising.reset_index(),
            "vectors": vector_counts(self.windows["vectors"]) if self.tomorrow else None,
            "tomorrow": self.tomorrow,
            "notes": self.notes,
        }

    def tables(self) -> Mapping[str, pd.DataFrame]:
        label = {"prices": "modelled"} if self.prices["modelled"] else {}
        dated = {"equity": self.equity, "blocks": self.blocks, "windows": self.windows}
        tables = {"trades": self.trades, "ledger": self.ledger, "signals": self.signals} | {
            name: table.rename_axis("date").reset_index(allow_duplicates=True)
            for name, table in dated.items()
            if not table.empty
        }
        if made_up_note([self.series]):
            label = {"prices": "made up"}
        tables = {name: table.assign(**label) for name, table in tables.items() if table.shape[1]}
        return tables | {"forecasts": self.forecasts}

    @property
    def _base(self) -> str:
        return "capital" if self.settings["capital"] else "stake"

    def document(self) -> Document:
        settings, prices, returns = self.settings, self.prices, self.returns
        scores, dates, block = self.scores.reset_index(), returns.index, settings["block"]
        label = " (modelled prices)" if prices["modelled"] else ""
        label += " (made-up prices)" if made_up_note([self.series]) else ""
        net = "before costs" if prices["before_costs"] else "after costs"
        body: list[str | Table] = [
            f"{len(dates):,} test days from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}. "
            f"{terms_text(settings, prices)}\n{prices_text(settings, prices)}".strip(),
            report.returns_table(scores, f"Daily return on the {self._base}, {net}{label}"),
            report.risk_table(scores),
            f"Next day is the same calls filled a day later. Drawdown is a fraction of the "
            f"{self._base}. Break-even is the --cost at which the same trades earn nothing. Each p "
            f"is one-sided, from the means of {block}-day blocks. It and the interval "
            f"allow for one unseen jump of {SHOCK} daily standard deviations. The corrected p and "
            f"the next day's allow for having tried {returns.shape[1]} (Holm).",
        ]
        if prices["median_spread"]:
            body.append(report.spreads_table(scores))
        if settings["capital"]:
            body.append(report.money_table(self.equity, settings["capital"]))
        if not self.quantising.empty:
            answer = is_it_better(*self.quantising.iloc[-1][["mean_net", "p_value"]])
            body.append(report.quantising_table(self.quantising.reset_index(), answer))
        notes = [*self.notes, *report.shorter_spans(returns), report.marked_days(self.trades)]
        body.append("\n".join(notes).strip())
        if self.tomorrow:
            body.append(nprvm_lines(self.windows["vectors"], self.tomorrow, settings["train"]))
        unit = "stakes" if settings["stake"] == 1 else "money"
        charts = [
            report.totals_chart(self.equity, f"Equity {net}{label}", unit, settings["capital"] or 0)
        ]
        if len(blocks := self.blocks):
            title = f"Mean daily return in {block}-day blocks{label}"
            charts.append(report.blocks_chart(blocks, returns.mean(), title))
        signal = settings["signal"].replace("historical", f"{settings['window']}-day historical")
        title = f"Straddles on {self.series}{label}, signalled by {signal} volatility"
        return Document(title, body, self.verdict, charts)
