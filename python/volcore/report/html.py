"""A document as one self-contained page. All text passes through `escape`."""

from base64 import b64encode
from html import escape

from volcore.report.document import Chart, Document, Table

_STYLE = """
.volcore { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: auto; padding: 1rem }
.volcore h1 { font-size: 1.4rem }
.volcore h2 { font-size: 1rem; margin: 1.5rem 0 0 }
.volcore p { white-space: pre-line }
.volcore .verdict { border-left: 4px solid #1f77b4; background: #1f77b418; padding: .6rem 1rem }
.volcore .scroll { overflow-x: auto; margin: .5rem 0 1rem }
.volcore table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.volcore th, .volcore td { padding: .25rem .7rem; text-align: left; border-bottom: 1px solid #8884 }
.volcore .number { text-align: right; white-space: nowrap }
.volcore img { width: 100%; margin-top: 1rem }
"""


def render_fragment(document: Document, whole: bool = False) -> str:
    """The document as an element for a notebook or, `whole` with its charts, for a page."""
    parts = [f"<h1>{escape(document.title)}</h1>"]
    if document.verdict:
        parts.append(f'<p class="verdict">{escape(document.verdict)}</p>')
    parts += [
        _table(block) if isinstance(block, Table) else f"<p>{escape(block)}</p>"
        for block in document.body
        if block
    ]
    if whole:
        parts += [*map(_image, document.charts), *map(_table, document.appendix)]
    return f'<style>{_STYLE}</style>\n<div class="volcore">\n' + "\n".join(parts) + "\n</div>"


def render_page(document: Document) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title)}</title>\n"
        f"{render_fragment(document, whole=True)}\n</html>\n"
    )


def _table(table: Table) -> str:
    classes = table.by_alignment("", ' class="number"')

    def row(tag: str, cells: list[str]) -> str:
        tagged = zip(cells, classes, strict=True)
        return "<tr>" + "".join(f"<{tag}{c}>{escape(text)}</{tag}>" for text, c in tagged) + "</tr>"

    header, *body = table.cells()
    rows = "\n".join([row("th", header), *(row("td", cells) for cells in body)])
    title = f"<h2>{escape(table.title)}</h2>" if table.title else ""
    return f'{title}<div class="scroll"><table>\n{rows}\n</table></div>'


def _image(chart: Chart) -> str:
    from volcore.report.figures import draw, to_png

    png = b64encode(to_png(draw([chart]))).decode()
    return f'<img alt="{escape(chart.title)}" src="data:image/png;base64,{png}">'
