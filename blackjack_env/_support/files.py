"""Reading users' files within a size limit, and writing files whole or not at all."""

import contextlib
import io
import math
import os
import tomllib
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MEGABYTE = 1_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_bytes(path: Path, limit: int = MEGABYTE) -> bytes:
    if not path.is_file():
        raise ValueError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise ValueError(
            f"{path} is over the limit of {limit // MEGABYTE} MB for this kind of file"
        )
    return data


def read_archive(path: Path, kind: str, limit: int, unpacked_limit: int) -> zipfile.ZipFile:
    """A zip file, held in memory. `kind` says what it should be, for the error."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(read_bytes(path, limit)))
    except (zipfile.BadZipFile, NotImplementedError):
        raise ValueError(f"{path} is cut short, or is not {kind}") from None
    if sum(member.file_size for member in archive.infolist()) > unpacked_limit:
        raise ValueError(f"{path} unpacks to over the limit of {unpacked_limit // MEGABYTE} MB")
    return archive


def read_text(path: Path) -> str:
    """Text in any usual encoding, with every kind of line end turned into a newline."""
    from charset_normalizer import from_bytes

    # A chart is no prose, so no reading is turned down for looking unlike a language.
    match = from_bytes(read_bytes(path), cp_isolation=ENCODINGS, threshold=math.inf).best()
    if match is None:
        raise ValueError(f"{path} is not text that can be read; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        fields = tomllib.loads(read_text(path).replace("\N{NO-BREAK SPACE}", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    if not fields:
        raise ValueError(f"{path} is empty; it should hold lines of name = value")
    return fields


@contextlib.contextmanager
def blamed_on(source: object) -> Iterator[None]:
    """Start the message of any ValueError with where the bad input is."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def write_atomically(path: Path, content: bytes | str) -> None:
    """A crash at any moment leaves either the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
