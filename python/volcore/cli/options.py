"""The options that say how a command runs and where its result goes."""

import functools
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from volcore.errors import printable

Command = Callable[..., Any]

SOME_SERIES_FAILED = 3
TABLE_FORMATS = click.Choice(["csv", "parquet"])
FOR_CALLER = object()  # as a context's `obj`: the command returns its result, and shows nothing


class CommaSeparated(click.ParamType):
    """`a,b,c` as a tuple of the item type."""

    name = "list"

    def __init__(self, item: click.ParamType = click.STRING) -> None:
        self.item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        parts = [part.strip() for part in value.split(",")] if isinstance(value, str) else value
        items = tuple(self.item.convert(part, param, ctx) for part in parts if part != "")
        return items or self.fail("the list is empty.", param, ctx)


def _cap_threads(_: click.Context, __: click.Parameter, jobs: int | None) -> int | None:
    if jobs:
        os.environ["OMP_NUM_THREADS"] = str(jobs)  # pyarrow and torch read it when they load
    return jobs


OUTPUT_OPTIONS = {
    "seed": click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Random seed."
    ),
    "jobs": click.option(
        "--jobs",
        type=click.IntRange(min=1),
        callback=_cap_threads,
        help="Cores to use (default: all). The result does not depend on it.",
    ),
    "json": click.option(
        "--json", "as_json", is_flag=True, help="Print one JSON document instead."
    ),
    "out": click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Write summary.json, the tables and report.html to this folder.",
    ),
    "format": click.option(
        "--format", type=TABLE_FORMATS, default="csv", help="Of the tables under --out."
    ),
}


def shows_result(*tables: str) -> Callable[[Command], Command]:
    """Add the `OUTPUT_OPTIONS`, and show the result that the command returns.

    It receives `seed` and `jobs`, and always writes `tables`. Put this decorator above the one that
    loads the data. An option's value must be as the user could type it, for `rerun` will.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(as_json: bool, out: Path | None, format: str, **options: Any) -> Any:
            context = click.get_current_context()
            if out:
                _require_free(out, tables, format, options)
            is_for_caller = context.obj is FOR_CALLER
            invocation = _invocation(context) if out or as_json or is_for_caller else None
            result = replace(command(**options), invocation=invocation)
            return result if is_for_caller else show(result, as_json, out)

        for option in reversed(OUTPUT_OPTIONS.values()):
            run = option(run)
        return run

    return decorate


def show(
    result: Any,
    as_json: bool,
    out: Path | None,
    then: Callable[[dict[str, str]], None] | None = None,
) -> None:
    """Save and print a result, and set the exit status. `then` gets the saved files' hashes."""
    options = result.invocation.options if result.invocation else {}
    extra = {"seed": options.get("seed")}
    try:
        if out:
            extra["files"] = result.save(out, format=options["format"], **extra)
    finally:  # so that a full disk does not lose the result too
        _print(result.to_json(**extra) if as_json else result.summary())
    if then:
        then(extra.get("files") or {})
    for series, reason in result.failures().items():
        _print(f"Failed: {series!r}: {printable(reason)}", err=True)
    if result.failures():
        raise SystemExit(SOME_SERIES_FAILED)


def _invocation(context: click.Context) -> Any:
    from volcore.data.invocation import Invocation

    declared = [each.name for each in context.command.params if each.name]
    return Invocation.of(
        str(context.command.name), {name: context.params[name] for name in declared}
    )


def _require_free(
    folder: Path, tables: tuple[str, ...], format: str, options: dict[str, Any]
) -> None:
    from volcore.data.outputs import FINDINGS, REPORT, paths_among, require_free

    names = [f"{name}.{format}" for name in [*tables, *(["risk"] if options.get("risk") else [])]]
    require_free(folder, [REPORT, FINDINGS, *names], paths_among(*options.values()))


def _print(text: str, err: bool = False) -> None:
    """A reader that has gone, as `head` does, changes neither the files nor the exit status."""
    try:
        click.echo(text, err=err)
    except BrokenPipeError:
        stream = sys.stderr if err else sys.stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes it at exit


def runs_on_cluster(command: Command) -> Command:
    """Add `--scheduler`, which turns `jobs` into an executor. Put this below `shows_result`."""

    @click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster.")
    @functools.wraps(command)
    def run(scheduler: str | None, jobs: int | None, **options: Any) -> Any:
        if scheduler is None:
            return command(jobs=jobs, **options)
        from volcore.engine.executors import dask_executor

        with dask_executor(scheduler) as executor:
            return command(jobs=executor, **options)

    return run
