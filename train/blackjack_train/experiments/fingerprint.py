"""What a job ran, so that its result is reused only while all of that stays the same."""

import contextlib
import functools
import hashlib
import itertools
import os
import platform
import site
import sys
import sysconfig
import time
from importlib import metadata
from pathlib import Path
from typing import Any, TypedDict

_read: set[str] = set()
_written: set[str] = set()


class Fingerprint(TypedDict):
    versions: dict[str, str]
    """Of Python, and of each installed package that was imported."""
    files: dict[str, str]
    """The digest of each other module, and of each file that was read from beside one.

    A file is named from its place on the import path, so that a project can be moved.
    """


@functools.cache
def watch_files() -> float:
    """Note every file that this process opens from now on. It returns the time when that began."""
    sys.addaudithook(_note_opening)
    return time.time()


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        path, _, flags = arguments
        (_written if flags & (os.O_WRONLY | os.O_RDWR) else _read).add(os.fsdecode(path))


def fingerprint() -> Fingerprint:
    """What this process has run and read so far.

    A file counts as it was when this first met it, since a module is not loaded again if edited.
    """
    modules = dict(sys.modules)
    sources = {getattr(one, "__dict__", {}).get("__file__") for one in modules.values()}
    read = set(map(_absolute, _read.copy())) - set(map(_absolute, _written.copy()))
    inputs = {_absolute(name) for name in sources if name} | set(filter(_is_an_input, read))
    files, roots = {}, _roots()
    for path in inputs:
        name = _name_of(path, roots)
        if name and (digest := _first_digest(path)):
            files[name] = digest

    packages = {name.partition(".")[0] for name in modules} & _distributions().keys()
    names = {"python", *(name for package in packages for name in _distributions()[package])}
    versions = {name: _version(name) for name in sorted(names)}
    return {"versions": versions, "files": dict(sorted(files.items()))}


class Checker:
    """Tells whether fingerprints still hold. It reads each file once, so make one for each use."""

    def __init__(self) -> None:
        self._roots = _roots()
        self._digest_of = functools.cache(self._look_up)

    def first_change(self, old: Fingerprint) -> str | None:
        """The name of a package or a file that is not as it was, if there is one."""
        packages = (name for name, then in old["versions"].items() if _version(name) != then)
        files = (name for name, then in old["files"].items() if self._digest_of(name) != then)
        return next(itertools.chain(packages, files), None)

    def _look_up(self, name: str) -> str | None:
        return next(filter(None, (_digest(root / name) for root in self._roots)), None)


@functools.cache
def _is_an_input(path: Path) -> bool:
    """A file that is newer than the watch is an output, as torch writes its files unwatched."""
    with contextlib.suppress(OSError):
        return path.stat().st_mtime < watch_files()
    return False


def _roots() -> tuple[Path, ...]:
    """The folders that the user's own modules can come from, in the order of the import path."""
    folders = dict.fromkeys(Path(entry).absolute() for entry in (*sys.path, "."))
    return tuple(folder for folder in folders if not _is_installed(folder))


def _is_installed(path: Path) -> bool:
    places = *site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")
    return any(path.is_relative_to(place) for place in places)


@functools.cache
def _absolute(name: str) -> Path:
    return Path(os.path.normpath(Path(name).absolute()))


@functools.cache
def _name_of(path: Path, roots: tuple[Path, ...]) -> str | None:
    """None for a file of an installed package, of Python's caches, or of the system."""
    if _is_installed(path) or "__pycache__" in path.parts:
        return None
    names = [path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root)]
    return min(names, key=len, default=None)


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


_first_digest = functools.cache(_digest)
_distributions = functools.cache(metadata.packages_distributions)


@functools.cache
def _version(name: str) -> str:
    if name == "python":
        return platform.python_version()
    return next((one.version for one in metadata.distributions(name=name)), "not installed")
