"""A document as terminal text."""

import textwrap

from volcore.errors import printable
from volcore.report.document import Document, Table

WIDTH = 100


def render_text(document: Document) -> str:
    blocks = [document.title, *document.body, document.verdict]
    return "\n\n".join(
        _table(block) if isinstance(block, Table) else _paragraph(block)
        for block in blocks
        if block
    )


def _paragraph(text: str) -> str:
    return "\n".join(
        textwrap.fill(printable(line), WIDTH, break_on_hyphens=False, break_long_words=False)
        for line in text.split("\n")
    )


def _table(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in table.cells()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = table.by_alignment(str.ljust, str.rjust)
    lines = [
        "  ".join(
            align(cell, width) for cell, width, align in zip(row, widths, aligns, strict=True)
        ).rstrip()
        for row in rows
    ]
    return "\n".join([_paragraph(table.title), *lines] if table.title else lines)
