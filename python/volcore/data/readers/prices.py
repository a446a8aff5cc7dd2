"""Users' files as panels."""

import re
from pathlib import Path
from typing import Unpack

from volcore.data.panel import Panel
from volcore.data.readers.assembly import assemble
from volcore.data.readers.extraction import read_batches
from volcore.data.readers.records import Batch
from volcore.data.readers.settings import ReadingKeywords, Settings
from volcore.data.readers.tables import list_files, naming, open_table
from volcore.data.readers.tables.sources import STDIN, Paths
from volcore.data.reading import Reading, listed
from volcore.errors import InputError


def read_prices(path: Paths, **settings: Unpack[ReadingKeywords]) -> Panel:
    """Read prices, returns or volatility from a file, several files, a folder or `-` (stdin).

    The data settles what it can, and `panel.reading` says how. These keywords settle the rest:
    `series`, `column`, `kind` (prices, returns, log-returns or volatility), `units` (percent or
    decimal), `date_format`, `decimal` (point or comma), `encoding`, `sheet`, `start`, `end` and
    `periods_per_year`.

    Faults are repaired unless `raw` is true. `panel.findings` lists them, and one DataWarning
    counts them. An unusable file or series goes to `panel.rejected`, and is an InputError if
    nothing else is left.
    """
    panel = read_quietly(list_files(path), Settings(**settings))
    panel.reading.warn()
    return panel


def read_quietly(files: list[Path], settings: Settings) -> Panel:
    log, rejected = Reading(files=[file.resolve() for file in files if file != STDIN]), {}
    batches: list[Batch] = []
    for file in files:
        try:
            with naming(file):
                table = open_table(file, settings.spelling, settings.sheet)
                batches += read_batches(table, _name(file), _stem(file), settings, log)
        except InputError as error:
            rejected[_name(file)] = str(error)
    if not batches:
        raise InputError(next(iter(rejected.values())))
    return assemble(batches, listed([_name(file) for file in files]), settings, log, rejected)


def _name(file: Path) -> str:
    return "stdin" if file == STDIN else file.name.encode(errors="replace").decode()


def _stem(file: Path) -> str:
    return re.sub(r"(?<=.)(\.[a-z]{2,7})?(\.gz|\.zip)?$", "", _name(file), flags=re.IGNORECASE)
