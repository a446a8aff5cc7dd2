"""A folder of outputs holds exactly one run's set, and no file of the user's is lost to it.

`summary.json` lists the set's other files with their hashes, which is how volcore knows its own.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from volcore.data.atomic import writing_to
from volcore.errors import InputError

SUMMARY, REPORT, FINDINGS = "summary.json", "report.html", "findings.csv"
_SUFFIXES = (".csv", ".parquet", ".html")
_STAGING = ".volcore-staging"
_BEGINNING = re.compile(
    rb'"(series|horizon|strategy|date|origin|model|name)","|<!doc.*\.volcore ', re.S
)
_ELSEWHERE = "Move it, or choose another folder."


def paths_among(*values: Any) -> list[Path]:
    """The files that some arguments name, alone or in lists."""
    paths = []
    for value in values:
        if isinstance(value, list | tuple):
            paths += paths_among(*value)
        elif isinstance(value, str | os.PathLike):
            with suppress(OSError, ValueError):  # text that cannot be a path
                paths += filter(Path.is_file, [Path(value).expanduser().resolve()])
    return paths


def own_files(folder: Path) -> set[Path]:
    """The files that volcore wrote there and that nobody has changed since."""
    own = set()
    for place in (folder, folder / _STAGING / "old", folder / _STAGING / "new"):
        if (summary := _summary(place / SUMMARY)) is None:
            continue
        if place == folder:
            own.add(folder / SUMMARY)
        for name, listed in summary.get("files", {}).items():
            file = folder / Path(name).name
            if file.suffix in _SUFFIXES and file.is_file() and digest(file) == listed:
                own.add(file)
    return own | _unlisted_outputs(folder, ["risk.csv", "risk_backtests.csv"])


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _unlisted_outputs(folder: Path, names: Iterable[str]) -> set[Path]:
    """Beside a summary that lists no files, those of these names that begin as volcore's do."""
    summary, found = _summary(folder / SUMMARY), set()
    if summary is not None and "files" not in summary:
        for file in filter(Path.is_file, (folder / name for name in names)):
            with file.open("rb") as stream:
                if _BEGINNING.match(stream.read(1000)):
                    found.add(file)
    return found


def require_free(folder: Path, names: list[str], inputs: Iterable[Path]) -> None:
    """Refuse a folder in which writing these files would destroy an input, or a user's file."""
    own = own_files(folder)
    taken = {folder / name for name in [*names, SUMMARY] if (folder / name).exists()}
    read = {_identity(file) for file in inputs if file.exists()}
    for file in sorted(own | taken):
        if _identity(file) in read:
            raise InputError(f"{file} is an input, and the outputs would replace it. {_ELSEWHERE}")
    for file in sorted(taken - own - _unlisted_outputs(folder, names)):
        raise InputError(
            f"{file} would be replaced, and volcore did not write it as it stands. {_ELSEWHERE}"
        )


@contextmanager
def replacing_set(folder: Path, names: list[str], inputs: Iterable[Path]) -> Iterator[Path]:
    """A scratch folder for the new set, which then takes the place of the old one.

    All of the old set leaves before any of the new one comes, and the summary leaves first and
    comes last. So a folder with a summary is whole, and not even a kill leaves a mix.
    """
    staging = folder / _STAGING
    with writing_to(folder), _alone_in(folder):
        require_free(folder, names, inputs)
        _clear_killed_run(folder)
        (staging / "new").mkdir(parents=True)
        try:
            yield staging / "new"
            _swap(folder, staging / "old", staging / "new")
        finally:
            shutil.rmtree(staging)


def _swap(folder: Path, old: Path, new: Path) -> None:
    """If a file cannot move, as when a spreadsheet holds it open, all go back."""
    coming = sorted(new.iterdir(), key=lambda file: file.name == SUMMARY)
    replaced = {folder / file.name for file in coming if (folder / file.name).exists()}
    leaving = sorted(own_files(folder) | replaced, key=lambda file: file.name != SUMMARY)
    moves = [(file, old / file.name) for file in leaving]
    moves += [(file, folder / file.name) for file in coming]
    old.mkdir()
    try:
        for source, destination in moves:
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if destination.exists() and not source.exists():
                destination.replace(source)
        raise


def _clear_killed_run(folder: Path) -> None:
    """One that was killed while it swapped has left part of a set, and no summary."""
    if not (folder / SUMMARY).exists():
        for file in own_files(folder):
            file.unlink()
    if (folder / _STAGING).exists():
        shutil.rmtree(folder / _STAGING)


def _alone_in(folder: Path) -> AbstractContextManager[Any]:
    """Runs on one machine take turns. The lock is no part of the set, so it lies elsewhere."""
    from filelock import FileLock

    device, inode = _identity(folder)
    return FileLock(Path(tempfile.gettempdir()) / f"volcore-{device}-{inode}.lock", mode=0o666)


def _summary(file: Path) -> dict[str, Any] | None:
    """None unless volcore wrote it."""
    try:
        summary = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    is_own = isinstance(summary, dict) and {"version", "settings", "failures"} <= summary.keys()
    return summary if is_own else None


def _identity(file: Path) -> tuple[int, int]:
    """The same for every link to a file, and every spelling of its name."""
    status = file.stat()
    return status.st_dev, status.st_ino
