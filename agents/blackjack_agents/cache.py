"""Results that take seconds to work out, kept in the user's cache folder between runs."""

import contextlib
import functools
import hashlib
import inspect
import json
import os
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import platformdirs

from blackjack_env.support import files

_GAME = Path(files.__file__).parents[1]
_FOLDERS = [_GAME / name for name in ("kernel", "game", "game/side_bets", "engine", "solver")]
_FOLDERS += [Path(__file__).with_name(name) for name in ("solver", "side_bets")]
"""The code that deals and solves. An edit to it or to the caller, or a release, drops a result."""


def cached(kind: str, inputs: object, work_out: Callable[[], object]) -> Any:
    """What `work_out` gives, as it comes back from JSON.

    The `repr` of `inputs` must show all that the result depends on, apart from the code.
    A file that is damaged, or a folder that cannot be written, only costs the time.
    """
    code = _digest_of_sources(Path(inspect.getfile(work_out)))
    key = hashlib.sha256(repr(inputs).encode() + code).digest()
    folder = os.environ.get("BLACKJACK_CACHE_DIR") or platformdirs.user_cache_dir("blackjack-env")
    path = Path(folder, f"{kind}-{key.hex()[:24]}")

    def checksum(text: bytes) -> bytes:
        return hashlib.sha256(key + text).digest()

    with contextlib.suppress(OSError, ValueError):
        saved = files.read_bytes(path)
        if saved[: len(key)] == checksum(text := saved[len(key) :]):
            return json.loads(text)
    text = json.dumps(work_out()).encode()
    with contextlib.suppress(OSError):
        files.write_atomically(path, checksum(text) + text)
    return json.loads(text)


@functools.cache
def _digest_of_sources(caller: Path) -> bytes:
    sources = [caller, *(path for folder in _FOLDERS for path in sorted(folder.glob("*.py")))]
    release = metadata.version("blackjack-env").encode()
    return hashlib.sha256(b"".join([release, *map(Path.read_bytes, sources)])).digest()
