"""Paths, folders, standard input and archives as bytes."""

import codecs
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from volcore.data.outputs import own_files
from volcore.data.readers import limits
from volcore.errors import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

STDIN = Path("-")
SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls"}
_CHUNK = 1 << 22
_ALWAYS_SAFE = 1 << 26  # bytes that are unpacked whatever the ratio
_DAMAGE = (EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, RuntimeError, UnicodeError)


@dataclass(frozen=True)
class Source:
    """Bytes that can be read more than once. A plain file stays on disk."""

    content: Path | bytes

    def open(self) -> IO[bytes]:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        return self.content.open("rb")

    def open_native(self) -> pa.NativeFile:
        """A stream that Arrow's threads read without the GIL."""
        if isinstance(self.content, bytes):
            return pa.BufferReader(self.content)
        return pa.OSFile(os.fsencode(self.content))

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def tail(self, size: int) -> bytes:
        with self.open() as stream:
            stream.seek(max(self.size - size, 0))
            return stream.read()

    def in_utf8(self, encoding: str) -> "Source":
        with self.open() as stream:
            return Source(_drain(codecs.EncodedFile(stream, "utf_8", encoding, "replace")))

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size


def list_files(paths: Paths) -> list[Path]:
    """The files named, with each folder replaced by the data files under it. `-` is stdin."""
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        path = path.expanduser()
        with naming(path):
            if path.is_dir():
                inside = list(_data_files(path))
                if not inside:
                    raise InputError(f"The folder holds no {', '.join(sorted(SUFFIXES))} file.")
                files += sorted(inside)
            elif path == STDIN or path.exists():
                files.append(path)
            else:
                raise InputError("No such file or folder.")
        limits.FILES.check(len(files))
    if not files:
        raise InputError("No file was given.")
    return files


def _data_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = {Path(parent, name) for name in names} - own_files(Path(parent))
        yield from (file for file in files if _is_data(file) and file.is_file())


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Whatever goes wrong with a file becomes an InputError that starts with its name."""
    name = "Standard input" if file == STDIN else file
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except (OSError, *_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"{name}: The file cannot be read: {cause}.") from error


def open_source(file: Path) -> Source:
    """The file's bytes, unpacked if it is a gzip file or a zip archive of one table."""
    if file == STDIN:
        source = Source(_drain(sys.stdin.buffer))
    elif file.is_file():
        source = Source(file)
        limits.FILE_BYTES.check(source.size)
    else:
        with file.open("rb") as pipe:
            source = Source(_drain(pipe))
    mark = source.head(4)
    if mark.startswith(b"\x1f\x8b"):
        with source.open() as packed:
            return Source(_drain(gzip.GzipFile(fileobj=packed), source.size))  # type: ignore[arg-type]
    if mark == b"PK\x03\x04":
        return _unzipped(source)
    return source


def _unzipped(source: Source) -> Source:
    with source.open() as packed, zipfile.ZipFile(packed) as archive:
        _check_unpacked(sum(member.file_size for member in archive.infolist()), source.size)
        names = archive.namelist()
        if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook
            return source
        tables = [name for name in names if _is_data(Path(name))]
        if len(tables) != 1:
            raise InputError(f"The archive holds {len(tables)} tables, not one. Unpack it first.")
        return Source(archive.read(tables[0]))


def _is_data(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "~$"))


def _drain(stream: IO[bytes], packed_size: int | None = None) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(_CHUNK)):
        _check_unpacked(content.tell(), packed_size or content.tell())
    return content.getvalue()


def _check_unpacked(size: int, packed_size: int) -> None:
    limits.UNPACKED_BYTES.check(size)
    if size > _ALWAYS_SAFE:
        limits.EXPANSION.check(size // packed_size)
