"""A run as the command that repeats it, with a hash of each file that it read."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from volcore.data import bundled
from volcore.data.outputs import digest
from volcore.data.panel import Panel
from volcore.data.readers.tables import list_files
from volcore.errors import InputError

#: They say where a run happens and where it writes, and change no result. A summary neither records
#: them nor may set them.
PLACEMENT = frozenset({"out", "save", "as_json", "jobs", "scheduler"})

_TAKE_FOLDERS = ("files", "options")
_Plain = str | Path | int | float | date | np.generic | None


@dataclass(frozen=True)
class Invocation:
    """`options` are the command's, by keyword, and their paths start from `directory`.

    `inputs` has the SHA-256 of each file that they name. `objects` lists the arguments that came
    as Python objects, which no command can supply.
    """

    command: str
    options: Mapping[str, Any]
    directory: str
    inputs: Mapping[str, str]
    objects: tuple[str, ...] = ()

    @classmethod
    def of(cls, command: str, arguments: Mapping[str, Any]) -> "Invocation":
        given = {name: value for name, value in arguments.items() if name not in PLACEMENT}
        options = {name: value for name, value in given.items() if _is_plain(value)}
        objects = tuple(name for name in given if name not in options)
        return cls(command, options, str(Path.cwd()), input_digests(options), objects)


def data_options(panel: Panel) -> dict[str, Any]:
    """The options that read this panel again. One that came from no file is an object."""
    files, options = panel.reading.files, panel.reading.options
    if not files:
        return {"data": panel, **options}
    if files[0].parent == Path(bundled.__file__).resolve().parent:
        is_market = panel.source in bundled.MARKETS
        return {"market": panel.source, **options} if is_market else {"data": panel, **options}
    return {"files": files, **options}


def input_digests(options: Mapping[str, Any]) -> dict[str, str]:
    """By path as the options give it. A pipe has no hash, since reading would empty it."""
    digests = {}
    for name, value in options.items():
        for file in _files_named(value, name in _TAKE_FOLDERS):
            with suppress(OSError):  # the reader names the fault
                digests[file.as_posix()] = digest(file)
    return digests


def _files_named(value: Any, takes_folders: bool) -> Iterator[Path]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _files_named(item, takes_folders)
    elif isinstance(value, str | Path):
        members = [] if takes_folders else re.split("[+,]", str(value))  # of a list or an average
        for text in dict.fromkeys([str(value), *members]):
            with suppress(InputError, OSError, ValueError, RuntimeError):  # text that is no path
                path = Path(text).expanduser()
                found: Iterable[Path] = list_files(path) if takes_folders else [path]
                yield from [file for file in found if file.is_file()]


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(item, _Plain) for item in items)
