"""A Dask cluster as an executor for the engine."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from volcore.errors import InputError

_CONNECT_SECONDS = 10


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
