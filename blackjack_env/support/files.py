"""Reading users' files within a size limit, and writing files whole or not at all."""

import codecs
import contextlib
import io
import json
import os
import shutil
import struct
import tomllib
import uuid
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from blackjack_env.support import parsing

MEGABYTE = 1_000_000

# A zip file ends with a record that gives its number of members, as a 16-bit integer.
_ZIP_END_SIGNATURE = b"PK\5\6"
_ZIP_MEMBER_COUNT_OFFSET = 10
_ZIP64_MEMBER_COUNT = 0xFFFF
"""The count in a ZIP64 file, which keeps the true number in another record."""


def read_bytes(path: Path, limit: int = MEGABYTE) -> bytes:
    if not path.is_file():
        raise ValueError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    with path.open("rb") as file:
        data = file.read(min(limit, path.stat().st_size) + 1)
    if len(data) > limit:
        raise ValueError(
            f"{path} is over the limit of {limit // MEGABYTE} MB for this kind of file"
        )
    return data


def read_archive(path: Path, kind: str, limit: int, unpacked_limit: int) -> dict[str, bytes]:
    """A zip file's members, each true to its checksum. `kind` says what it should be."""
    data = read_bytes(path, limit)
    damaged = f"{path} is damaged or cut short, or is not {kind}"
    with errors_replaced(damaged):
        archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > unpacked_limit:
        raise ValueError(f"{path} unpacks to over the limit of {unpacked_limit // MEGABYTE} MB")
    with errors_replaced(damaged):
        members = {member.filename: archive.read(member) for member in archive.infolist()}
        # Damage to the directory can hide members, and zipfile does not count them.
        count_offset = data.rindex(_ZIP_END_SIGNATURE) + _ZIP_MEMBER_COUNT_OFFSET
        [member_count] = struct.unpack_from("<H", data, count_offset)
    if member_count not in (len(members), _ZIP64_MEMBER_COUNT):
        raise ValueError(damaged)
    return members


def as_archive(members: Mapping[str, bytes]) -> io.BytesIO:
    """Pack checked members into a new zip file in memory, for a library that checks nothing."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    packed.seek(0)
    return packed


def array_from_bytes(data: bytes) -> NDArray[Any]:
    """An `.npy` file's array. `np.load` would first allocate whatever shape the header claims."""
    file = io.BytesIO(data)
    major_version, _ = np.lib.format.read_magic(file)
    read_header = getattr(np.lib.format, f"read_array_header_{major_version}_0")
    shape, by_column, dtype = read_header(file)
    return np.frombuffer(file.read(), dtype).reshape(shape, order="F" if by_column else "C").copy()


@contextlib.contextmanager
def errors_replaced(message: str) -> Iterator[None]:
    """Turn any error into `ValueError(message)`.

    Put it around another library's parser, which can fail in any way on damaged input.
    """
    try:
        yield
    except Exception as error:
        raise ValueError(message) from error


def read_text(path: Path) -> str:
    """Unicode or Windows text, with every kind of line end turned into a newline."""
    from bs4 import UnicodeDammit

    if not (data := read_bytes(path)).lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16):
        return ""
    # The last of these reads any bytes, so the result never depends on a statistical guess.
    read = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252", "mac_roman"])
    return (read.unicode_markup or "").replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    try:
        fields: dict[str, Any] = _with_numbers_parsed(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    if not fields:
        raise ValueError(f"{path} is empty; it should hold lines of name = value")
    return fields


def _with_numbers_parsed(value: Any, key: str = "") -> Any:
    """A TOML value with each number in quotes, such as "8" or "20k", turned into that number.

    Text for `bets` is left as it is, because it stands for a list of numbers. So is an amount
    with a currency's sign, which says that it is money.
    """
    if isinstance(value, dict):
        return {key: _with_numbers_parsed(inner, key) for key, inner in value.items()}
    is_a_number = isinstance(value, str) and key != "bets" and not parsing.currency(value)
    number = parsing.amount(value) if is_a_number else None
    return value if number is None else number


@contextlib.contextmanager
def errors_prefixed(source: object) -> Iterator[None]:
    """Start the message of any ValueError with where the bad input is. Its traceback is kept."""
    try:
        yield
    except ValueError as error:
        if type(error) is not ValueError:  # its message may not come from its arguments
            raise ValueError(f"{source}: {error}") from error
        error.args = (f"{source}: {error}",)
        raise


def notice(message: str) -> None:
    """Tell the user of something that was passed over, assumed or repaired."""
    warnings.warn(message, stacklevel=2)


def check_writable(path: Path) -> None:
    """Raise now if `path` could not be written later. The check leaves no file behind."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise ValueError(f"{path} is not a file that can be written; choose another name")
        if path.is_symlink():
            folder = target.parent
        else:  # missing folders are made on writing, so try the nearest one that exists
            folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        # On Windows, `tempfile` would take a refusal for a clash of names, and try for hours.
        (probe := _partial_name(folder / "probe")).touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise ValueError(f"cannot write {path} ({error.strerror}); choose another place") from None


def _partial_name(target: Path) -> Path:
    """The name is cut short so that the additions cannot take it over the file system's limit."""
    return target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:8]}.partial")


@contextlib.contextmanager
def atomic_file(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file to write, such that a crash at any moment leaves either the old one or the new.

    Without `overwrite`, a file that has appeared meanwhile stays, and ours gets another name.
    """
    target = Path(os.path.realpath(path))  # replace a symbolic link's target, and not the link
    partial = _partial_name(target)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and not overwrite:
            spare = target.with_stem(f"{target.stem[:50]}-{uuid.uuid4().hex[:8]}")
            partial.replace(spare)
            raise ValueError(f"{path} was made meanwhile, and is kept; ours is {spare}")
        with contextlib.suppress(OSError):  # there is no old file, or the disk has no modes
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes | str, overwrite: bool = True) -> None:
    with atomic_file(path, overwrite) as file:
        file.write(content.encode() if isinstance(content, str) else content)
