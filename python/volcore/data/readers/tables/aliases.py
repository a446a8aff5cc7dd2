"""Finding columns by the names that they go by."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

Aliases = Mapping[str, tuple[str, int]]  # plain name → its role, and its rank within the role

_DECORATION = re.compile(
    r"^\d+[a-z]?\. |\s*[(\[（].*[)\]）]\s*$|\s+(in )?(USDT?|EUR|GBP|CHF|JPY|BTC)$"
)


@lru_cache(maxsize=1 << 16)
def plain(name: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def alias_table(**roles: str) -> Aliases:
    """From each role's names, best first and separated by spaces: `close last_price`."""
    return {
        plain(name): (role, rank)
        for role, names in roles.items()
        for rank, name in reversed(list(enumerate(names.split())))
    }


def look_up(name: str, aliases: Aliases) -> tuple[str, int] | None:
    """The role and rank of a name, which may carry a unit or a number: `4. Close (USD)`."""
    return aliases.get(plain(name)) or aliases.get(plain(_DECORATION.sub("", name)))


def match_columns(names: Sequence[str], aliases: Aliases) -> dict[str, int]:
    """The position of the best name for each role that has one."""
    found = [(*match, at) for at, name in enumerate(names) if (match := look_up(name, aliases))]
    return {role: at for role, _, at in sorted(found, reverse=True)}
