"""What every workflow's result can do."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from volcore import __version__
from volcore.data.atomic import staged
from volcore.report.document import Document
from volcore.report.formats import to_plain, write_csv
from volcore.report.html import render_fragment, render_page
from volcore.report.text import render_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


#: By the name of their CSV file. A table too large to hold comes as its consecutive parts.
Tables = Mapping[str, pd.DataFrame | Iterable[pd.DataFrame]]


class Result(ABC):
    """A subclass says what to show, what to record and which tables to keep."""

    settings: Mapping[str, Any]  # what produced it

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The finding, in a sentence or a few."""

    @abstractmethod
    def document(self) -> Document:
        """What a person reads."""

    @abstractmethod
    def facts(self) -> Mapping[str, Any]:
        """What a program reads: the figures, beside the verdict and the settings."""

    def tables(self) -> Tables:
        """The full tables."""
        return {}

    def failures(self) -> Mapping[str, str]:
        """The series that gave no result, each with the reason."""
        return {}

    def summary(self) -> str:
        return render_text(self.document())

    def to_json(self, **extra: Any) -> str:
        record = {"verdict": self.verdict, **self.facts(), "settings": self.settings}
        record |= {"failures": self.failures(), **extra, "version": __version__}
        return json.dumps(to_plain(record), indent=2, allow_nan=False)

    def plot(self) -> Figure:
        from volcore.report.figures import draw

        return draw(self.document().charts)

    def save(self, folder: str | Path, **extra: Any) -> None:
        """Write `summary.json` (with any `extra` entries), the CSV tables and `report.html`."""
        with staged(Path(folder)) as scratch:
            for name, table in self.tables().items():
                write_csv(table, scratch / f"{name}.csv")
            (scratch / "summary.json").write_text(self.to_json(**extra) + "\n", encoding="utf-8")
            (scratch / "report.html").write_text(render_page(self.document()), encoding="utf-8")

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return render_fragment(self.document())
