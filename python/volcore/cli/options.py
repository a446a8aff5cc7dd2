"""The options that say how a command runs and where its result goes."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from volcore.errors import printable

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


def shows_result(command: Callable[..., Any]) -> Callable[..., None]:
    """Add `--seed`, `--jobs`, `--json` and `--out`, and show the result that `command` returns.

    `command` receives `seed` and `jobs`. Put this decorator above the one that loads the data.
    """

    @click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Random seed.")
    @click.option(
        "--jobs",
        type=click.IntRange(min=1),
        callback=_cap_threads,
        help="Cores to use (default: all). The result does not depend on it.",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead.")
    @click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Write summary.json, the CSV tables and report.html to this folder.",
    )
    @functools.wraps(command)
    def run(as_json: bool, out: Path | None, **options: Any) -> None:
        result = command(**options)
        seed = options["seed"]
        click.echo(result.to_json(seed=seed) if as_json else result.summary())
        if out:
            result.save(out, seed=seed)
        for series, reason in result.failures().items():
            click.echo(f"Failed: {series!r}: {printable(reason)}", err=True)
        if result.failures():
            raise SystemExit(SOME_SERIES_FAILED)

    return run


def runs_on_cluster(command: Callable[..., Any]) -> Callable[..., Any]:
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
