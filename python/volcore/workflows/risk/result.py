"""The result of a risk run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from volcore.data.history import History
from volcore.data.reading import listed
from volcore.report import portfolio, validation
from volcore.report.document import Document
from volcore.report.result import Result, Tables
from volcore.risk.breaches import tested_rows
from volcore.wording import span
from volcore.workflows.risk.exceptions import KEPT_RETURNS, kept_returns
from volcore.workflows.risk.pack import BOOK, Pack

_STAMP = ("units", "sign", "model_version", "inputs_hash")


@dataclass(frozen=True, repr=False, eq=False)
class PortfolioRisk(Result):
    """`portfolio` has the book's figures, and `positions` each position's own and its contribution.

    `exceptions` is what to look at today, and `worst_days` what the book would have lost in the
    past. `correlations` are those of the largest risks. `history` is the replay that `backtests`,
    `pooled_tests` and `by_year` judge, and `grade` is the outcome.
    """

    portfolio: pd.DataFrame
    positions: pd.DataFrame
    exceptions: pd.DataFrame
    worst_days: pd.DataFrame
    correlations: pd.DataFrame
    _pack: Pack
    _histories: Sequence[History]
    _left_out: Mapping[str, str]

    @property
    def backtests(self) -> pd.DataFrame:
        return self._pack.backtests

    @property
    def pooled_tests(self) -> pd.DataFrame:
        return self._pack.pooled

    @property
    def by_year(self) -> pd.DataFrame:
        return self._pack.by_year

    @property
    def grade(self) -> str:
        """`pass`, `watch`, `fail` or `untested`."""
        return self._pack.grade

    @cached_property
    def history(self) -> pd.DataFrame:
        return pd.concat(self._pack.histories, ignore_index=True).astype({"series": "category"})

    @property
    def verdict(self) -> str:
        first, amount = self.portfolio.iloc[0], self._amount
        verdict = (
            f"Over {span(1, self.settings['period'])} at {100 * first['level']:g}%, VaR is "
            f"{first['var']:{amount}} and ES {first['es']:{amount}}."
        )
        if self._left_out:
            values = self._one_day["value"].abs()
            share = values[self._one_day["status"] == "left out"].sum(skipna=False) / (
                values.sum() or 1
            )
            size = "" if pd.isna(share) else f" ({share:.1%} of the gross book)"
            verdict += f" THAT LEAVES OUT {listed(list(self._left_out))}{size}, for lack of prices."
        return f"{verdict} {self._pack.verdict}"

    def document(self) -> Document:
        settings, amount, pack = self.settings, self._amount, self._pack
        values, period = self._one_day["value"], settings["period"]
        book_tests = self.backtests[self.backtests["series"] == BOOK]
        body = [
            f"{span(len(values), 'position')}: long {values.clip(lower=0).sum():{amount}}, short "
            f"{abs(values.clip(upper=0).sum()):{amount}}. Figures are in {settings['units']}, and "
            f"{settings['sign']}.\n"
            f"Model {settings['model_version']}; inputs {settings['inputs_hash']}.",
            portfolio.exception_table(self.exceptions, amount),
            portfolio.total_table(self.portfolio, amount, period),
            portfolio.position_table(self.positions, pack.level, amount, period),
            portfolio.worst_table(self.worst_days, amount, period),
            validation.book_table(book_tests, tested_rows(pack.book)["origin"], period),
        ]
        charts = [
            portfolio.contribution_chart(self._one_day, pack.level, amount),
            *portfolio.correlation_map(self.correlations),
            *validation.loss_charts(pack.book[pack.book["level"] == pack.level], amount, period),
        ]
        appendix = [
            validation.pooled_table(self.pooled_tests, period),
            validation.year_table(self.by_year, period),
            validation.position_table(pack.position_tests, pack.one_day(), pack.level, period),
        ]
        title = f"Portfolio risk after the close of {settings['date']}"
        return Document(title, body, self.verdict, charts, [t for t in appendix if len(t.frame)])

    def facts(self) -> dict[str, Any]:
        names = [
            "grade",
            "portfolio",
            "positions",
            "exceptions",
            "worst_days",
            "pooled_tests",
            "by_year",
        ]
        book_tests = self.backtests[self.backtests["series"] == BOOK]
        return {name: getattr(self, name) for name in names} | {"backtests": book_tests}

    def tables(self) -> Tables:
        stamp = {key: self.settings[key] for key in _STAMP}
        stamped = ["portfolio", "positions", "exceptions", "worst_days", "backtests"]
        return {name: getattr(self, name).assign(**stamp) for name in stamped} | {
            "pooled_tests": self.pooled_tests,
            "by_year": self.by_year,
            "history": self._pack.histories,
            KEPT_RETURNS: kept_returns(self._histories),
        }

    def failures(self) -> Mapping[str, str]:
        return self._left_out

    @property
    def _one_day(self) -> pd.DataFrame:
        return self.positions[self.positions["horizon"] == 1]

    @cached_property
    def _amount(self) -> str:
        return portfolio.amount_format(self._one_day["value"].abs().sum(), self.settings["units"])
