"""Counts, lists and p-values as the messages and reports write them."""

from collections.abc import Sequence


def span(count: int, period: str = "day") -> str:
    return f"1 {period}" if count == 1 else f"{count:,} {period}s"


def p_is(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def in_words(items: Sequence[str]) -> str:
    """`a, b and c`."""
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
