"""What a job ran, so that its result is reused only while all of that stays the same."""

import contextlib
import functools
import hashlib
import itertools
import os
import platform
import re
import site
import sys
import sysconfig
import time
import zipfile
from importlib import metadata
from pathlib import Path
from types import FrameType
from typing import Any, NotRequired, TypedDict

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_PACKAGE_FOLDERS = (*site.getsitepackages(), site.getusersitepackages())
_ABSENT = "absent"
"""In place of the digest of a file that was looked for, and was not there."""
_VARIABLE = re.compile(rb"""(?:environ(?:\.get)?|getenv)[\[(]\s*["'](\w+)""")
"""An environment variable that source code reads by name."""


class Fingerprint(TypedDict):
    versions: dict[str, str]
    """Of Python, and of each installed package that was imported."""
    files: dict[str, str]
    """The digest of each other module, and of each file read by one or from beside one.

    A file on the import path is named from its place there, so that a project can be moved.
    """
    variables: NotRequired[dict[str, str]]
    """The digest of each environment variable that those modules name. No value is kept."""


class _Watcher:
    """Takes each input's digest as this process first meets it, since it may be edited later."""

    def __init__(self) -> None:
        self.roots, self._started = _roots(), time.time()
        self.digests: dict[Path, str | None] = {}
        """None for what is no input, such as a file that this process wrote before it read it."""
        self.variables: dict[str, str] = {}
        self._environment = dict(os.environ)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """An audit hook. It must not fail the program, even if the working folder has gone."""
        if event not in ("exec", "os.rename", "open"):
            return
        with contextlib.suppress(OSError):
            if event == "exec":  # an import need not open the source, if its bytecode is cached
                self.note_module(getattr(arguments[0], "co_filename", ""))
            elif event == "os.rename":
                self._note_output(_absolute(arguments[1]))
            elif isinstance(arguments[0], str | os.PathLike):
                self._note_opening(_absolute(arguments[0]), arguments[2], sys._getframe().f_back)

    def _note_opening(self, path: Path, flags: int, opener: FrameType | None) -> None:
        if flags & (os.O_WRONLY | os.O_CREAT):
            self._note_output(path)
        elif self._is_new(path) and self._is_for_the_user(path, opener):
            self.digests[path] = None  # first, since taking the digest opens the file too
            if not self._is_torch_s_output(path):
                self.digests[path] = _digest(path) if path.exists() else _ABSENT

    def _note_output(self, path: Path) -> None:
        if self.digests.get(path) in (None, _ABSENT):
            self.digests[path] = None

    def note_module(self, name: str) -> None:
        path = _absolute(name)
        if self._is_new(path):
            self.digests[path] = None
            self.digests[path] = _digest(path)
        if self.digests.get(path) not in (None, _ABSENT):
            with contextlib.suppress(OSError):
                for variable in map(bytes.decode, _VARIABLE.findall(path.read_bytes())):
                    self.variables[variable] = _digest_of_value(self._environment.get(variable))

    def _is_new(self, path: Path) -> bool:
        return not (path in self.digests or _is_installed(path) or "__pycache__" in path.parts)

    def _is_for_the_user(self, path: Path, frame: FrameType | None) -> bool:
        """Whether the file is beside the user's modules, or one of those names it.

        A library also opens files of its own, so it must have been given this one, as np.load is.
        """
        if any(path.is_relative_to(root) for root in self.roots):
            return True
        library = None
        while frame and not _is_the_user_s(frame):
            library = library if _is_standard(frame.f_code.co_filename) else frame
            frame = frame.f_back
        if frame is None or library is None:
            return frame is not None
        given = [one for one in [*library.f_locals.values()] if isinstance(one, str | os.PathLike)]
        return path in map(_absolute, given)

    def _is_torch_s_output(self, path: Path) -> bool:
        """torch writes its archives unwatched, so one that is newer than the watch is an output."""
        return path.is_file() and path.stat().st_mtime > self._started and zipfile.is_zipfile(path)


@functools.cache
def watch_files() -> _Watcher:
    """Note every input that this process meets from now on."""
    watcher = _Watcher()
    sys.addaudithook(watcher.hear)
    return watcher


def fingerprint() -> Fingerprint:
    """What this process has run and read so far."""
    watcher, modules = watch_files(), dict(sys.modules)
    for module in modules.values():  # for those that were imported before the watch began
        watcher.note_module(getattr(module, "__dict__", {}).get("__file__") or "")
    digests = sorted(watcher.digests.copy().items())
    files = {_name_of(path, watcher.roots): digest for path, digest in digests if digest}

    packages = {name.partition(".")[0] for name in modules} & _distributions().keys()
    names = {"python", *(name for package in packages for name in _distributions()[package])}
    versions = {name: _version(name) for name in sorted(names)}
    return {"versions": versions, "files": files, "variables": dict(watcher.variables)}


class Checker:
    """Tells whether fingerprints still hold. It reads each file once, so make one for each use."""

    def __init__(self) -> None:
        self._digest_of = functools.cache(functools.partial(_look_up, roots=_roots()))

    def first_change(self, old: Fingerprint) -> str | None:
        """The name of a package, a file or a variable that is not as it was, if there is one."""
        packages = (name for name, then in old["versions"].items() if _version(name) != then)
        files = (name for name, then in old["files"].items() if self._digest_of(name) != then)
        variables = (
            f"${name}"
            for name, then in old.get("variables", {}).items()
            if _digest_of_value(os.environ.get(name)) != then
        )
        return next(itertools.chain(packages, files, variables), None)


def _look_up(name: str, roots: tuple[Path, ...]) -> str:
    return next(filter(None, (_digest(root / name) for root in roots)), _ABSENT)


def _roots() -> tuple[Path, ...]:
    """The folders that the user's own modules can come from, in the order of the import path."""
    folders = dict.fromkeys(map(_absolute, (*sys.path, ".")))
    return tuple(folder for folder in folders if not _is_installed(folder))


@functools.cache
def _is_installed(path: Path) -> bool:
    return any(path.is_relative_to(place) for place in (*_PACKAGE_FOLDERS, _STANDARD_LIBRARY))


def _is_the_user_s(frame: FrameType) -> bool:
    source, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
    return not (
        source.startswith("<") or module.startswith("blackjack_") or _is_installed(Path(source))
    )


def _is_standard(source: str) -> bool:
    """Whether it is a file of Python's own library, such as pathlib's."""
    is_a_package = source.startswith(_PACKAGE_FOLDERS)
    return source.startswith((_STANDARD_LIBRARY, "<frozen")) and not is_a_package


def _absolute(name: Any) -> Path:
    return Path(os.path.normpath(Path(os.fsdecode(name)).absolute()))


def _name_of(path: Path, roots: tuple[Path, ...]) -> str:
    names = [path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root)]
    return min(names, key=len, default=path.as_posix())


def _digest(path: Path) -> str | None:
    """None if there is nothing to read. The system's own files, such as /proc's, have no size."""
    with contextlib.suppress(OSError):
        if path.is_file() and (path.stat().st_size or path.suffix):
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return None


def _digest_of_value(value: str | None) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


_distributions = functools.cache(metadata.packages_distributions)


@functools.cache
def _version(name: str) -> str:
    if name == "python":
        return platform.python_version()
    return next((one.version for one in metadata.distributions(name=name)), "not installed")
