"""Writing files so that a failed or interrupted run leaves the earlier ones whole."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from volcore.errors import InputError


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Makes the folder, and turns whatever goes wrong on the disk into one `InputError`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        name = f" ({Path(error.filename).name})" if error.filename else ""
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}{name}.") from error


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once the block has written them all."""
    scratch = folder / f".volcore-{uuid.uuid4().hex}"
    with writing_to(folder):
        scratch.mkdir()  # tempfile's folders are private, and on Windows so are their files
        try:
            yield scratch
            for file in sorted(scratch.iterdir()):
                file.replace(folder / file.name)
        finally:
            shutil.rmtree(scratch)
