"""What each file of a risk run says about itself."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from volcore import __version__
from volcore.data.outputs import digest, paths_among
from volcore.data.readers.positions import Holdings
from volcore.data.universe import Universe
from volcore.models.pretrained.trained import WEIGHTS

_HASH_LENGTH = 16


def stamp(
    book: Holdings, universe: Universe, name: str, model: str | Path | object
) -> dict[str, str]:
    """`name` is that of the model which ran, and `model` is how the user asked for it."""
    files = paths_among(model) or [WEIGHTS] * (WEIGHTS.stem in name.split("+"))
    weights = "".join(f", weights {digest(file)[:_HASH_LENGTH]}" for file in files)
    return {
        "units": book.units,
        "sign": "a loss is positive",
        "model_version": f"{name} (volcore {__version__}{weights})",
        "inputs_hash": _inputs_hash(book, universe),
    }


def _inputs_hash(book: Holdings, universe: Universe) -> str:
    """Of the data as it was read, so that it is the same from a file and from a frame."""
    hashed = hashlib.sha256()
    for history in universe.histories:
        hashed.update(history.name.encode())
        days = history.dates.view(np.int64)
        for column in (days, history.values, *(history.fields[f] for f in sorted(history.fields))):
            hashed.update(column.tobytes())
    for table in (book.values, universe.events, universe.implied):
        if table is not None:
            hashed.update(pd.DataFrame(table).to_csv(lineterminator="\n").encode())
    return hashed.hexdigest()[:_HASH_LENGTH]
