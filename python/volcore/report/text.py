"""A document as terminal text."""

import textwrap
import unicodedata

from volcore.errors import printable
from volcore.report.document import Document, Table

WIDTH = 100


def render_text(document: Document) -> str:
    blocks = [document.title, *document.body, document.verdict]
    return "\n\n".join(
        _table(block.in_brief()) if isinstance(block, Table) else _paragraph(block)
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
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    aligns = table.by_alignment(str.ljust, str.rjust)
    lines = [_paragraph(table.title)] if table.title else []
    for row in rows:
        cells = zip(row, widths, aligns, strict=True)
        padded = [align(cell, width + len(cell) - _width(cell)) for cell, width, align in cells]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)
