"""The compiled core, in the best build that this CPU can run.

`VOLCORE_LEVEL` names another build. Each part, such as `rolling`, has a stub beside this file.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def _module_name(level: str) -> str:
    return f"{__name__}._{level.replace('-', '_')}"


#: The builds that are installed and that this CPU can run, best last.
LEVELS: list[str] = [
    level
    for level in import_module(f"{__name__}._cpu").levels()
    if find_spec(_module_name(level)) is not None
]
LEVEL = os.environ.get("VOLCORE_LEVEL") or LEVELS[-1]
if LEVEL not in LEVELS:
    raise ImportError(f"VOLCORE_LEVEL is {LEVEL!r}, but this CPU runs only {', '.join(LEVELS)}.")

_build = import_module(_module_name(LEVEL))


def __getattr__(name: str) -> Any:
    return getattr(_build, name)
