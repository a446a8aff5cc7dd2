"""A saved `summary.json` as a command line. Its content is not trusted."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from volcore.data.invocation import PLACEMENT, input_digests
from volcore.data.outputs import SUMMARY, paths_among
from volcore.data.readers.tables import naming
from volcore.errors import InputError

_RUN = {"command": str, "options": dict, "directory": str, "inputs": dict, "objects": list}
_NO_FINDING = {"run", "files", "version", "seconds", "seed"}
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Summary:
    file: Path
    content: dict[str, Any]

    @classmethod
    def read(cls, path: str | Path) -> "Summary":
        """From the file, or from the folder that holds it."""
        file = Path(path).expanduser().resolve()
        file = file / SUMMARY if file.is_dir() else file
        with naming(file):
            try:
                content = json.loads(file.read_bytes())
            except ValueError as error:
                raise InputError("It is not JSON.") from error
            run = content.get("run") if isinstance(content, dict) else None
            if not isinstance(run, dict):
                raise InputError("It records no command to repeat. Run the command with --out.")
            for name, kind in _RUN.items():
                if not isinstance(run.get(name), kind):
                    raise InputError(f"Its record of the run has no valid {name!r}.")
            if run["objects"]:
                raise InputError(
                    f"The run took Python objects as {', '.join(map(str, run['objects']))}, so "
                    "only its own program can repeat it. Its other options are under `run`."
                )
        return cls(file, content)

    @property
    def run(self) -> dict[str, Any]:
        return self.content["run"]

    def command(self, commands: Mapping[str, click.Command]) -> click.Command:
        if (name := self.run["command"]) not in commands:
            raise InputError(f"{self.file}: {name!r} is no command that can be repeated.")
        return commands[name]

    def words(self, command: click.Command) -> list[str]:
        """The command's arguments. No value can pass for an option."""
        known = {each.name: each for each in command.params if each.name not in PLACEMENT}
        options, files = [], []
        for name, value in self.run["options"].items():
            if name not in known:
                raise InputError(f"{self.file}: a summary cannot set {name!r} for {command.name}.")
            parameter, items = known[name], value if isinstance(value, list) else [value]
            if value is None or not items:
                continue
            if not all(isinstance(item, str | int | float) for item in items):
                raise InputError(f"{self.file}: {name!r} is not text, a number or a list of them.")
            texts, flag = list(map(str, items)), parameter.opts[0]
            if any("\0" in text for text in texts):
                raise InputError(f"{self.file}: {name!r} holds a null character.")
            if not isinstance(parameter, click.Option):
                files += texts
            elif parameter.is_flag:
                options += [flag] if value else parameter.secondary_opts[:1]
            elif parameter.multiple:
                options += [f"{flag}={text}" for text in texts]
            else:
                options.append(f"{flag}={','.join(texts)}")
        return [*options, "--", *files] if files else options

    def find_inputs(self) -> tuple[Path, dict[str, str]]:
        """The folder to start from, and each input that is `missing`, `changed` or `new` there.

        A study may have moved, or have been copied, so the first place where all is as it was wins.
        """
        recorded, tried = self.run["inputs"], []
        for place in self._likely_places():
            with chdir(place):
                changes = _changes(recorded, input_digests(self.run["options"]))
            if not changes:
                return place, changes
            tried.append((place, changes))
        return tried[0]

    def _likely_places(self) -> list[Path]:
        """Those that hold the most inputs. Of several that lead to the same files, the first."""
        by_files: dict[frozenset[Path], Path] = {}
        for place in [Path(self.run["directory"]), Path.cwd(), *self.file.parents]:
            if os.path.isdir(place):  # noqa: PTH112 (it raises for no path)
                files = paths_among(*(place / name for name in self.run["inputs"]))
                by_files.setdefault(frozenset(files), place)
        most = max(map(len, by_files))
        return [place for files, place in by_files.items() if len(files) == most]

    def unchecked_inputs(self) -> Iterator[str]:
        options = self.run["options"]
        if options.get("ticker"):
            yield "a download"
        if isinstance(files := options.get("files"), list) and "-" in files:
            yield "standard input"

    def differences(self, other: Mapping[str, Any]) -> list[str]:
        """The entries of this summary that the other does not repeat. Run times do not count."""
        names = [name for name in self.content if name not in _NO_FINDING]
        return [name for name in names if not _agree(self.content[name], other.get(name))]

    def changed_tables(self, hashes: Mapping[str, str]) -> list[str]:
        """Of those that both runs wrote. The report holds run times, so it is no table."""
        recorded = self.content.get("files")
        both = [name for name in hashes if isinstance(recorded, dict) and name in recorded]
        tables = [name for name in both if not name.endswith(".html")]
        return [name for name in tables if hashes[name] != self.content["files"][name]]


def _changes(recorded: Mapping[str, Any], found: Mapping[str, str]) -> dict[str, str]:
    changes = {name: "new" for name in found if name not in recorded}
    for name, digest in recorded.items():
        if found.get(name) != digest:
            changes[name] = "changed" if name in found else "missing"
    return changes


def _agree(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_agree(old[name], new.get(name)) for name in old.keys() - {"seconds"})
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_agree, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=_ROUNDING, abs_tol=_ROUNDING**2)
    return old == new
