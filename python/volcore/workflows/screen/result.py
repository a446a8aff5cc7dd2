"""What a screen found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.engine.statuses import most_trusted
from volcore.report import expiries as report
from volcore.report.document import Document, Table
from volcore.report.result import Result
from volcore.report.trading_terms import made_up_note

_MONTH = 21  # sessions
_SHOWN_IN_FULL, _SHOWN_AT_EACH_END = 3, 10  # underlyings
_UNUSUAL = 10  # percentiles from either end


@dataclass(frozen=True, repr=False, eq=False)
class Screen(Result):
    """`expiries` has a row per underlying and expiry. `moves`, if events were given, has one for
    each underlying's next event.
    """

    expiries: pd.DataFrame
    moves: pd.DataFrame | None
    notes: Sequence[str]
    _failures: Mapping[str, str]

    @property
    def verdict(self) -> str:
        rows, made_up = self._monthly.dropna(subset="ratio"), made_up_note(self._names)
        if rows.empty:
            return "No verdict: there is no forecast. Give the underlyings' price history."
        rows = most_trusted(rows)
        dearest, cheapest = rows.iloc[0], rows.iloc[-1]
        verdict = f"{_standing(dearest)}."
        if len(rows) > 1:
            verdict = f"Dearest: {_standing(dearest)}. Cheapest: {_standing(cheapest)}."
        if rows["percentile"].isna().all():
            verdict += (
                " Implied is normally above realised, so a ratio over 1 is no edge by itself; "
                "earlier days in the chain would show what is usual."
            )
        if doubtful := (self._monthly["status"] != "ok").sum():
            verdict += f" Check the status of {doubtful:,} series before you rely on it."
        return verdict + made_up

    def facts(self) -> Mapping[str, Any]:
        return {**self.tables(), "notes": self.notes}

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"expiries": self.expiries} | ({} if self.moves is None else {"moves": self.moves})

    def failures(self) -> Mapping[str, str]:
        return self._failures

    def document(self) -> Document:
        rows, monthly, level = self.expiries, self._monthly, self.settings["level"]
        shown, title = rows, ""
        if len(monthly) > _SHOWN_IN_FULL:
            shown, title = monthly, "The expiry nearest a month. --out writes all to expiries.csv."
        if len(ranked := monthly.dropna(subset="ratio")) > 2 * _SHOWN_AT_EACH_END:
            shown = pd.concat([ranked[:_SHOWN_AT_EACH_END], ranked[-_SHOWN_AT_EACH_END:]])
            title = f"The dearest and cheapest of {len(ranked):,}. {title}"
        body: list[str | Table] = [
            "Volatilities are ACT/365, at the forward, and the ratio is implied over forecast. The "
            f"bounds hold the realised volatility {level:.0%} of the time.",
            report.expiries_table(shown, title),
        ]
        if self.moves is not None:
            moves = self.moves[self.moves["series"].isin(shown["series"])]
            body.append(
                report.moves_table(moves) if len(moves) else "No event falls before an expiry."
            )
        body.append("\n".join([*report.remarks(rows), *dict.fromkeys(self.notes)]))
        label = " (made-up prices)" if made_up_note(self._names) else ""
        subject = self._names[0] if len(self._names) == 1 else f"{len(self._names):,} underlyings"
        return Document(
            f"Options on {subject}{label}, {rows['date'].max():%Y-%m-%d}",
            body,
            self.verdict,
            [report.term_structures(rows, list(monthly["series"]), level, label)],
        )

    @property
    def _names(self) -> list[str]:
        return list(self.expiries["series"].unique())

    @property
    def _monthly(self) -> pd.DataFrame:
        """Each underlying's expiry nearest a month, with the highest ratio first."""
        distance = np.log(self.expiries["sessions"] / _MONTH).abs()
        rows = self.expiries.loc[distance.groupby(self.expiries["series"]).idxmin()]
        return rows.sort_values("ratio", ascending=False)


def _standing(row: pd.Series) -> str:
    text = (
        f"{row['series']} to {row['expiry']:%Y-%m-%d} implies {row['implied']:.1%} against a "
        f"forecast of {row['forecast']:.1%}, a ratio of {row['ratio']:.2f}"
    )
    if np.isnan(rank := row["percentile"]):
        return text
    word = "unusually dear" if rank >= 100 - _UNUSUAL else "unusually cheap"
    if _UNUSUAL < rank < 100 - _UNUSUAL:
        word = "not unusual"
    return f"{text}, which is {word}: above {rank:.0f}% of {row['earlier_days']:.0f} earlier days"
