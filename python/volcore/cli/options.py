"""The options that say how a command runs and where its result goes."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from volcore.errors import printable

Command = Callable[..., Any]

SOME_SERIES_FAILED = 3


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


def shows_result(*tables: str) -> Callable[[Command], Command]:
    """Add `--seed`, `--jobs`, `--json` and `--out`, and show the result that the command returns.

    It receives `seed` and `jobs`, and always writes `tables`. Put this decorator above the one that
    loads the data.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(as_json: bool, out: Path | None, **options: Any) -> None:
            if out:
                _require_free(out, tables, options)
            result, extra = command(**options), {"seed": options["seed"]}
            try:
                if out:
                    extra["files"] = result.save(out, **extra)
            finally:  # so that a full disk does not lose the result too
                _print(result.to_json(**extra) if as_json else result.summary())
            for series, reason in result.failures().items():
                _print(f"Failed: {series!r}: {printable(reason)}", err=True)
            if result.failures():
                raise SystemExit(SOME_SERIES_FAILED)

        return _with_output_options(run)

    return decorate


def _with_output_options(command: Command) -> Command:
    options = [
        click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Random seed."),
        click.option(
            "--jobs",
            type=click.IntRange(min=1),
            callback=_cap_threads,
            help="Cores to use (default: all). The result does not depend on it.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead."),
        click.option(
            "--out",
            type=click.Path(file_okay=False, path_type=Path),
            help="Write summary.json, the CSV tables and report.html to this folder.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _require_free(folder: Path, tables: tuple[str, ...], options: dict[str, Any]) -> None:
    from volcore.data.outputs import REPORT, paths_among, require_free

    names = [*tables, "findings", *(["risk"] if options.get("risk") else [])]
    require_free(
        folder, [REPORT, *(f"{name}.csv" for name in names)], paths_among(*options.values())
    )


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
