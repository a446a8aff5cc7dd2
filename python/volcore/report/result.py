"""What every workflow's result can do."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from volcore import __version__
from volcore.data.invocation import Invocation
from volcore.data.outputs import FINDINGS, REPORT, SUMMARY, digest, replacing_set
from volcore.data.reading import Reading
from volcore.errors import InputError
from volcore.report.document import Document, Table
from volcore.report.formats import WRITERS, to_plain, write_csv
from volcore.report.html import render_fragment, render_page
from volcore.report.text import render_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


#: By the name of their file. A table too large to hold comes as its consecutive parts.
Tables = Mapping[str, pd.DataFrame | Iterable[pd.DataFrame]]


@dataclass(frozen=True, repr=False, eq=False)
class Result(ABC):
    """A subclass says what to show, what to record and which tables to keep."""

    settings: Mapping[str, Any] = field(kw_only=True)  # what produced it
    reading: Reading = field(default_factory=Reading, kw_only=True)  # how its inputs were read
    invocation: Invocation | None = field(default=None, kw_only=True)  # how to run it again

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

    @property
    def findings(self) -> pd.DataFrame:
        """Each thing in the data that was repaired, dropped or doubted."""
        return self.reading.table()

    def summary(self) -> str:
        return render_text(self._with_findings())

    def to_json(self, **extra: Any) -> str:
        record = {"verdict": self.verdict, **self.facts(), "settings": self.settings}
        if self.invocation:
            record["run"] = self.invocation
        record |= {"failures": self.failures(), "findings": self.findings, **extra}
        return json.dumps(to_plain(record | {"version": __version__}), indent=2, allow_nan=False)

    def plot(self) -> Figure:
        from volcore.report.figures import draw

        return draw(self.document().charts)

    def save(self, folder: str | Path, *, format: str = "csv", **extra: Any) -> dict[str, str]:
        """Write the tables, `report.html` and `summary.json`, with any `extra` entries.

        The `format` of the tables is csv or parquet. The findings are always `findings.csv`.
        They take the place of an earlier run's. An input, or a file that volcore did not write, is
        never replaced. It returns the summary's `files`: the others' hashes, by name.
        """
        if format not in WRITERS:
            raise InputError(f"Unknown format {format!r}. Choose from {', '.join(WRITERS)}.")
        tables = {f"{name}.{format}": table for name, table in self.tables().items()}
        names = [*tables, FINDINGS, REPORT]
        with replacing_set(Path(folder), names, self.reading.files) as scratch:
            for name, table in tables.items():
                WRITERS[format](table, scratch / name)
            write_csv(self.findings, scratch / FINDINGS)
            (scratch / REPORT).write_text(render_page(self._with_findings()), encoding="utf-8")
            hashes = {name: digest(scratch / name) for name in names}
            self.save_model(scratch)
            summary = self.to_json(**extra, files=hashes)
            (scratch / SUMMARY).write_text(summary + "\n", encoding="utf-8")
        return hashes

    def save_model(self, folder: Path) -> None:  # noqa: B027
        """A result whose product is a model writes it here. Later runs leave it in place."""

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return render_fragment(self._with_findings())

    def _with_findings(self) -> Document:
        document = self.document()
        if not self.reading.findings:
            return document
        actions = Counter(finding.action for finding in self.reading.findings)
        counts = ", ".join(f"{count:,} {action}" for action, count in actions.most_common())
        line = f"Findings in the data: {counts}. --out lists them in findings.csv."
        appendix = Table(self.findings, title="Findings in the data")
        return replace(
            document, body=[*document.body, line], appendix=[*document.appendix, appendix]
        )
