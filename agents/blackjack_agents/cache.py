"""Results that take seconds to work out, kept in the user's cache folder between runs."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from blackjack_env.support import files

_PACKAGES = Path(files.__file__).parents[1], Path(__file__).parent


def cached(kind: str, inputs: object, work_out: Callable[[], object]) -> Any:
    """What `work_out` gives, as it comes back from JSON.

    The `repr` of `inputs` must show all that the result depends on, apart from the packages' code.
    A file that is damaged, or a folder that cannot be written, only costs the time.
    """
    key = hashlib.sha256(repr(inputs).encode() + _digest_of_sources()).digest()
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
def _digest_of_sources() -> bytes:
    sources = (path for package in _PACKAGES for path in sorted(package.rglob("*.py")))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()
