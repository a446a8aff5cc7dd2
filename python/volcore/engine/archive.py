"""A run's forecasts, kept for as long as its result lives: in memory, and past a cap on disk."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import IO, Any

import numpy as np
import pandas as pd

from volcore.engine.table import Block
from volcore.errors import InputError
from volcore.models.protocol import Forecast

MEMORY_BYTES = 500_000_000

_READING = threading.Lock()
_HOLLOW = Forecast(np.empty((0, 0)))
_Kept = pd.DataFrame | slice  # the frame itself, or its bytes in the scratch file


class Archive:
    """Each chunk's blocks, and any table of risk that goes with them.

    The models in `dropped` are left out of whatever is read back.
    """

    def __init__(self, with_events: bool) -> None:
        self.with_events = with_events
        self._figures = ["value", "lower", "upper"]
        if with_events:
            self._figures.append("event")
        self.dropped: set[str] = set()
        self._chunks: list[tuple[list[Block], _Kept]] = []
        self._risks: list[_Kept] = []
        self._bytes = 0

    def add(self, blocks: Sequence[Block], risk: pd.DataFrame | None) -> None:
        columns = np.empty((len(self._figures), sum(b.forecast.value.size for b in blocks)))
        for name, column in zip(self._figures, columns, strict=True):
            np.concatenate([block.forecast.part(name).ravel() for block in blocks], out=column)
        figures = pd.DataFrame(columns.T, columns=self._figures, copy=False)
        hollow = [replace(block, forecast=_HOLLOW, stints=()) for block in blocks]
        self._chunks.append((hollow, self._keep(figures)))
        if risk is not None:
            self._risks.append(self._keep(risk))

    def statuses(self, model: str) -> np.ndarray:
        """Of all the model's origins in all series."""
        own = [b.status for hollow, _ in self._chunks for b in hollow if b.model == model]
        return np.concatenate([np.empty(0, np.int8), *own])

    def blocks(self) -> Iterator[list[Block]]:
        for hollow, kept in self._chunks:
            columns, blocks, stop = self._frame(kept).to_numpy().T, [], 0
            for block in hollow:
                shape = len(block.status), len(block.target.horizons)
                start, stop = stop, stop + shape[0] * shape[1]
                parts = zip(self._figures, columns[:, start:stop].reshape(-1, *shape), strict=True)
                if block.model not in self.dropped:
                    blocks.append(replace(block, forecast=Forecast(**dict(parts))))
            if blocks:
                yield blocks

    def risks(self) -> Iterator[pd.DataFrame]:
        for risk in map(self._frame, self._risks):
            yield risk[~risk["model"].isin(self.dropped)] if self.dropped else risk

    def __getstate__(self) -> dict[str, Any]:
        """The scratch file cannot travel, so its frames do."""
        state = {name: value for name, value in vars(self).items() if name != "_scratch"}
        chunks = [(hollow, self._frame(kept)) for hollow, kept in self._chunks]
        return state | {"_chunks": chunks, "_risks": list(map(self._frame, self._risks))}

    def _keep(self, frame: pd.DataFrame) -> _Kept:
        self._bytes += frame.memory_usage().sum()
        if self._bytes <= MEMORY_BYTES:
            return frame
        try:
            start = self._scratch.tell()
            frame.to_feather(self._scratch, compression="uncompressed")
            self._scratch.flush()
        except OSError as error:
            raise InputError(
                f"The forecasts do not fit in {tempfile.gettempdir()} ({error.strerror}). "
                "Set TMPDIR to a folder with more room."
            ) from error
        return slice(start, self._scratch.tell())

    def _frame(self, kept: _Kept) -> pd.DataFrame:
        if isinstance(kept, pd.DataFrame):
            return kept
        with _READING:
            self._scratch.seek(kept.start)
            return pd.read_feather(io.BytesIO(self._scratch.read(kept.stop - kept.start)))

    @cached_property
    def _scratch(self) -> IO[bytes]:
        """It has no name, so it is gone when the process ends, however that happens."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
