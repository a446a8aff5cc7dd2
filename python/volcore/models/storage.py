"""Trained models on disk: one safetensors file, with no pickle and no need for torch.

The file's only metadata entry, `volcore`, is a JSON object:

- `format`: the version of this layout and of the meaning of every kind's settings and arrays;
- `kind`: which model reads the file;
- `settings`: that model's own record;
- `crc32`: of `json.dumps([kind, settings])`, then the arrays' bytes in the order of their names;
- `written_by`: the release that wrote it, for people only.

Every release reads all earlier formats. Raise `FORMAT` whenever an older release would misread a
new file, and keep a file of each format among the tests.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from volcore import __version__
from volcore.data.atomic import staged
from volcore.errors import InputError

FORMAT = 2
_ENTRY = "volcore"


@dataclass(frozen=True)
class StoredModel:
    """`settings` holds JSON's types only, so a tuple comes back as a list.

    `format` is that of the file that it came from. Its kind migrates an earlier one.
    """

    kind: str
    settings: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]
    format: int = field(default_factory=lambda: FORMAT)


def write_model(model: StoredModel, path: str | Path) -> None:
    """Write `model` whole or not at all. The same model gives the same bytes."""
    path = Path(path)
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    header = {
        "format": model.format,
        "kind": model.kind,
        "settings": model.settings,
        "crc32": _checksum(model),
        "written_by": __version__,
    }
    content = safetensors.numpy.save(arrays, {_ENTRY: json.dumps(header, allow_nan=False)})
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(content)


def read_model(path: str | Path) -> StoredModel:
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}.")
    with refusing_damage(path), safe_open(path, framework="numpy") as file:
        entry = (file.metadata() or {}).get(_ENTRY)
        if entry is None:
            raise InputError(f"{path} is a safetensors file, but volcore did not write it.")
        header = json.loads(entry)
        if header["format"] > FORMAT:
            raise InputError(
                f"{path} has model format {header['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade volcore."
            )
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        model = StoredModel(str(header["kind"]), dict(header["settings"]), arrays, header["format"])
        if _checksum(model) != header["crc32"]:
            raise ValueError("the contents do not match their checksum")
        return model


@contextmanager
def refusing_damage(path: str | Path) -> Iterator[None]:
    """Turns whatever goes wrong while a model is rebuilt from `path` into one `InputError`."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or is not a volcore model ({cause}).") from error


def _checksum(model: StoredModel) -> int:
    checksum = zlib.crc32(json.dumps([model.kind, model.settings]).encode())
    for name in sorted(model.arrays):
        checksum = zlib.crc32(model.arrays[name].tobytes(), checksum)
    return checksum
