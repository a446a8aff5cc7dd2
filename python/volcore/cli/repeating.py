"""`rerun`: a run again, from its `summary.json`."""

from __future__ import annotations

import json
import shlex
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import volcore
from volcore.cli.options import FOR_CALLER, OUTPUT_OPTIONS, TABLE_FORMATS, show
from volcore.errors import InputError, printable

if TYPE_CHECKING:
    from volcore.cli.summaries import Summary
    from volcore.report.result import Result


def rerun(summary: str | Path, *, allow_changed: bool = False, jobs: int | None = None) -> Result:
    """Repeat the run that wrote this `summary.json`, or this folder, and give its result.

    An input file that has changed is an InputError, or with `allow_changed` a DataWarning. A result
    that differs from the recorded one is a DataWarning too. The process works in the run's
    directory meanwhile, so other threads must not rely on theirs.
    """
    from volcore.cli.summaries import Summary

    saved = Summary.read(summary)
    result = _repeated(saved, allow_changed, {"jobs": jobs})
    _check(saved, result, {})
    return result


@click.command("rerun")
@click.argument("summary")
@click.option("--allow-changed", is_flag=True, help="Go on although an input file has changed.")
@OUTPUT_OPTIONS["jobs"]
@OUTPUT_OPTIONS["json"]
@OUTPUT_OPTIONS["out"]
@click.option("--format", type=TABLE_FORMATS, help="Of the tables (default: as in that run).")
def rerun_command(summary: str, allow_changed: bool, as_json: bool, **given: Any) -> None:
    """Repeat a run from its summary.json, and say whether the result is the same."""
    from volcore.cli.summaries import Summary
    from volcore.data.outputs import require_free

    saved = Summary.read(summary)
    if out := given["out"] and given["out"].resolve():
        require_free(out, [], [saved.file])
    result = _repeated(saved, allow_changed, given | {"out": out})

    def check(hashes: dict[str, str]) -> None:
        if _check(saved, result, hashes):
            click.echo("The result is the same as the recorded one.", err=True)

    show(result, as_json, out, then=check)


def _repeated(saved: Summary, allow_changed: bool, given: dict[str, Any]) -> Result:
    """`given` holds the caller's own options, which come last and so prevail."""
    from volcore.cli import main

    command = saved.command({n: c for n, c in main.commands.items() if c is not rerun_command})
    words = saved.words(command)
    at = words.index("--") if "--" in words else len(words)
    words[at:at] = [f"--{name}={value}" for name, value in given.items() if value is not None]
    line = printable(shlex.join(["volcore", str(command.name), *words]))
    directory = _checked_directory(saved, allow_changed, line)
    if click.get_current_context(silent=True):
        click.echo(f"In {printable(str(directory))}: {line}", err=True)
    try:
        with chdir(directory), command.make_context(command.name, words, obj=FOR_CALLER) as context:
            return command.invoke(context)
    except click.UsageError as error:
        raise InputError(f"{saved.file}: {error.format_message()}") from error


def _checked_directory(saved: Summary, allow_changed: bool, line: str) -> Path:
    from volcore.data.reading import listed, warn

    directory, changes = saved.find_inputs()
    if changes:
        files = listed([f"{name} is {state}" for name, state in changes.items()], shown=5)
        message = f"The inputs have changed since that run: {files} (from {directory})."
        if not allow_changed:
            raise InputError(f"{message} Pass --allow-changed to go on. The command was: {line}")
        warn(message)
    for source in saved.unchecked_inputs():
        warn(f"The data is from {source}, so volcore cannot tell whether it has changed.")
    if (version := saved.content.get("version")) != volcore.__version__:
        warn(f"That run was made by volcore {version}, and this is {volcore.__version__}.")
    return directory


def _check(saved: Summary, result: Result, hashes: dict[str, str]) -> bool:
    from volcore.data.reading import listed, warn

    different = [*saved.differences(json.loads(result.to_json())), *saved.changed_tables(hashes)]
    if different:
        warn(f"The result differs from the recorded one in {listed(different, shown=8)}.")
    return not different
