"""Threads take turns at a batch of tables, since the kernel frees the GIL and checks nothing."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

Method = TypeVar("Method", bound=Callable[..., Any])


class Lock:
    """A reentrant lock that compiled code can look at. A copy of it is a new one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.depth = np.zeros(1, np.int64)
        """How many times it is held."""
        self._depth = self.depth.data  # which Python writes to much faster

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth[0] += 1

    def __exit__(self, *error: object) -> None:
        self._depth[0] -= 1
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return Lock, ()


def locked(method: Method) -> Method:
    """Makes a method hold its object's `_lock`."""

    @functools.wraps(method)
    def in_turn(tables: Any, /, *arguments: Any, **keywords: Any) -> Any:
        with tables._lock:
            return method(tables, *arguments, **keywords)

    return cast(Method, in_turn)
