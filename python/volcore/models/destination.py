"""Where a model that is about to be trained may be saved."""

from pathlib import Path
from typing import Any

from volcore.data.atomic import staged
from volcore.data.outputs import paths_among
from volcore.errors import InputError
from volcore.models.storage import read_model


def require_destination(path: str | Path, *starts: Any) -> None:
    """Refuse a file that is not an earlier model, or is one that training `starts` from."""
    path = Path(path)
    if path.exists():
        if any(map(path.samefile, paths_among(*starts))):
            raise InputError(f"{path} is an input. Save the new model under another name.")
        try:
            read_model(path)
        except InputError as error:
            raise InputError(
                f"{path} is no volcore model, and saving would replace it. Choose another name."
            ) from error
    with staged(path.parent):  # refuses a folder that cannot be written
        pass
