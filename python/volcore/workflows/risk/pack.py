"""The validation pack: the replay of the book and of each position, and its tests."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.engine.table import long_table
from volcore.risk import validation
from volcore.risk.breaches import tested_rows
from volcore.risk.validation import FAILING, GRADES
from volcore.wording import span

BOOK = "(book)"  # in the column `series`
_POSITIONS_AT_ONCE = 100
_FIGURES = ["var", "es", "loss"]


class Pack:
    """Positions come first, and then the book. Of the positions' history it keeps one `level`."""

    def __init__(self, level: float, dates: Dates) -> None:
        self.level, self.dates = level, dates
        self.histories: list[pd.DataFrame] = []
        self._waiting: list[list[tuple[Any, dict[str, Any]]]] = []
        self._tests: list[pd.DataFrame] = []
        self._counts: list[pd.DataFrame] = []
        self._tonight: list[pd.DataFrame] = []

    def add_position(self, parts: Iterable[tuple[Any, dict[str, Any]]], size: float) -> None:
        """`parts` are those of the risk table, for a position of 1."""
        sized = [(shape, cells | {f: size * cells[f] for f in _FIGURES}) for shape, cells in parts]
        self._waiting.append(sized)
        if len(self._waiting) == _POSITIONS_AT_ONCE:
            self._test_waiting()

    def add_book(self, history: pd.DataFrame) -> None:
        self._test_waiting()
        self.histories.insert(0, history)
        self._tests.insert(0, validation.backtests(tested_rows(history)))

    def _test_waiting(self) -> None:
        if not self._waiting:
            return
        history = long_table([part for parts in self._waiting for part in parts]).drop(
            columns="model"
        )
        self._waiting.clear()
        rows = tested_rows(history[history["origin"] >= self.dates[0]])
        rows = rows[rows["var"] > 0]  # a position of 0 says nothing of the model
        self._tests.append(validation.backtests(rows))
        self._counts.append(validation.daily_counts(rows))
        self.histories.append(kept := history[history["level"] == self.level])
        self._tonight.append(kept.groupby(["series", "horizon"], observed=True).tail(1))

    @property
    def book(self) -> pd.DataFrame:
        return self.histories[0]

    def tonight(self, horizon: int) -> pd.DataFrame:
        """Each position's last row, by series."""
        rows = pd.concat(self._tonight).astype({"series": str})
        return rows[rows["horizon"] == horizon].set_index("series")

    def one_day(self) -> Iterable[pd.DataFrame]:
        """The positions' tested rows at one day."""
        return (tested_rows(history[history["horizon"] == 1]) for history in self.histories[1:])

    @cached_property
    def backtests(self) -> pd.DataFrame:
        return pd.concat([t for t in self._tests if len(t)] or self._tests, ignore_index=True)

    @cached_property
    def pooled(self) -> pd.DataFrame:
        return self._by_scope(validation.pooled_tests)

    @cached_property
    def by_year(self) -> pd.DataFrame:
        return self._by_scope(validation.by_year)

    @cached_property
    def _counts_by_scope(self) -> dict[str, pd.DataFrame]:
        return {
            "book": validation.daily_counts(tested_rows(self.book)),
            "positions": pd.concat(self._counts).groupby(level=[0, 1, 2]).sum(),
        }

    def _by_scope(self, summarise: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        summaries = {scope: summarise(counts) for scope, counts in self._counts_by_scope.items()}
        table = pd.concat(summaries, names=["scope"])
        order = ["scope", "level", "horizon"]
        table = table.reset_index(level=0).sort_values(
            order, ascending=[True, False, True], kind="stable"
        )
        return table.reset_index(drop=True)

    @cached_property
    def position_tests(self) -> pd.DataFrame:
        """Each position's at the first level and one day, the worst grade first."""
        tests = self.backtests
        tests = tests[
            (tests["series"] != BOOK) & (tests["level"] == self.level) & (tests["horizon"] == 1)
        ]
        order = np.lexsort([tests["es_p"].astype(float), tests["grade"].map(GRADES.index)])
        return tests.iloc[order]

    @cached_property
    def _objections(self) -> list[tuple[str, str]]:
        """Each grade, with its reason. Of the many tests at ten days, only a fail counts."""
        own, found = self.backtests[self.backtests["series"] == BOOK], []
        if (own["grade"] == "untested").all():
            return []
        pooled = self.pooled[self.pooled["horizon"] > 1]
        for row in [*own.to_dict("records"), *pooled.to_dict("records")]:
            if row["horizon"] == 1 or row["grade"] == "fail":
                reason = row.get("objections") or f"too many breaches of the {row.get('scope')}"
                place = f"{span(row['horizon'])}, {100 * row['level']:g}%"
                found.append((row["grade"], f"{reason} ({place})"))
        return found

    @property
    def grade(self) -> str:
        return min((grade for grade, _ in self._objections), key=GRADES.index, default="untested")

    @property
    def verdict(self) -> str:
        if self.grade == "untested":
            return "This book has too few days, or too little risk, to validate the model on."
        reasons = [reason for grade, reason in self._objections if grade in ("fail", "watch")]
        opening = {
            "pass": "passes its backtests",
            "watch": "needs watching",
            "fail": "fails its backtests",
        }
        verdict = f"On this book the model {opening[self.grade]}"
        verdict += f": {'; '.join(reasons)}." if reasons else "."
        grades = self.position_tests["grade"]
        tested, failing = np.sum(grades != "untested"), np.sum(grades == "fail")
        if failing:
            verdict += (
                f" Of {tested:,} positions tested, {failing:,} fail; chance alone fails up to "
                f"{3 * FAILING:.0%}."
            )
        return verdict
