"""Running independent tasks. Their bounds never depend on the workers, so neither do results."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from volcore.errors import InputError

T = TypeVar("T")

#: A number of threads (None for one per core), or any executor.
Jobs = int | Executor | None

_PARCELS = 100  # another executor may pickle each submission, so neighbouring tasks travel together
_CONNECT_SECONDS = 10


def run_tasks(tasks: Sequence[Callable[[], T]], jobs: Jobs) -> list[T]:
    """The tasks' results, in order. An error or Ctrl-C drops the tasks not yet started."""
    if isinstance(jobs, Executor):
        size = -(-len(tasks) // _PARCELS) or 1
        parcels = [partial(_run_each, tasks[i : i + size]) for i in range(0, len(tasks), size)]
        return [result for parcel in _run_on(jobs, parcels) for result in parcel]
    threads = _cores() if jobs is None else jobs
    if threads < 1:
        raise InputError(f"jobs must be at least 1, not {threads}.")
    if threads == 1 or len(tasks) <= 1:
        return _run_each(tasks)
    with ThreadPoolExecutor(threads) as pool:
        return _run_on(pool, tasks)


def _run_each(tasks: Sequence[Callable[[], T]]) -> list[T]:
    return [task() for task in tasks]


def _run_on(executor: Executor, tasks: Sequence[Callable[[], T]]) -> list[T]:
    futures = [executor.submit(task) for task in tasks]
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Dask runs a lost worker's tasks again, and tasks have no side effects, so nothing is lost."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install volcore's `dask` extra.") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
