"""The models that lack a property which the tests ask of all. The manual holds the list."""

import re
from pathlib import Path

_PAGE = Path(__file__).parents[2] / "docs/compare.md"


def holds_unless_exempt(holds, model, quality):
    """An exempt model must fail, so that the table cannot outlive its reason."""
    row = re.search(rf"^\| {quality} \|(.*?)\|", _PAGE.read_text(encoding="utf-8"), re.M)
    is_exempt = bool(row) and f"`{model}`" in row[1]
    return bool(holds) != is_exempt
