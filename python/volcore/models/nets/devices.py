"""Where torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from volcore.errors import InputError


def pick_device(name: str) -> torch.device:
    """`auto` (CUDA when present), `cpu` or `cuda`."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, not {name!r}.")
    use_cuda = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not use_cuda:
        raise InputError("torch finds no CUDA device here; use the device auto or cpu.")
    return torch.device("cuda" if use_cuda else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Keeps torch on the calling thread, so that no sum depends on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
