"""A document as one self-contained page. All text passes through `escape`."""

from base64 import b64encode
from html import escape

import numpy as np
import pandas as pd

from volcore.report.document import Chart, Document, Table, Trace

_STYLE = """
.volcore { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: auto; padding: 1rem }
.volcore h1 { font-size: 1.4rem }
.volcore h2 { font-size: 1rem; margin: 1.5rem 0 0 }
.volcore p { white-space: pre-line }
.volcore .verdict { border-left: 4px solid #1f77b4; background: #1f77b418; padding: .6rem 1rem }
.volcore .scroll { overflow: auto; max-height: 34rem; margin: .5rem 0 1rem }
.volcore table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.volcore th, .volcore td { padding: .25rem .7rem; text-align: left; border-bottom: 1px solid #8884 }
.volcore th { position: sticky; top: 0; background: Canvas; color: CanvasText }
.volcore th[tabindex] { cursor: pointer }
.volcore th[aria-sort=ascending]::after { content: " ▲" }
.volcore th[aria-sort=descending]::after { content: " ▼" }
.volcore .number { text-align: right; white-space: nowrap }
.volcore img { width: 100%; max-width: 60rem; margin-top: 1rem }
.volcore svg { display: block; fill: none; stroke: #aaa }
@media print { .volcore .scroll { max-height: none } }
"""

# A number sorts by its `data-value`, the largest first. Blanks stay last.
_SORTING = """
for (const heading of document.querySelectorAll(".volcore th")) {
  const isNumber = heading.classList.contains("number");
  const sort = () => {
    const body = heading.closest("table").tBodies[0];
    const rising = heading.ariaSort ? heading.ariaSort === "descending" : !isNumber;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = rising ? "ascending" : "descending";
    const keyed = [...body.rows].map(row => {
      const cell = row.cells[heading.cellIndex];
      return {row, key: isNumber ? parseFloat(cell.dataset.value) : cell.textContent};
    });
    const order = (a, b) => isNumber ? a - b : a.localeCompare(b, "en", {numeric: true});
    keyed.sort((a, b) =>
      Number.isNaN(a.key) - Number.isNaN(b.key) || (rising ? 1 : -1) * order(a.key, b.key));
    body.replaceChildren();
    for (const {row} of keyed) body.append(row);
  };
  heading.tabIndex = 0;
  heading.onclick = sort;
  heading.onkeydown = event => { if (event.key === "Enter") sort(); };
}
"""
_TRACE_WIDTH, _TRACE_HEIGHT, _TRACE_STEPS = 260, 44, 130


def render_fragment(document: Document, whole: bool = False) -> str:
    """The document as an element for a notebook or, `whole` with its charts, for a page."""
    parts = [f"<h1>{escape(document.title)}</h1>"]
    if document.verdict:
        parts.append(f'<p class="verdict">{escape(document.verdict)}</p>')
    for block in filter(None, document.body):
        if isinstance(block, Table):
            parts.append(_table(block if whole else block.in_brief()))
        else:
            parts.append(f"<p>{escape(block)}</p>")
    if whole:
        parts += [*map(_image, document.charts), *map(_table, document.appendix)]
    return f'<style>{_STYLE}</style>\n<div class="volcore">\n' + "\n".join(parts) + "\n</div>"


def render_page(document: Document) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title)}</title>\n"
        f"{render_fragment(document, whole=True)}\n"
        f'<script type="module">{_SORTING}</script>\n</html>\n'
    )


def _table(table: Table) -> str:
    are_numbers = table.by_alignment(False, True)
    header, *body = table.cells()
    tags = table.by_alignment("<th>", '<th class="number">')
    head = "".join(f"{tag}{escape(text)}</th>" for tag, text in zip(tags, header, strict=True))
    rows = "\n".join(
        f"<tr>{''.join(map(_cell, texts, values, are_numbers))}</tr>"
        for texts, values in zip(body, table.frame.itertuples(index=False), strict=True)
    )
    title = f"<h2>{escape(table.title)}</h2>" if table.title else ""
    return (
        f'{title}<div class="scroll"><table>\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{rows}\n</tbody></table></div>"
    )


def _cell(text: str, value: object, is_number: bool) -> str:
    if isinstance(value, Trace):
        return f"<td>{_trace(value)}</td>"
    if is_number:
        key = "" if pd.isna(value) else f"{float(value):.9g}"  # type: ignore[arg-type]
        return f'<td class="number" data-value="{key}">{escape(text)}</td>'
    return f"<td>{escape(text)}</td>"


def _trace(trace: Trace) -> str:
    """A bar is the worst loss of a few days, the line their mean limit, and a dot a breach."""
    days = len(trace.losses)
    starts = np.arange(0, days, -(-days // _TRACE_STEPS))
    top = max(trace.losses.max(), trace.limits.max())

    def points(at: np.ndarray, values: np.ndarray) -> zip:
        heights = _TRACE_HEIGHT - (_TRACE_HEIGHT - 2) * values.clip(min=0) / top
        return zip(
            (at * _TRACE_WIDTH // days).tolist(), heights.round().astype(int).tolist(), strict=True
        )

    worst = np.maximum.reduceat(trace.losses, starts)
    usual = np.add.reduceat(trace.limits, starts) / np.diff(starts, append=days)
    breaches = np.flatnonzero(trace.losses > trace.limits)
    bars = "".join(f"M{x} {y}V{_TRACE_HEIGHT}" for x, y in points(starts, worst))
    line = " ".join(f"{x} {y}" for x, y in points(starts, usual))
    dots = "".join(f"M{x} {y}h0" for x, y in points(breaches, trace.losses[breaches]))
    return (
        f'<svg width="{_TRACE_WIDTH}" height="{_TRACE_HEIGHT}" role="img" aria-label="losses">'
        f'<path d="{bars}"/><path d="M{line}" stroke="#1f77b4"/>'
        f'<path d="{dots}" stroke="#d62728" stroke-width="3" stroke-linecap="round"/></svg>'
    )


def _image(chart: Chart) -> str:
    from volcore.report.figures import draw, to_png

    png = b64encode(to_png(draw([chart]))).decode()
    return f'<img alt="{escape(chart.title)}" src="data:image/png;base64,{png}">'
