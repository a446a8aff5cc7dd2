"""Running independent tasks. Their bounds never depend on the workers, so neither do results."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from volcore.errors import InputError

T = TypeVar("T")

#: A number of threads (None for one per core), or any executor.
Jobs = int | Executor | None


def run_tasks(tasks: Iterable[Callable[[], T]], jobs: Jobs) -> list[T]:
    """The tasks' results, in order. An error or Ctrl-C drops the tasks not yet started."""
    if isinstance(jobs, Executor):
        futures = [jobs.submit(task) for task in tasks]
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
    threads = _cores() if jobs is None else jobs
    if threads < 1:
        raise InputError(f"jobs must be at least 1, not {threads}.")
    if threads == 1:
        return [task() for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return run_tasks(tasks, pool)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
