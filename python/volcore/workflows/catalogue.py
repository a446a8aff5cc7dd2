"""The list of bundled markets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from volcore.data.bundled import MARKETS, load_market
from volcore.report.document import Document, Table
from volcore.report.result import Result


@dataclass(frozen=True, repr=False)
class MarketList(Result):
    markets: pd.DataFrame

    @property
    def verdict(self) -> str:
        return "Use one with --market NAME."

    def document(self) -> Document:
        shown = self.markets.drop(columns="credit").rename(columns=lambda c: c.replace("_", " "))
        credits = "\n".join(self.markets["name"] + ": " + self.markets["credit"] + ".")
        return Document("Bundled markets", [Table(shown), credits], self.verdict)

    def facts(self) -> Mapping[str, Any]:
        return {"markets": self.markets}

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"markets": self.markets}


def list_markets() -> MarketList:
    rows = []
    for name, market in MARKETS.items():
        closes = load_market(name).main
        days, series = closes.shape
        rows.append((name, market.content, series, days, *closes.index[[0, -1]], market.credit))
    columns = ["name", "content", "series", "days", "first_date", "last_date", "credit"]
    return MarketList(pd.DataFrame(rows, columns=columns), settings={})
